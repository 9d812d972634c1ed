"""The peak memory of a round's whole tree of processes."""

import time
from collections.abc import Collection

from scalesweep.engine.heats.processes import ProcessGroup

QUICK_POLL_SECONDS, QUICK_FOR = 0.01, 1.0
"""A first call is watched so closely for so many seconds, since a peak may be brief."""
_SHARE_OF_A_CORE = 0.02
_NEW_PEAK = 1.05


class TreeMemory:
    """Counting shared pages once is slow, so it is done for a new peak, and else now and then."""

    def __init__(self) -> None:
        self.peak_bytes = 0.0
        self._largest_sum = self._next_look = 0.0

    def look(self, group: ProcessGroup, resident_sum: float, apart_from: Collection[int]) -> None:
        started, used = time.monotonic(), time.thread_time()
        if resident_sum > self.peak_bytes and (
            resident_sum > _NEW_PEAK * self._largest_sum or started > self._next_look
        ):
            if total := group.shared_out_bytes(apart_from):
                self.peak_bytes, self._largest_sum = (
                    max(self.peak_bytes, total),
                    max(self._largest_sum, resident_sum),
                )
            self._next_look = started + (time.thread_time() - used) / _SHARE_OF_A_CORE
