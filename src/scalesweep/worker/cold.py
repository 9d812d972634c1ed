"""Emptying the processor's caches, by reading more than they hold."""

import os
from collections.abc import Sequence
from pathlib import Path

USUAL_BYTES = 64 << 20
"""Where the system does not tell."""
OVERFILL = 3
"""A cache keeps lines that were used often while a stream passes, so one filling is too few."""


class Evictor:
    def __init__(self, cpus: Sequence[int]) -> None:
        self._sizes, seen = dict[int, int](), set[tuple[str, str]]()
        for cpu in cpus:  # A cache that several share is emptied once.
            own = {key: size for key, size in _caches_of(cpu).items() if key not in seen}
            seen |= own.keys()
            self._sizes[cpu] = OVERFILL * (max(own.values(), default=0) if seen else USUAL_BYTES)
        # Not zeros, for which the system could map a single page.
        self._ballast = b"\x01" * max(self._sizes.values())
        self.megabytes = len(self._ballast) / 1e6

    def __call__(self) -> None:
        allowed = os.sched_getaffinity(0)
        for cpu, size in reversed(self._sizes.items()):
            os.sched_setaffinity(0, [cpu])
            self._ballast.find(0, 0, size)
        os.sched_setaffinity(0, allowed)


def _caches_of(cpu: int) -> dict[tuple[str, str], int]:
    """Their bytes, by name and by the CPUs that share them."""
    found = {}
    for size in Path(f"/sys/devices/system/cpu/cpu{cpu}/cache").glob("index*/size"):
        sharing = size.with_name("shared_cpu_list").read_text()
        found[size.parent.name, sharing] = int(size.read_text().strip().removesuffix("K")) * 1024
    return found
