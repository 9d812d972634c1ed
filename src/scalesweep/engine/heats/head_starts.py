"""Rivals that start side by side on the idle cores, while nothing is timed.

Only what a trace has shown to touch no other rival is done so: a point's `prepare` once its own
first round has shown that, and before then the import of its study. No kernel is called,
since the time of its first call is evidence of unreal times.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from scalesweep.core.contests import Case
from scalesweep.devices.user_cache import cache_folder
from scalesweep.engine.heats.left_files import is_the_users_file
from scalesweep.engine.heats.rival import Rival
from scalesweep.identity.places import Area, Places, is_below
from scalesweep.identity.traces import FileTrace
from scalesweep.worker import host
from scalesweep.worker.protocol import HeadStart

SHARE_OF_THE_ROOM = 0.25
"""For all that start early. A kernel's first call may need far more than its `prepare`."""
_LONGEST = 30.0
"""Seconds. One that needs more goes on alone, where its timeout holds."""
_POLL_SECONDS = 0.005


class Independence:
    """What this job's traces have shown."""

    def __init__(self) -> None:
        self._points, self._imports = set[str](), dict[str, float]()
        self._writers, self._readers = set[str](), set[str]()
        """Imports of which some point has written one of the user's files, or has read data."""

    def learn(self, rival: Rival, trace: FileTrace) -> None:
        """From one that has just been prepared, and so is still alive."""
        if any(is_the_users_file(path, rival) for path in _data_in(trace, rival)):
            self._readers.add(_import_of(rival.case))
        if any(is_the_users_file(path, rival) for path in trace.written):
            self._writers.add(_import_of(rival.case))
        elif not (trace.unseen or trace.uses_a_gpu or rival.has_daemons):
            self._points.add(rival.case.id)
            size = min(rival.peak_bytes, self.bytes_of_its_import(rival.case))
            self._imports[_import_of(rival.case)] = size

    def bytes_of_its_import(self, case: Case) -> float:
        """At most: it is the size of the smallest point that has had that import."""
        return self._imports.get(_import_of(case), math.inf)

    def allows(self, case: Case) -> HeadStart | None:
        study = _import_of(case)
        if not case.task.may_start_early or case.allocation.gpus or study in self._writers:
            return None
        # `prepare` may remake data that a rival has left out of date. An import has no setting.
        if case.id in self._points and study not in self._readers:
            return HeadStart.PREPARE
        return HeadStart.IMPORT if study in self._imports else None


def _data_in(trace: FileTrace, rival: Rival) -> Iterator[str]:
    places = Places.of(rival.case.workspace)
    for path in trace.found:
        is_data = places.area_around(path) is Area.USERS and not path.endswith(".py")
        if is_data and not is_below(path, str(cache_folder())) and Path(path).is_file():
            yield path


def _import_of(case: Case) -> str:
    return repr([case.study, case.identity.code, case.identity.env, case.workspace])


def lanes_among(cores: int) -> list[int]:
    """The CPUs that share the first one's memory, since pages stay where they were first used."""
    cpus = host.choose_cpus(host.available_cpus(), cores, "compact")
    nodes = [[n.name for n in Path(f"/sys/devices/system/cpu/cpu{c}").glob("node*")] for c in cpus]
    return [cpu for cpu, node in zip(cpus, nodes, strict=True) if node == nodes[0]]


def run_ahead(starts: Iterable[Callable[[int], Rival]], lanes: list[int], room: float) -> None:
    """Each start gets a free lane. All end up stopped, or discarded if they must start again."""
    waiting, running, stopped = list(starts), dict[int, tuple[Rival, float]](), list[Rival]()
    while waiting or running:
        for lane in [lane for lane in lanes if lane not in running][: len(waiting)]:
            running[lane] = waiting.pop(0)(lane), time.monotonic()
        for lane, (rival, started) in list(running.items()):
            is_overdue = time.monotonic() - started > min(_LONGEST, rival.case.limits.timeout)
            if not rival.is_running_ahead(_POLL_SECONDS) or is_overdue:
                rival.stop_running_ahead(time.monotonic() - started)
                stopped.append(running.pop(lane)[0])
        everyone = [*stopped, *(rival for rival, _ in running.values())]
        if sum(rival.held_bytes for rival in everyone) > room:
            for rival in everyone:
                rival.discard()
            return
