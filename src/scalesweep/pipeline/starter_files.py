"""The files of a new workflow folder."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.pipeline.files import shipped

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
    for file in (path for path in (directory, *directory.parents) if path.is_file()):
        raise ConfigError(f"{file} is a file, and no folder. Nothing was written.")
    if taken := [name for name in names if (directory / name).exists()]:
        raise ConfigError(f"{directory} already has {', '.join(taken)}. Nothing was written.")


def copy_into(directory: Path, sources: Mapping[str, Path]) -> None:
    """Files and folders, by their new names. None is overwritten."""
    require_room(directory, sources)
    for name, source in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, directory / name)
