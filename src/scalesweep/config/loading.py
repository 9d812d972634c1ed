"""A config from its files and overrides."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, validate
from scalesweep.config.reading import DEFAULT_CONFIG, merge, read_assignments, read_file


def load_config(files: Sequence[Path], overrides: Mapping[str, Any], default: Path) -> Config:
    """The default config counts only while nothing else has sweeps, so none of its own leak in."""
    layers = [*map(read_file, files), overrides]
    if not any("sweeps" in layer for layer in layers) and default.exists():
        layers.insert(0, read_file(default))
    return validate(merge(layers))


def config_from(files: list[Path] | None, directory: Path, overrides: Sequence[str] = ()) -> Config:
    defaults = [folder / DEFAULT_CONFIG for folder in (directory, Path())]
    default = next((path for path in defaults if path.exists()), defaults[0])
    if not files and not default.exists():
        raise ConfigError(f"There is no {default}. Name the config with --configfile.")
    return load_config(files or [], read_assignments(overrides), default)
