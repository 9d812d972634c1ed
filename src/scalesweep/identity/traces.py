"""Reading the logs of a trace: which paths were used and how, and which of them were written."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import source_from_cache
from pathlib import Path

from scalesweep.worker.tracing import log

_READING = {log.READ, log.RUN, log.SCRIPT, log.EITHER}
_LISTING = {log.LIST, log.IMPORT_LIST, log.MAKE_LIST}
_WRITING = {log.WRITE, log.OVERWRITE, log.APPEND, log.REPLACE}
_RENEWING = {log.OVERWRITE, log.REPLACE, log.EITHER}
"""Without a plain write: `sort -o data data` tests its input, opens it so, and then reads it."""
_OVERWRITTEN = re.compile(rf"\0{log.OVERWRITE}\0([^\0]+)\0".encode())
_GPU_FILES = ("/dev/nvidia", "/dev/kfd", "/dev/dri/render", "/dev/dxg")
_REACHING_OUT = {"srun", "sbatch", "aprun", "jsrun", "flux", "ssh", "rsh", "docker", "kubectl"}
"""What these start is no descendant of theirs."""


@dataclass(slots=True)
class Sighting:
    first_use: str
    stamp: str
    """Just before its first use. It is empty if nothing was there."""
    uses: set[str] = field(default_factory=set)
    targets: dict[str, str] = field(default_factory=dict)
    """Where its links led when it was read or written, each with its stamp."""
    is_an_input: bool = False
    """True if it was read before anything had written it."""

    @property
    def is_read(self) -> bool:
        return bool(self.stamp) and not self.uses.isdisjoint(_READING)

    @property
    def is_listed(self) -> bool:
        return not self.uses.isdisjoint(_LISTING)


@dataclass
class FileTrace:
    paths: dict[str, Sighting] = field(default_factory=dict)
    """In the order of their first use."""
    packages: dict[str, str] = field(default_factory=dict)
    """The file from which the worker imported each."""
    missing_modules: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    unseen: str = ""
    """Why it is not whole."""
    has_children: bool = False
    started_ns: int = 0
    """By the file system's clock."""

    def used_for(self, *uses: str) -> list[str]:
        return [path for path, seen in self.paths.items() if not seen.uses.isdisjoint(uses)]

    @cached_property
    def found(self) -> list[str]:
        """The paths at which there was something."""
        return [path for path, seen in self.paths.items() if seen.stamp]

    @cached_property
    def programs(self) -> list[str]:
        return [path for path in self.used_for(log.RUN) if self.paths[path].stamp]

    @cached_property
    def uses_a_gpu(self) -> bool:
        return any(path.startswith(_GPU_FILES) for path in self.found)

    @property
    def appended(self) -> list[str]:
        """The files that it has added to, and neither emptied nor read."""
        return [p for p, seen in self.paths.items() if seen.uses - {log.TEST} == {log.APPEND}]

    @cached_property
    def written(self) -> set[str]:
        written = set()
        for path, seen in self.paths.items():
            # Fortran and SQLite open for writing what they only read.
            has_changed = log.EITHER in seen.uses and not is_as_it_was(path, seen.stamp)
            if has_changed or not seen.uses.isdisjoint(_WRITING - {log.REPLACE}):
                written |= {path, *seen.targets}
            elif log.REPLACE in seen.uses and _is_another_file(path, seen.stamp):
                written.add(path)
        return written

    def is_own(self, path: str) -> bool:
        """Also what lies behind a link or in a folder that it has put there."""
        while path and path not in self.written:
            path = path.rpartition("/")[0]
        return bool(path)

    def add(self, use: str, path: str, stamp: str, real: str) -> None:
        if use == log.PACKAGE:
            self.packages[path] = real
        elif use == log.NO_PACKAGE:
            self.missing_modules.add(path)
        elif use == log.VARIABLE:
            self.variables.add(path)
        elif use == log.CHILD:
            self.has_children = True
        elif use == log.UNSEEN:
            self.unseen = self.unseen or path
        elif "/__pycache__/" in path:
            self._add_byte_code(use, path)
        else:
            seen = self.paths.get(path) or self.paths.setdefault(path, Sighting(use, stamp))
            is_renewed = seen.first_use == log.WRITE or not seen.uses.isdisjoint(_RENEWING)
            seen.is_an_input |= use == log.READ and not is_renewed
            seen.uses.add(use)
            if real and use != log.REPLACE:
                seen.targets.setdefault(real, stamp)

    def _add_byte_code(self, use: str, path: str) -> None:
        """Python tests a module's source, and then looks for its byte code."""
        if use in (log.READ, log.TEST) and path.endswith(".pyc") and "." in Path(path).stem:
            name = os.path.basename(path).partition(".")[0]
            source = source_from_cache(f"{path.rpartition('/')[0]}/{name}.any.pyc")
            self.add(log.SCRIPT, source, log.stamp_at(source), "")


def is_alike(one: str, other: str) -> bool:
    """Two stamps, by size, time and inode. A new link or mode changes only the other time."""
    then, now = one.split(), other.split()
    return then[:2] + then[3:] == now[:2] + now[3:]


def is_as_it_was(path: str, stamp: str) -> bool:
    return is_alike(stamp, log.stamp_at(path))


def _is_another_file(path: str, stamp: str) -> bool:
    """False for a folder that could not be removed."""
    return not (stamp and Path(path).is_dir() and log.stamp_at(path).split()[3] == stamp.split()[3])


def read_trace(folder: Path) -> FileTrace:
    trace, doubtful = FileTrace(), Counter[str]()
    listeners = sorted(folder.glob(f"{log.TRACE}/*.calls"))
    starts = folder.glob(f"{log.TRACE}/*.start")
    for file in [*listeners, *folder.glob(f"{log.TRACE}/*.notes")]:
        for use, path, stamp, real in log.records_in(file.read_bytes()):
            if use in (log.DOUBTFUL_LIST, log.SCAN):
                doubtful[path] += 1 if use == log.DOUBTFUL_LIST else -1
                use = log.IMPORT_LIST if use == log.SCAN else log.TEST
            trace.add(use, path, stamp, real)
    trace.started_ns = min((file.stat().st_mtime_ns for file in starts), default=0)
    for path in +doubtful:
        trace.add(log.LIST, path, "", "")
    reaching_out = _REACHING_OUT & {Path(program).name for program in trace.programs}
    if reaching_out and not listeners[1:]:
        trace.unseen = trace.unseen or f"{min(reaching_out)} starts programs out of sight"
    return trace


def overwritten_in(folder: Path) -> set[str]:
    """The files that a trace shows to have been emptied so far. It is quick, and may be polled."""
    logs = (file.read_bytes() for file in folder.glob(f"{log.TRACE}/*.calls"))
    found = {os.fsdecode(path) for content in logs for path in _OVERWRITTEN.findall(content)}
    real = map(Path, map(os.path.realpath, found))
    return {
        str(p) for p in real if not p.is_relative_to(folder) and (p.is_file() or not p.exists())
    }
