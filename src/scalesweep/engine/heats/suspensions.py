"""Noticing that this process stood still: Ctrl-Z, a scheduler's suspension, a laptop's sleep."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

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
