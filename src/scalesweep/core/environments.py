"""The interpreter that a point runs in, with its packages."""

import os
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.core.placeholders import BUILT_VARIABLE

_IMPORT_VARIABLES = ("PYTHONPATH", "PYTHONHOME")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """An entry of the config's `environments`."""

    name: str
    python: str | None
    install: tuple[str, ...] | None
    conda: tuple[str, ...] = ()
    build_env: tuple[tuple[str, str], ...] = ()
    start: str
    """The folder from which its paths start."""
    failures: dict[Path, str] = field(default_factory=dict, compare=False)
    """By what was to be made, so that one run tries it only once."""


@dataclass(frozen=True, kw_only=True)
class SourceTree:
    """What the build of a project may read."""

    root: Path
    files: dict[str, str]
    """Digests, by path from the root."""
    moved: dict[str, str] = field(default_factory=dict)
    """Where those of them lie that are not in their place."""
    project: Path
    """From the root."""
    tag: str = ""
    """The latest before it, from which many projects take their version."""

    def path_of(self, name: str) -> Path:
        return self.root / self.moved.get(name, name)


@dataclass(frozen=True, kw_only=True)
class Environment:
    """Without an executable, it is scalesweep's own."""

    executable: str = ""
    build: str = ""
    """Its `sys.version`."""
    path: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    built: str = ""
    """The folder that holds the user's projects, as they were built for one revision."""

    @property
    def is_ours(self) -> bool:
        return not self.executable

    @property
    def python(self) -> str:
        return self.executable or sys.executable

    @property
    def version(self) -> str:
        return self.build.partition(" ")[0] or platform.python_version()

    @property
    def folders(self) -> Sequence[str]:
        """Where its installed packages are looked for."""
        return sys.path if self.is_ours else self.path

    @property
    def homes(self) -> Sequence[str]:
        """The folders of the environment and of the Python behind it."""
        return self.prefixes or (sys.prefix, sys.base_prefix)

    def shell(self) -> dict[str, str]:
        """This process's variables, less any that would bring in packages from elsewhere."""
        left_out = () if self.is_ours else _IMPORT_VARIABLES
        return {name: text for name, text in os.environ.items() if name not in left_out}

    def variables(self, usual: dict[str, str]) -> dict[str, str]:
        """As if it were activated."""
        if self.is_ours:
            return usual
        programs = [self.built and f"{self.built}/bin", str(Path(self.executable).parent)]
        own = {"PATH": search_path(*programs, usual.get("PATH"))}
        own["VIRTUAL_ENV"] = self.homes[0] if self.homes[0] != self.homes[1] else ""
        if self.built:
            imports = search_path(self.built, usual.get("PYTHONPATH"))
            own |= {"PYTHONPATH": imports, BUILT_VARIABLE: self.built}
        return usual | own


OURS = Environment()


def search_path(*folders: str | None) -> str:
    return os.pathsep.join(filter(None, folders))


def shell_folders() -> list[str]:
    return list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
