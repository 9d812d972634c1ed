"""The workflow's own files, and those of a new workflow folder."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.store.written import files_in_place_of

_STARTER = Path(__file__).parent / "starter"


def workflow_files() -> dict[str, Path]:
    """Those that every folder needs beside its config, by their names there."""
    return {
        "Snakefile": _STARTER / "Snakefile",
        "profiles/default/config.yaml": shipped("profiles") / "default/config.yaml",
        "workflow/profiles/slurm/config.yaml": shipped("workflow") / "profiles/slurm/config.yaml",
    }


def write_starter(directory: Path, for_a_command: bool) -> list[str]:
    config, example = (
        ("command.yaml", "heat.c") if for_a_command else ("config.yaml", "my_kernel.py")
    )
    own = {"config/config.yaml": _STARTER / "config" / config, example: _STARTER / example}
    files = own | workflow_files()
    copy_into(directory, files)
    return list(files)


def require_room(directory: Path, names: Iterable[str]) -> None:
    remedy, names = "Nothing was written. Name another folder.", list(names)
    for file in files_in_place_of((directory / name).parent for name in names):
        raise ConfigError(f"{file} is a file, and no folder. {remedy}")
    if taken := [name for name in names if os.path.lexists(directory / name)]:
        raise ConfigError(f"{directory} already has {', '.join(taken)}. {remedy}")


def copy_into(directory: Path, sources: Mapping[str, Path]) -> None:
    """Files and folders, by their new names. None is overwritten."""
    require_room(directory, sources)
    for name, source in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, directory / name)


_PACKAGE = Path(__file__).parents[1]


def shipped(name: str) -> Path:
    in_wheel = _PACKAGE / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parents[1] / name


def workflow_path() -> str:
    """The Snakefile to `include`, or to name in a `module`."""
    return str(shipped("workflow") / "scalesweep.smk")
