"""The config of `compare --against`: the user's or an assumed one, with --python and --with."""

import sys
import textwrap
from pathlib import Path

import yaml

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, EnvironmentConfig, validate
from scalesweep.config.loading import config_from, secrets_of
from scalesweep.config.reading import DEFAULT_CONFIG
from scalesweep.environments.declared import not_replaced_by
from scalesweep.targets.suite.assumed import assumed_config


def config_or_assumed(files: list[Path] | None, python: str | None, packages: list[str]) -> Config:
    if files or DEFAULT_CONFIG.exists():
        config = config_from(files, Path())
        return _with_wishes(config, python, packages) if python or packages else config
    if (assumed := assumed_config(python, packages)) is None:
        raise ConfigError(
            f"There is no {DEFAULT_CONFIG}, and no suite of asv, pytest-benchmark or CodSpeed "
            "below this folder. Name the config with --configfile."
        )
    config, text = validate(assumed), yaml.safe_dump(assumed, sort_keys=False)
    shown = textwrap.indent(secrets_of(config).in_value(text), "    ")
    opening = f"Going by this config. To change it, save it as {DEFAULT_CONFIG}."
    print(f"{opening}\n\n{shown}", file=sys.stderr)
    return config


def _with_wishes(config: Config, python: str | None, packages: list[str]) -> Config:
    """They go into each of its environments, and sweeps that have none get one."""
    own, environments = "command line", {}
    for name, given in ({own: EnvironmentConfig()} | config.environments).items():
        kept = not_replaced_by(packages, given.install or ())
        install = [*kept, *packages] if packages else given.install
        update = {"python": python or given.python, "install": install}
        environments[name] = given.model_copy(update=update)
    sweeps = {
        name: sweep.model_copy(update={"environments": sweep.environments or [own]})
        for name, sweep in config.sweeps.items()
    }
    return config.model_copy(update={"environments": environments, "sweeps": sweeps})
