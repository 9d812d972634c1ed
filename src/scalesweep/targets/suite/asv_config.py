"""An asv.conf.json, as asv's own code reads it, and what asv gives its benchmarks."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

import yaml

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import is_installed
from scalesweep.core.workspaces import Workspace
from scalesweep.devices.user_cache import cache_folder
from scalesweep.environments.declared import name_of
from scalesweep.environments.uv import InstallFailure, uv
from scalesweep.file_lock import one_at_a_time
from scalesweep.identity.git import head_of

NAMES = ("asv.conf.json", "asv.conf.jsonc")
_ASV = "asv>=0.6.6,<0.7"
_OF_CONDA = ("conda", "mamba", "rattler")
_FOR_ITS_BUILD_COMMAND = ("build", "python-build")
"""uv builds without them, and the first is not on conda-forge."""
_PROJECT = re.compile(r'^[\s{]*"project"\s*:\s*"([^"]*)"', re.MULTILINE)


def provide_asv() -> None:
    """The light install lacks it, and gets it into the user's cache."""
    folder = cache_folder() / f"asv-{sys.implementation.cache_tag}"
    if is_installed("asv"):
        return
    with one_at_a_time(folder.with_suffix(".lock")):
        if not (folder / "complete").exists():
            print(f"Installing asv into {folder} (once).", file=sys.stderr)
            try:
                uv("pip", "install", "--python", sys.executable, "--target", folder, _ASV)
            except InstallFailure as error:
                raise ConfigError(f"This suite needs asv. Run `pip install asv`. {error}") from None
            (folder / "complete").touch()
    sys.path.append(str(folder))
    invalidate_caches()


@dataclass(frozen=True, kw_only=True)
class AsvEnvironment:
    """One cell of asv's matrix. Those that differ only in their variables are equal."""

    python: str = ""
    install: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    build_env: dict[str, str] = field(default_factory=dict, compare=False)
    env: dict[str, str] = field(default_factory=dict, compare=False)
    pins: int = 0
    """How many of its packages have a version."""


class AsvConfig:
    def __init__(self, file: Path) -> None:
        provide_asv()
        from asv import config, environment, util

        self._folder = file.parent
        try:
            given = util.load_json(file, js_comments=True)
            self._conf = conf = config.Config.from_json({"repo": "."} | given)
            kind = conf.environment_type or ("conda" if conf.conda_channels else "virtualenv")
            cells = list(environment.iter_matrix(kind, list(map(str, conf.pythons)), conf))
            self.suite = os.path.normpath(self._folder / conf.benchmark_dir)
        except (AttributeError, TypeError, ValueError, util.UserError) as error:
            raise ConfigError(f"{file} cannot be read: {error}") from None
        self._uses_conda, self.names_pythons = kind in _OF_CONDA, "pythons" in given
        self.environments = list(map(self._environment, cells)) or [AsvEnvironment()]
        known = ("conda-forge", "defaults", "nodefaults", "anaconda")
        self.other_channels = [name for name in conf.conda_channels if name not in known]
        self.project: str = given.get("project", "")
        self.subfolder: str = conf.repo_subdir or "."
        self.branch: str | None = conf.branches[0]

    @property
    def address(self) -> str:
        """Of its repository. It is empty if that is a folder."""
        return self._conf.repo if re.match(r"\w+://|[\w.-]+@[\w.-]+:", self._conf.repo) else ""

    @property
    def repository(self) -> Path:
        return self._folder / Path(self._conf.repo).expanduser()

    def chosen(self, suits: Callable[[str], bool]) -> list[AsvEnvironment]:
        """One Python and one set of packages, with each set of variables that goes with them.

        The running Python comes first, and then the fewest pins, which tend to be the oldest.
        """
        ours = "{}.{}".format(*sys.version_info)
        first = min(
            self.environments, key=lambda e: (not suits(e.python), e.python != ours, e.pins)
        )
        return list({repr(e.env): e for e in self.environments if e == first}.values())

    def _environment(self, cell: dict[tuple[str, str | None], Any]) -> AsvEnvironment:
        def of(kind: str) -> dict[str, str]:
            return {str(name): str(value) for (its, name), value in cell.items() if its == kind}

        wanted, conda, install = of("req"), *self._of_the_conda_file()
        for name, version in wanted.items():
            if self._uses_conda and not name.startswith("pip+"):
                conda.append(name + "=" * version[:1].isdigit() + version)
            else:
                install.append(_for_pip(name.removeprefix("pip+"), version))
        return AsvEnvironment(
            python=str(cell["python", None]),
            install=install,
            conda=[entry for entry in conda if name_of(entry) not in _FOR_ITS_BUILD_COMMAND],
            build_env=of("env"),
            env=of("env") | of("env_nobuild"),
            pins=sum(map(bool, wanted.values())),
        )

    def _of_the_conda_file(self) -> tuple[list[str], list[str]]:
        """Its packages for conda, without Python itself, and those for pip."""
        file = self._folder / (self._conf.conda_environment_file or "environment.yml")
        if not (self._uses_conda and file.is_file()):
            return [], []
        try:
            listed = yaml.safe_load(file.read_bytes())["dependencies"]
        except (KeyError, TypeError, yaml.YAMLError) as error:
            raise ConfigError(f"{file} cannot be read: {error}") from None
        conda = [e for e in listed if isinstance(e, str) and not re.match(r"python\b(?![-_])", e)]
        return conda, [line for each in listed if isinstance(each, dict) for line in each["pip"]]


def _for_pip(name: str, version: str) -> str:
    if re.fullmatch(r"[\d.]+", version):
        return f"{name}=={version}.*"
    return name + "==" * version[:1].isdigit() + version


def configs_above(suite: Path) -> Iterator[Path]:
    folders = [suite, *suite.parents]
    return (file for folder in folders for name in NAMES if (file := folder / name).is_file())


def asv_variables(suite: Path, workspace: Workspace) -> dict[str, str]:
    file, environment = next(configs_above(suite), None), workspace.environment
    project = file and _PROJECT.search(file.read_text(errors="replace"))
    return {
        "ASV": "true",
        "ASV_PROJECT": project[1] if project else "project",
        "ASV_CONF_DIR": str((file.parent if file else Path()).resolve()),
        "ASV_BUILD_DIR": workspace.root or str(Path.cwd()),
        "ASV_COMMIT": workspace.commit or head_of(Path()),
        "ASV_ENV_DIR": environment.homes[0],
        "ASV_ENV_NAME": f"virtualenv-py{environment.version.rpartition('.')[0]}",
        "ASV_ENV_TYPE": "virtualenv",
    }
