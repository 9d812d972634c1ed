"""A config from its files and overrides, and the secrets that it holds."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import texts_among
from scalesweep.config.keys import Config, SweepConfig, validate
from scalesweep.config.reading import DEFAULT_CONFIG, merge, read_assignments, read_file
from scalesweep.core.placeholders import names_in
from scalesweep.masking.secrets import Secrets
from scalesweep.masking.signs import is_secret_name, is_suspect_name, looks_random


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


def secrets_of(config: Config) -> Secrets:
    declared, texts, labels = list[tuple[str, str]](), list[str](), set[str]()
    for sweep in config.sweeps.values():
        declared += [(name, text) for name, text in sweep.env.items() if not names_in(text)]
        texts += [*sweep.env.values(), *sweep.target.lines(sweep)]
        given = sweep.fixed | sweep.grid | sweep.zip
        for name, value in ((key, text) for key in given for text in texts_among(given[key])):
            if _is_secret(name, value, sweep):
                declared.append(("secret", value))
            elif name not in sweep.fixed:
                labels.add(value)
            texts += [value] * ("://" in value)
    texts += [entry for each in config.environments.values() for entry in each.install or ()]
    found = Secrets.among(os.environ, declared, texts)
    # A password may be the same as a setting's name, by which the verdict must still call it.
    return replace(
        found,
        certain=[value for value in found.certain if value not in labels],
        suspected=[*(value for value in found.certain if value in labels), *found.suspected],
    )


def _is_secret(name: str, value: str, sweep: SweepConfig) -> bool:
    """Goes by the parameter's name, and by those of the variables that it fills."""
    if value.startswith(("<", "[")):  # A language model's `eos_token`.
        return False
    names = [name, *(variable for variable, text in sweep.env.items() if name in names_in(text))]
    is_suspect = name in sweep.fixed and any(map(is_suspect_name, names)) and looks_random(value)
    return is_suspect or any(map(is_secret_name, names))
