"""From the files that a process opened to its dependencies: less its own, and less the system's."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from scalesweep.identity.libraries import PLUMBING, Installation, installation, owners_of
from scalesweep.identity.present import BUILT, Present
from scalesweep.identity.sources import PACKAGE, is_engine_file
from scalesweep.model.environments import OURS, Environment
from scalesweep.model.points import TracedDependencies
from scalesweep.store.format import CHECKOUTS, WORK
from scalesweep.worker.tracing import CHILD, LOG, PACKAGE_AT, times_and_size

CHANGED_MEANWHILE = "changed while in use"
"""In place of a digest. It matches no file, so the next run measures the point again."""
_SYSTEM = ("/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr")
_MORE_SYSTEM = ("/var/cache", "/var/lib", "/var/run", "~/.cache", "~/.config", "~/.nv")
_USERS = ("/usr/local", "/usr/src", "/run/media", "/dev/shm", ".")


@dataclass(frozen=True)
class FileTrace:
    read: dict[str, list[int] | None]
    """By absolute path, with its times and size at first sight. None where there was no file."""
    written: set[str]
    packages: dict[str, str]
    """The file from which each was imported."""
    started_a_child: bool

    def having_read(self, paths: list[str]) -> "FileTrace":
        return replace(self, read={path: times_and_size(path) for path in paths} | self.read)


def read_trace(folder: Path, started_ns: int) -> FileTrace:
    """`started_ns` is by the file system's clock."""
    read: dict[str, list[int] | None] = {}
    written, packages, lines, started_a_child = set(), {}, [], False
    with suppress(FileNotFoundError):
        lines = (folder / LOG).read_bytes().splitlines()
    for line in lines:
        with suppress(ValueError):  # Processes on several hosts may have torn a line.
            use, path, then = json.loads(line)
            if use == PACKAGE_AT:
                packages[then] = path
                continue
            if use == CHILD:
                started_a_child = True
                continue
            read.setdefault(path, then)
            if use == "write" or _made_meanwhile(path, then, use == "either", started_ns):
                written.add(path)
    read = {path: then for path, then in read.items() if path not in written}
    return FileTrace(read, written, packages, started_a_child)


def _made_meanwhile(path: str, then: list[int] | None, may_write: bool, started_ns: int) -> bool:
    """By compiled code or a child, whose writing nobody heard. Source is edited by people."""
    if path.endswith(".py"):
        return False
    now = times_and_size(path)
    if then is None or now is None:
        return then != now
    return min(then[:2]) >= started_ns or (may_write and then[1:] != now[1:])


def traced_of(
    trace: FileTrace, present: Present, leaving_out: Collection[str]
) -> TracedDependencies:
    """`leaving_out` are absolute paths."""
    files: dict[str, str | None] = {}
    libraries: dict[str, str | None] = {}
    here, installed = Path.cwd(), installation(environment := present.environment)
    for path, then in trace.read.items():
        kind = None if path in leaving_out else _classify(path, here, installed, environment)
        if isinstance(kind, list):
            libraries |= {name: present.release_of(name) for name in kind}
        elif kind is not None and (then is None or Path(path).is_file()):
            digest, now = present.digest_of(kind), times_and_size(path)
            files[kind] = digest if (then or [])[1:] == (now or [])[1:] else CHANGED_MEANWHILE
    has_outside = any(Path(name).is_absolute() for name in files)
    return TracedDependencies(
        files=dict(sorted(files.items())),
        libraries=dict(sorted(libraries.items())),
        folder=str(Path.cwd()) if has_outside else "",
        packages={name: present.provider_of(name) for name in sorted(trace.packages)},
    )


@cache
def _classify(
    name: str, here: Path, installed: Installation, environment: Environment
) -> str | list[str] | None:
    """The name that a file counts under, or its distributions, or None if it does not count."""
    path = Path(name)
    if is_engine_file(path):
        return None
    if environment.built and path.is_relative_to(environment.built):
        inside = path.relative_to(environment.built)
        return None if inside.parts[0].endswith("-info") else f"{BUILT}{inside}"
    owners = owners_of(path, installed, PLUMBING if environment.is_ours else ())
    if not path.is_relative_to(PACKAGE) and owners is not None:
        return owners
    counts = _roots(here, environment)
    nearest = next((parent for parent in path.parents if parent in counts), None)
    if nearest and not counts[nearest]:
        return None
    return str(path.relative_to(here)) if path.is_relative_to(here) else name


@cache
def _roots(here: Path, environment: Environment) -> dict[Path, bool]:
    """Whether the files below each count. The nearest of these folders decides."""
    caches = [os.environ.get(f"XDG_{kind}_HOME") for kind in ("CACHE", "CONFIG")]
    python = [*OURS.homes, *environment.homes]
    python += list(map(os.path.realpath, python))
    roots = {_absolute(name): False for name in (*_SYSTEM, *_MORE_SYSTEM, *filter(None, caches))}
    roots |= {_absolute(name): True for name in _USERS}
    roots |= {_absolute(name): False for name in (*python, str(WORK))}
    roots |= {Path(folder): True for folder in environment.folders if folder.endswith("-packages")}
    return roots | {here: True, _absolute(CHECKOUTS): True}


def _absolute(name: str | Path) -> Path:
    return Path(name).expanduser().absolute()
