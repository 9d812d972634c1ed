"""Finding an interpreter, and asking it where its packages are."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.core.environments import Environment
from scalesweep.core.wording import listing
from scalesweep.devices.conda_forge import install_once
from scalesweep.devices.user_cache import cache_folder
from scalesweep.environments.uv import InstallFailure, uv

OLDEST = (3, 10)
VERSION = re.compile(r"(\d+)\.(\d+)(\.\d+)?t?")
_MARK = "scalesweep "
_PROBE = (
    "import json, sys\n"
    f"print('\\n{_MARK}' + json.dumps("
    "[sys.executable, sys.version, list(filter(None, sys.path)), [sys.prefix, sys.base_prefix]]))"
)


def find_interpreter(python: str | None) -> str:
    """`python` is a version, a path, an environment's folder, or a command."""
    if python is None:
        return sys.executable
    if version := VERSION.fullmatch(python):
        _require_a_recent_one(python, version, ' Write "3.10" in quotes.' * (python == "3.1"))
        return _of_version(python)
    path = Path(python).expanduser()
    path = path / "bin/python" if path.is_dir() else path
    found = shutil.which(path.absolute() if "/" in python else path)
    if found is None:
        raise ConfigError(
            f"python = '{python}': no such interpreter (paths start from {Path.cwd()}). Give one "
            "like .venv/bin/python, or a version like 3.12."
        )
    return str(Path(found).absolute())


def _of_version(version: str) -> str:
    folder = cache_folder() / f"python-{version}"
    if not (folder / "complete").exists():
        with suppress(InstallFailure):
            return uv("python", "find", "--system", "--no-project", version).strip()
    package = "python-freethreading" if version.endswith("t") else "python"
    from_conda_forge([f"{package}={version.removesuffix('t')}"], folder)
    return str(folder / "bin/python")


def from_conda_forge(packages: list[str], folder: Path) -> None:
    try:
        install_once(
            packages, folder, f"Installing {listing(packages, 4)} from conda-forge (once)."
        )
    except Exception as error:  # Each of its errors is of a class of its own.
        raise InstallFailure(f"conda-forge says: {' '.join(str(error).split())}") from None


def probe(python: str) -> Environment:
    refusal = f"python = '{python}': it does not run as a Python 3."
    try:
        done = subprocess.run(
            [python, "-Bc", _PROBE],
            env=Environment(executable=python).shell(),
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise ConfigError(f"{refusal} {error.strerror}.") from None
    if done.returncode or _MARK not in done.stdout:
        said = done.stderr.strip().rpartition("\n")[2]
        raise ConfigError(f"{refusal} {said}".strip())
    answer = done.stdout.rpartition(f"\n{_MARK}")[2].partition("\n")[0]
    executable, build, path, prefixes = json.loads(answer)
    _require_a_recent_one(python, VERSION.match(build))
    return Environment(
        executable=executable, build=build, path=tuple(path), prefixes=tuple(prefixes)
    )


def _require_a_recent_one(python: str, version: re.Match[str] | None, hint: str = "") -> None:
    if version and (int(version[1]), int(version[2])) < OLDEST:
        raise ConfigError(
            f"python = '{python}': {version[0]} is too old. 3.10 is the oldest.{hint}"
        )
