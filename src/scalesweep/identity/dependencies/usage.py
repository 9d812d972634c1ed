"""The paths of a trace that could be inputs: not the process's own, nor asked for by habit."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from scalesweep.identity.places import Area, is_below
from scalesweep.identity.present import Present
from scalesweep.identity.rewritten import Rewritten
from scalesweep.identity.traces import FileTrace, Sighting
from scalesweep.identity.variables import Shell
from scalesweep.store.format import is_in_our_part
from scalesweep.worker.tracing import log
from scalesweep.worker.tracing.ageing import is_binary, is_built
from scalesweep.worker.tracing.searches import is_the_standard_archive

CHANGED_MEANWHILE = "changed while in use"
"""In place of a digest. It matches no file, so the next run measures the point again."""
_SETTINGS = ("/etc/", "/dev/")
_AT_ANY_START = re.compile(
    r"/(pyvenv\.cfg|pybuilddir\.txt|[\w.]+\._pth|Modules/Setup\.local)$|^/usr/(lib|share)/locale/"
    r"|^/(usr/)?lib.*/(glibc-hwcaps|tls|x86_64|haswell|avx512_1|aarch64|atomics|gconv)(/|$)"
)
"""What Python and the loader look for before any program's own code runs."""


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What is known of a traced process beyond its log."""

    shell: Shell
    """Without the variables that the sweep sets."""
    results: Path | None = None
    covered: Collection[str] = ()
    """The files and folders that its id covers."""
    shared: Collection[str] = ()
    """The files that its build or its rivals write. A cache that they share is no input."""
    lines: Collection[str] = ()
    """Of the shell. A worker that runs the timed code itself has none."""
    named: Collection[str] = ()
    """Further variables that count."""
    is_a_build: bool = False
    has_its_own_path: bool = False
    has_failed: bool = False
    rewritten: Rewritten | None = None


class Usage:
    def __init__(self, trace: FileTrace, present: Present, known: Circumstances) -> None:
        self.trace, self.present, self.known, self.places = trace, present, known, present.places
        self.has_children = bool(known.lines) or trace.has_children
        self.temporary_folders = ("/tmp", "/dev/shm", tempfile.gettempdir())
        self._covered_folders = tuple(f"{at}/" for at in known.covered if Path(at).is_dir())
        self._terminals_folders = {os.environ.get("PWD"), os.environ.get("OLDPWD")}
        self.paths = {path: seen for path, seen in self._not_its_own() if self._matters(path, seen)}
        self.users_files = [
            path
            for path, seen in self.paths.items()
            if seen.is_read and self.places.area_around(path) is Area.USERS
        ]
        """Those that it has read."""

    def _not_its_own(self) -> Iterator[tuple[str, Sighting]]:
        """A link of its own stands for what that leads to."""
        typed, here = os.environ.get("PWD", "/"), self.places.here
        typed = typed if typed != here and os.path.realpath(typed) == here else ""
        for path, seen in self.trace.paths.items():
            if self._could_be_an_input(path):
                if self.trace.written.isdisjoint(seen.targets):
                    is_as_typed = typed and is_below(path, typed)
                    yield here + path.removeprefix(typed) if is_as_typed else path, seen
            elif not path.startswith(_SETTINGS):
                for target in filter(self._could_be_an_input, seen.targets):
                    uses = seen.uses - {log.REPLACE}
                    yield target, Sighting(seen.first_use, seen.targets[target], uses)

    def _could_be_an_input(self, path: str) -> bool:
        return not self._is_own(path) and self.places.area_around(path) is not Area.IGNORED

    def _is_own(self, path: str) -> bool:
        return self.trace.is_own(path) or path in self.known.shared

    def _matters(self, path: str, seen: Sighting) -> bool:
        if seen.uses == {log.TEST} and path in self._terminals_folders:  # Any shell tests these.
            return False
        if "/libcuda.so" in path:  # A worker looks for it to learn whether CUDA is in use.
            return self.trace.uses_a_gpu
        is_a_habit = is_the_standard_archive(path) or _AT_ANY_START.search(path)
        return not (is_a_habit or self._was_fleeting(path, seen))

    def _was_fleeting(self, path: str, seen: Sighting) -> bool:
        """A launcher that is out of sight speaks to its ranks through such files."""
        if not seen.stamp:
            return False
        is_new = log.changed_ns(seen.stamp) >= self.trace.started_ns
        return (is_new or self.is_temporary(path)) and not os.path.lexists(path)

    def rewritten(self) -> dict[str, str]:
        """The origins of the files in which it may have used what it found, before it wrote."""
        if (ledger := self.known.rewritten) is None:
            return {}
        return {
            self.places.name_of(path): ledger.claim(path, self.present.digests)
            for path, seen in self.trace.paths.items()
            if self._is_own(path)
            and self.places.area_around(path) is Area.USERS
            and "/.cache/" not in path
            if os.path.isfile(path) and self._was_read_first(path, seen) and not is_built(path)
        }

    def _was_read_first(self, path: str, seen: Sighting) -> bool:
        if self.known.is_a_build:  # The user may edit a source that it has made or unpacked.
            return log.READ in seen.uses
        if not seen.stamp:  # It makes the file if that is missing, and would take the user's.
            return seen.first_use in (log.READ, log.TEST) and log.READ in seen.uses
        if seen.first_use in (log.OVERWRITE, log.REPLACE):
            return False
        # Fortran opens its logs just as SQLite and HDF5 open what they update.
        return log.READ in seen.uses or (log.EITHER in seen.uses and is_binary(path))

    def is_covered(self, path: str) -> bool:
        return path in self.known.covered or path.startswith(self._covered_folders)

    def is_temporary(self, path: str) -> bool:
        is_outside = not is_below(path, self.places.root)
        return is_outside and any(is_below(path, top) for top in self.temporary_folders)

    def is_bookkeeping(self, path: str) -> bool:
        """A program that walks the whole project comes across what a run and git keep there."""
        if (results := self.known.results) and is_below(path, str(results)):
            return path == str(results) or is_in_our_part(Path(path), results)
        return "/.git/" in f"{path}/" or self.places.area_of(path) is Area.IGNORED

    def name_of_a_probe(self, path: str) -> str:
        """Many programs look in each folder above their own, whose names are not to be stored."""
        folder, here, name = path.rpartition("/")[0], self.places.here, self.places.name_of(path)
        is_above = folder not in ("", os.environ.get("HOME")) and is_below(here, folder)
        return os.path.relpath(path, here) if is_above and name.startswith("/") else name
