"""What the rest of the machine took from a turn: waits, steal time, throttling and suspensions."""

import math
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from scalesweep.engine.heats.threads import read_threads
from scalesweep.worker import cgroups

DISTURBED_SHARE = 0.1
"""A turn that lost more than this share of its wall time is repeated."""
_TICK = 0.01
"""The unit of /proc/stat, in seconds."""


@dataclass(frozen=True, kw_only=True)
class Disturbance:
    """Seconds, within one turn."""

    wall: float
    longest_wait: float = 0.0
    total_wait: float = 0.0
    """Of the point's threads, ready to run but with no CPU."""
    others: float = 0.0
    """What other programs used of the point's CPUs. It is only good to a clock tick."""
    steal: float = 0.0
    """What the hypervisor took, per CPU."""
    throttled: float = 0.0
    idle: float = 0.0

    def of_a_run(self, first_threads_wait: float, sees_all: bool) -> "Disturbance":
        """A program's other threads have ended by now, and taken their counters with them.

        But if its CPUs had no time to spare, it waited about as long as others used them.
        """
        was_full = sees_all and self.idle < DISTURBED_SHARE * self.wall
        waited = max(first_threads_wait, self.others - 2 * _TICK if was_full else 0.0)
        return replace(self, longest_wait=waited, total_wait=waited)


class Counters:
    """The kernel's running totals for some processes and their CPUs, at one moment."""

    def __init__(self, processes: Sequence[psutil.Process], cpus: Sequence[int]) -> None:
        self.cpus, self.threads = len(cpus), read_threads(processes)
        self.own = time.process_time()  # The supervisor is no neighbour.
        for process in processes:
            with suppress(psutil.Error, OSError):  # It has ended.
                self.own += sum(process.cpu_times()[:4])
        self.idle = self.steal = 0.0
        names = {f"cpu{cpu}" for cpu in cpus}
        for line in Path("/proc/stat").read_text().splitlines():
            name, *ticks = line.split(maxsplit=9)
            if name in names:
                self.idle += (int(ticks[3]) + int(ticks[4])) * _TICK
                self.steal += int(ticks[7]) * _TICK
        self.throttled, self.clock = cgroups.throttled_seconds(), time.monotonic()

    def since(self, before: "Counters") -> Disturbance:
        wall, steal = self.clock - before.clock, self.steal - before.steal
        waits = [
            now.queued - (before.threads[name].queued if name in before.threads else 0.0)
            for name, now in self.threads.items()
        ]
        used = self.cpus * wall - (self.idle - before.idle) - steal
        return Disturbance(
            wall=wall,
            longest_wait=max(waits, default=0.0),
            total_wait=sum(waits),
            others=used - (self.own - before.own),
            steal=steal / self.cpus,
            throttled=self.throttled - before.throttled,
            idle=self.idle - before.idle,
        )


def which_disturbed(turns: Sequence[Disturbance]) -> list[bool]:
    """A kernel with more threads than cores makes its own waits, and those are part of its time.

    So waits count only as far as other programs used the same CPUs, over the whole round.
    """
    waited = sum(turn.total_wait for turn in turns)
    others = sum(turn.others for turn in turns) - _TICK * math.sqrt(len(turns))
    blame = min(1.0, others / waited) if waited > 0 and others > 0 else 0.0
    return [
        blame * turn.longest_wait + turn.steal + turn.throttled > DISTURBED_SHARE * turn.wall
        for turn in turns
    ]


_FROZEN = 2.0
"""Seconds by which a wait must overrun. A container or a virtual machine is paused in silence."""
_SHORTEST_SLEEP = 0.2
_resumptions: list[int] = []


class Suspended(Exception):
    """The clocks ran on, so no time and no timeout of the present heat can be trusted."""


@contextmanager
def noticing_resumptions() -> Iterator[None]:
    """Only the main thread may handle a signal. Any other notices just the longer pauses."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGCONT, lambda number, _: _resumptions.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGCONT, before or signal.SIG_DFL)


def _slept() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()


class SuspensionWatch:
    """From the moment in which it is made."""

    def __init__(self) -> None:
        self._resumptions, self._slept, self._was_frozen = len(_resumptions), _slept(), False

    @property
    def has_seen_one(self) -> bool:
        has_slept = _slept() - self._slept > _SHORTEST_SLEEP
        return len(_resumptions) > self._resumptions or has_slept or self._was_frozen

    def require_none(self) -> None:
        if self.has_seen_one:
            raise Suspended

    @contextmanager
    def waiting(self, at_most: float) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._was_frozen |= time.monotonic() - started > at_most + _FROZEN
