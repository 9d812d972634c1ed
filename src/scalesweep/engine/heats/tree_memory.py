"""The peak memory of a round's whole tree of processes."""

import time
from collections.abc import Collection

from scalesweep.engine.heats.processes import ProcessGroup

QUICK_POLL_SECONDS, QUICK_FOR = 0.01, 1.0
"""A first call is watched so closely for so many seconds, since a peak may be brief."""
_SHARE_OF_A_CORE, _SHARE_AFTER_A_CHANGE = 0.02, 0.1
_CHANGE = 1.05


class TreeMemory:
    """Counting shared pages once is slow, so it is done for a new peak, and else now and then.

    A fork that replaces its shared pages by its own leaves the resident sum as it was. So any
    change of that sum brings the next count forward.
    """

    def __init__(self) -> None:
        self.peak_bytes = 0.0
        self._largest_sum = self._counted_sum = self._counted_at = self._cost = 0.0
        self._has_changed = False

    def look(self, group: ProcessGroup, resident_sum: float, apart_from: Collection[int]) -> None:
        started, used = time.monotonic(), time.thread_time()
        smaller, larger = sorted([resident_sum, self._counted_sum])
        self._has_changed |= larger > _CHANGE * smaller
        share = _SHARE_AFTER_A_CHANGE if self._has_changed else _SHARE_OF_A_CORE
        is_due = started > self._counted_at + self._cost / share
        if resident_sum <= self.peak_bytes or not (
            is_due or resident_sum > _CHANGE * self._largest_sum
        ):
            return
        if total := group.shared_out_bytes(apart_from):
            self.peak_bytes = max(self.peak_bytes, total)
            self._largest_sum = max(self._largest_sum, resident_sum)
            self._counted_sum, self._has_changed = resident_sum, False
        self._counted_at, self._cost = started, time.thread_time() - used
