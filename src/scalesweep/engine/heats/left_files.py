"""Files that a first run leaves behind, and that spare later runs their work."""

import os
import re
import statistics
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scalesweep.core.sweeps import Rules
from scalesweep.engine.heats.rival import Rival
from scalesweep.identity.places import Places, is_below
from scalesweep.identity.traces import FileTrace, Sighting, is_alike, is_as_it_was, read_trace
from scalesweep.masking.secrets import from_home
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.format import WORK, write_whole
from scalesweep.worker.command.edits import edited_in
from scalesweep.worker.first_call import first_call_in
from scalesweep.worker.tracing import log
from scalesweep.worker.tracing.log import seconds_lost_in

SPARED, SPARED_WITHOUT_PROOF = (2, 0.03), (4, 0.1)
"""The factor and the seconds by which the first run was slower. The second is for a file that later
runs may well write again, where a cold disk could be the cause."""
_LEDGER = WORK / "left-files.json"
_OF_A_COMPILER = re.compile(
    r"^/(dev|proc|sys|run)/|\.(pyc|nbi|nbc)\b|wisdom|__pycache__"
    r"|/\.?(pocl|pyopencl|pytools|matplotlib|fontconfig|nv|triton|cupy|torch_extensions|julia"
    r"|mesa_shader_cache\w*|torchinductor\w*|go-build|hsperfdata\w*)/"
)
"""What a language or a library keeps of its own start-up is no part of a program's work."""
_MOST_FILES = 20


@dataclass(frozen=True)
class _Ledger:
    stamps: dict[str, str]
    """Of the files that were shown to spare work. They do so in a later run too."""


@dataclass(frozen=True)
class _Unproven:
    """A file of a `once` point, whose effect shows only when another round finds it."""

    seconds: float
    rules: Rules
    point: str


class LeftFiles:
    def __init__(self) -> None:
        self._stamps: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._stamps = from_json(_Ledger, _LEDGER.read_bytes()).stamps
        self._unproven: dict[str, _Unproven] = {}
        self._by_point: dict[str, str] = {}

    def note(self, rival: Rival, rules: Rules) -> None:
        """After a traced rival's turns, and before any round of its heat is stored."""
        window = first_call_in(rival.scratch) if rival.is_traced and len(rival.series) else None
        if window is None:
            return
        first = (window[1] - window[0]) / 1e9 - seconds_lost_in(rival.scratch) * (
            not rival.case.task.runs_python
        )
        is_once = rival.case.identity.once
        self._note_edits(rival)
        if not (is_once or _is_spared(first, _later_call(rival), SPARED)):
            return
        for path, is_untouched in _left_by(rival, read_trace(rival.scratch), window).items():
            if is_once:
                self._unproven.setdefault(path, _Unproven(first, rules, rival.case.id))
            elif is_untouched or _is_spared(first, _later_call(rival), SPARED_WITHOUT_PROOF):
                self._by_point.setdefault(rival.case.id, path)
                self._remember(path)

    def _note_edits(self, rival: Rival) -> None:
        """An input that it has edited for good, or has rewritten since, needs no proof by time."""
        edited = edited_in(rival.scratch)
        trace = read_trace(rival.scratch) if edited or self._stamps else FileTrace()
        stamps = dict(self._stamps)
        for path in trace.written & trace.paths.keys() & {*edited, *stamps}:
            seen = trace.paths[path]
            if seen.is_an_input and (path in edited or is_alike(seen.stamp, stamps[path])):
                self._by_point.setdefault(rival.case.id, path)
                self._remember(path)

    def _remember(self, path: str) -> None:
        self._stamps = {p: was for p, was in self._stamps.items() if is_as_it_was(p, was)}
        if stamp := log.stamp_at(path):
            self._stamps[path] = stamp
        with suppress(OSError):
            write_whole(_LEDGER, to_json(_Ledger(self._stamps)))

    def used_by(self, rival: Rival, rules: Rules) -> str:
        """The name of a file that has spared it work, whoever has left that."""
        paths = [self._by_point.get(rival.case.id, "")]
        unproven = {
            path: each.point
            for path, each in self._unproven.items()
            if each.rules is rules
            and _is_spared(each.seconds, _later_call(rival), SPARED_WITHOUT_PROOF)
        }
        if not rival.is_traced:
            paths += [path for path, point in unproven.items() if point == rival.case.id]
        elif self._stamps or unproven:
            found = {
                p: seen
                for p, seen in read_trace(rival.scratch).paths.items()
                if _was_sought(seen) and seen.stamp
            }
            paths += [path for path in unproven if path in found]
            paths += [p for p, was in self._stamps.items() if p in found and is_as_it_was(p, was)]
        path = next(filter(None, paths), "")
        return path and from_home(Places.of(rival.case.workspace).name_of(path))


def is_the_users_file(path: str, rival: Rival) -> bool:
    ours = str(rival.scratch.parent), str(WORK.absolute() / "references")
    return not (_OF_A_COMPILER.search(path) or any(is_below(path, each) for each in ours))


def _later_call(rival: Rival) -> float:
    """A command's by the wall clock."""
    return statistics.median(rival.series.medians or [float("inf")])


def _is_spared(first: float, later: float, bounds: tuple[float, float]) -> bool:
    return first > max(bounds[0] * later, later + bounds[1])


def _was_sought(seen: Sighting) -> bool:
    return seen.first_use in (log.READ, log.TEST, log.EITHER, log.RUN)


def _is_left(path: str, seen: Sighting, trace: FileTrace, ended: int) -> bool:
    """True for a file, and for a new folder in which no later call has written."""
    if not Path(path).is_dir():
        return Path(path).is_file()
    stamps = (log.stamp_at(each) for each in trace.written if is_below(each, path))
    return not seen.stamp and all(log.changed_ns(stamp) <= ended for stamp in stamps if stamp)


def _left_by(rival: Rival, trace: FileTrace, window: tuple[int, int]) -> dict[str, bool]:
    """Files that it looked for and then wrote, each with whether only its first call wrote it."""
    began, ended = window
    left: dict[str, bool] = {}
    for path, seen in trace.paths.items():
        is_its_own = _was_sought(seen) and trace.is_own(path) and len(left) < _MOST_FILES
        if not (is_its_own and is_the_users_file(path, rival)):
            continue
        written = Path(path).stat().st_ctime_ns if _is_left(path, seen, trace, ended) else 0
        # A study's `prepare` may have written within the same tick of the clock.
        if began + rival.case.task.runs_python <= written <= ended:
            left[path] = True
        elif (seen.is_read and written > ended) or (seen.stamp and not os.path.lexists(path)):
            left[path] = False
    return left
