"""What a probe finds. A ceiling is the best that was seen, not the typical."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)
PASSES = 6


@dataclass(frozen=True)
class Probed:
    threads: list[int]
    working_set: list[int]
    bandwidth: np.ndarray
    """Bytes read plus written per second, by threads and working set."""
    flops: dict[str, np.ndarray]
    parallel_region: np.ndarray
    error: float
    """Of the probes' own results."""


def shortest_times(probes: Mapping[Key, Callable[[], Any]]) -> dict[Key, float]:
    """The probes take turns, so that a busy moment cannot spoil all the tries of one."""
    best = dict.fromkeys(probes, float("inf"))
    for _ in range(PASSES):
        for key, probe in probes.items():
            for _ in range(2):
                started = time.perf_counter()
                probe()
                best[key] = min(best[key], time.perf_counter() - started)
    return best
