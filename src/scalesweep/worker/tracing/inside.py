"""What a traced Python process adds to its own trace, since no system call shows it.

That is the variables that it reads, the packages that it has or lacks, and which of its listings
are only searches for modules.
"""

import mmap
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import FileFinder
from typing import Any

from scalesweep.worker.importing import imported_packages
from scalesweep.worker.tracing import log

_SECONDS_TO_WATCH_A_READ = 1e-6


def _shared_with_the_listener() -> "memoryview[float]":
    if not (path := os.environ.pop(log.COST_VARIABLE, "")):
        return memoryview(bytearray(16)).cast("d")
    with open(path, "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 16)).cast("d")


is_traced = log.COST_VARIABLE in os.environ
_shared = _shared_with_the_listener()


def seconds_lost() -> float:
    """To tracing, by this process and its children."""
    return _shared[0]


def untraced_clock() -> float:
    """It stands still while calls are held. The times of preparing and compiling go by it."""
    return time.perf_counter() - _shared[0]


@contextmanager
def searching(is_a_search: bool = True) -> Iterator[None]:
    """A folder that is listed meanwhile counts only for the modules in it."""
    before, _shared[1] = _shared[1], is_a_search
    try:
        yield
    finally:
        _shared[1] = before


class Notes:
    """In a process that is not traced, it does nothing."""

    def __init__(self, folder: os.PathLike[str]) -> None:
        self._log = log.open_log(os.fspath(folder), "notes")[0] if is_traced else None
        self._noted: set[tuple[str, str]] = set()
        self._usual_environ = type(os.environ)

    def watch(self) -> None:
        if is_traced:
            FileFinder._fill_cache = searching()(FileFinder._fill_cache)  # type: ignore[attr-defined]
            sys.meta_path.append(self)
            os.environ.__class__ = self._watched_environ()

    def find_spec(self, name: str, *_: object) -> None:
        """It comes last, so it is asked only for a module that is missing."""
        self._note(log.NO_PACKAGE, name)

    def note_packages(self) -> None:
        for name, file in imported_packages() if is_traced else ():
            self._note(log.PACKAGE, name, os.path.abspath(file))

    def _watched_environ(self) -> type:
        note, coming = self._note, list[str]()

        class Environ(self._usual_environ):  # type: ignore[name-defined, misc]
            """A copy reads every name in turn, which says nothing of those that matter."""

            def __iter__(self) -> Iterator[str]:
                coming[:] = reversed(names := list(super().__iter__()))
                return iter(names)

            def __getitem__(self, name: str) -> Any:
                if coming[-1:] == [name]:
                    coming.pop()
                else:
                    coming.clear()
                    note(log.VARIABLE, str(name))
                    _shared[0] += _SECONDS_TO_WATCH_A_READ
                return super().__getitem__(name)

        return Environ

    def _note(self, use: str, name: str, file: str = "") -> None:
        if self._log is not None and (use, name) not in self._noted:
            self._noted.add((use, name))
            os.write(self._log, log.record(use, name, real=file))
