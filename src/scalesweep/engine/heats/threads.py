"""How long each of a point's threads ran and queued, as its supervisor sees it in /proc."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from scalesweep.core.rounds import Threads

MOST_KEPT = 256


@dataclass(frozen=True, slots=True)
class ThreadTimes:
    """Seconds since it started."""

    process: int
    busy: float
    queued: float


def read_threads(processes: Sequence[psutil.Process]) -> dict[str, ThreadTimes]:
    found = {}
    for process in processes:
        with suppress(OSError):  # It has ended, or the host hides the counters.
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                busy, queued, _ = (thread / "schedstat").read_bytes().split()
                found[thread.name] = ThreadTimes(process.pid, int(busy) / 1e9, int(queued) / 1e9)
    return found


class ThreadTally:
    def __init__(self) -> None:
        self._busy: defaultdict[str, float] = defaultdict(float)
        self._wall = self._queued = self._elsewhere = 0.0
        self._last_glimpse: tuple[dict[str, ThreadTimes], float] = {}, 0.0

    def add(
        self, before: dict[str, ThreadTimes], after: dict[str, ThreadTimes], wall: float, first: int
    ) -> None:
        """`first` is the id of the point's first process."""
        self._wall += wall
        for name, now in after.items():
            then = before.get(name, ThreadTimes(now.process, 0.0, 0.0))
            self._busy[name] += now.busy - then.busy
            self._queued += now.queued - then.queued
            if now.process != first:
                self._elsewhere += now.busy - then.busy

    def glimpse(self, processes: Sequence[psutil.Process], worker: int) -> None:
        """A program's threads end with its run, so they are seen only from one look to the next."""
        threads = read_threads([process for process in processes if process.pid != worker])
        (earlier, then), now = self._last_glimpse, time.monotonic()
        if still_there := {name: threads[name] for name in threads.keys() & earlier.keys()}:
            self.add(earlier, still_there, now - then, worker)
        self._last_glimpse = threads, now

    def look_away(self) -> None:
        self._last_glimpse = {}, 0.0

    def shares(self) -> Threads | None:
        if not (self._wall and self._busy):
            return None
        largest = sorted(self._busy.values(), reverse=True)[:MOST_KEPT]
        busy = (round(seconds / self._wall, 3) for seconds in largest)
        return Threads(
            busy=list(filter(None, busy)),
            queued=round(self._queued / self._wall, 3),
            in_other_processes=round(self._elsewhere / self._wall, 3),
        )
