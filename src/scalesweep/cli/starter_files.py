"""What `scalesweep init` writes."""

import shutil
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.pipeline.files import shipped

_STARTER = Path(__file__).parent / "starter"


def write_starter(directory: Path, for_a_command: bool) -> list[str]:
    config, example = (
        ("command.yaml", "heat.c") if for_a_command else ("config.yaml", "my_kernel.py")
    )
    files = {
        "Snakefile": _STARTER / "Snakefile",
        "config/config.yaml": _STARTER / "config" / config,
        example: _STARTER / example,
        "profiles/default/config.yaml": shipped("profiles") / "default/config.yaml",
        "workflow/profiles/slurm/config.yaml": shipped("workflow") / "profiles/slurm/config.yaml",
    }
    if taken := [name for name in files if (directory / name).exists()]:
        raise ConfigError(f"{directory} already has {', '.join(taken)}. Nothing was written.")
    for name, source in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, directory / name)
    return list(files)
