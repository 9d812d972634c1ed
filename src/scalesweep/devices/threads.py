"""Running a loop that releases the GIL on several threads.

These threads sleep between loops. OpenMP's would spin, and take the cores from an FFT's.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any


def usable_threads() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def threads_per_device(devices: int) -> int:
    return max(1, usable_threads() // devices)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=4096)  # It starts a thread only if none is idle.


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child has none of its threads.


def in_parts(threads: int, count: int, loop: Callable[..., None], *arguments: Any) -> None:
    """Calls `loop(first, stop, *arguments)` for parts that make up `range(count)`."""
    parts = max(1, min(threads, count))
    edges = [count * part // parts for part in range(parts + 1)]
    others = [_pool().submit(loop, *edges[at : at + 2], *arguments) for at in range(1, parts)]
    try:
        loop(edges[0], edges[1], *arguments)
    finally:
        for other in others:
            other.result()
