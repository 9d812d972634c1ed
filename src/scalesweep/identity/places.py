"""Which paths count, and under names that hold when the project or the environment moves."""

import os
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from scalesweep.core.workspaces import Workspace
from scalesweep.identity.sources import KERNEL_CODE, PACKAGE
from scalesweep.store.format import SCRATCH, WORK

BUILT = "built:"
"""It begins the name of a file that was built from the user's project, wherever that lies."""
INSTALLED = "installed:"
"""The name of all the environment's folders of packages together."""
_ENVIRONMENT, _PYTHON, _OURS = "environment:", "python:", "scalesweep:"
_PREFIXES = (BUILT, INSTALLED, _ENVIRONMENT, _PYTHON, _OURS)
_SYSTEM = re.compile(r"/(s?bin|lib\w*|usr|etc)/")
_STATE = re.compile(
    r"/(dev(?!/shm/)|etc(?!/(OpenCL|openmpi|mpich)/)|run(?!/media/)|var/(lock|run|spool)"
    r"|var/(cache|lib)/(apt|dbus|dpkg|fontconfig|ldconfig|munge|nscd|rpm|slurm[\w-]*|sss|systemd))/"
)
"""Devices, and what the system keeps about itself."""
_STATE_ANYWHERE = re.compile(
    rf"/(\.nv|\.snakemake|\.git/objects|pmix\.\d+\.\d+|{re.escape(SCRATCH)})/"
)
"""A git object never changes under its name. SLURM removes a step's PMIx folder late."""
_SITE = re.compile(r"(.*/(?:site|dist)-packages)/([^/]*)")
_STANDARD = re.compile(r"/lib(64)?/python3[\d.]*t?/")


class Area(Enum):
    """Of a folder."""

    IGNORED = auto()
    USERS = auto()
    SYSTEM = auto()
    """Programs and libraries, of the system or of the Python environment."""
    PACKAGES = auto()
    """Installed packages, which count by their versions."""
    STANDARD = auto()
    """A Python's standard library, for which its interpreter stands."""
    KERNELS = auto()
    """Those that come with scalesweep. The rest of it counts by the method's version."""


def is_below(path: str, folder: str) -> bool:
    """True for the folder itself too."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def is_the_systems(name: str) -> bool:
    return name.startswith(_PREFIXES) or bool(_SYSTEM.match(name))


def site_of(path: str) -> tuple[str, str]:
    """The folder of packages that holds a path, and the name in it that leads there."""
    found = _SITE.match(f"{path}/")
    assert found is not None
    return found[1], found[2]


@dataclass(frozen=True)
class Places:
    """As one workspace sees them."""

    here: str
    root: str
    """The working directory, or the checkout that holds it."""
    homes: tuple[tuple[str, str], ...]
    """Folders, by the prefix that stands for each."""

    @classmethod
    def of(cls, workspace: Workspace) -> "Places":
        environment, here = workspace.environment, workspace.folder or os.getcwd()
        homes = [
            (BUILT, environment.built),
            (_OURS, str(PACKAGE)),
            *zip((_ENVIRONMENT, _PYTHON), environment.homes, strict=False),
        ]
        apart = [(p, at) for p, at in homes if at not in ("", "/usr") and not is_below(here, at)]
        real = [(prefix, os.path.realpath(at)) for prefix, at in apart]
        return cls(here, workspace.root or here, tuple(dict.fromkeys(apart + real)))

    def name_of(self, path: str) -> str:
        for prefix, home in self.homes:
            if is_below(path, home):
                return prefix + path[len(home) + 1 :]
        if path.startswith(f"{self.here}/"):
            return path[len(self.here) + 1 :]
        return os.path.relpath(path, self.here) if is_below(path, self.root) else path

    def path_of(self, name: str) -> str:
        for prefix, home in self.homes if ":" in name else ():
            if name.startswith(prefix):
                return f"{home}/{name.removeprefix(prefix)}"
        return os.path.join(self.here, os.path.expanduser(name) if name[:2] == "~/" else name)

    def area_around(self, path: str) -> Area:
        """That of the folder which holds it."""
        return self.area_of(path.rpartition("/")[0] or "/")

    @cache  # noqa: B019  (there are only a few of these)
    def area_of(self, folder: str) -> Area:
        inside = is_below(folder, self.root) and self.root != "/"
        rest, name = f"{folder[len(self.root) :] if inside else folder}/", self.name_of(folder)
        if name.startswith(_OURS):
            is_kernel = name.removeprefix(_OURS).partition("/")[0] in KERNEL_CODE
            return Area.KERNELS if is_kernel else Area.IGNORED
        if name.startswith(BUILT):
            return Area.IGNORED if "-info" in name else Area.USERS
        if _SITE.match(rest):
            return Area.PACKAGES
        if _STANDARD.search(rest):
            return Area.STANDARD
        if name.startswith(_PREFIXES):
            return Area.SYSTEM
        if _STATE_ANYWHERE.search(rest) or f"/{WORK.name}/" in rest:
            return Area.IGNORED
        if inside:
            return Area.USERS
        return (
            Area.IGNORED
            if _STATE.match(rest)
            else Area.SYSTEM
            if _SYSTEM.match(rest)
            else Area.USERS
        )
