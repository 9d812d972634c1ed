"""The field of all bodies on each, on any number of threads with the same result."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import count, pairwise
from typing import Any

import numba
import numpy as np

from scalesweep.kernels.nbody.tree.cells import COLUMNS, branch, compiled, join, split
from scalesweep.kernels.nbody.tree.rules import WIDEST_OPENING
from scalesweep.kernels.nbody.tree.walk import walk

BODIES_PER_WORKER = 4000
"""Fewer do not repay a thread."""
TASKS_PER_WORKER = 16
ROUGH_FROM = 0.6
"""From this opening on, the processor's estimate of 1/r is far better than the multipoles."""
_Branch = np.ndarray | list["Future[_Branch]"]


@compiled
def _fill(bodies: Any, order: Any, pull: Any, position: Any, first: int, stop: int) -> None:
    for body in range(first, stop):
        for axis in range(3):
            bodies[body, axis] = position[body, axis]
        bodies[body, 3], order[body] = pull[body], body


def _move_apart(places: Iterator[int]) -> None:
    """Linux may leave new threads on one core for longer than a force takes."""
    if sys.platform == "linux":
        allowed = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [allowed[next(places) % len(allowed)]])
        os.sched_setaffinity(0, allowed)


class Gravity(AbstractContextManager["Gravity"]):
    """`pull` is G·m. Its threads live while it is entered."""

    def __init__(self, pull: np.ndarray, opening: float, threads: int | None) -> None:
        if not 0 <= opening <= WIDEST_OPENING:
            raise ValueError(f"opening = {opening}: expected a number from 0 to {WIDEST_OPENING}")
        if (pull < 0).any():
            raise ValueError("the tree handles only attraction: use variant tuned for a negative G")
        threads = threads or numba.config.NUMBA_NUM_THREADS
        self._pull, self._opening, self._count = pull, float(opening), len(pull)
        self.workers = max(1, min(threads, len(pull) // BODIES_PER_WORKER))
        self._bodies, self._order = np.empty((len(pull), 4)), np.empty(len(pull), np.uint32)
        self.field = np.empty((len(pull), 4))
        """A row for each body: its acceleration, and the depth of its potential."""

    def __enter__(self) -> "Gravity":
        self._pool = ThreadPoolExecutor(self.workers, initializer=_move_apart, initargs=(count(),))
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def in_parts(self, work: Callable[[int, int], None], each: int = 1) -> None:
        if self.workers == 1:
            return work(0, self._count)
        ends = np.linspace(0, self._count, each * self.workers + 1).astype(int).tolist()
        for task in [self._pool.submit(work, *part) for part in pairwise(ends)]:
            task.result()

    def update(self, position: np.ndarray, softening2: float) -> None:
        self.in_parts(lambda *part: _fill(self._bodies, self._order, self._pull, position, *part))
        tree = self._cells(), self._bodies, float(softening2), self._opening >= ROUGH_FROM
        self.in_parts(
            lambda first, stop: walk(tree, self._order, self._opening, first, stop, self.field),
            TASKS_PER_WORKER,
        )

    def _cells(self) -> np.ndarray:
        if self.workers == 1:
            return branch(self._bodies, self._order, 0, self._count)
        blocks, joints = [], []

        def gather(found: _Branch, row: int) -> int:
            """Returns the row after the branch."""
            blocks.append(np.zeros((1, COLUMNS)) if isinstance(found, list) else found)
            if not isinstance(found, list):
                return row + len(found)
            second = gather(found[0].result(), row + 1)
            end = gather(found[1].result(), second)
            joints.append((row, second))
            return end

        gather(self._grow(0, self._count, 0), 0)
        cells = np.concatenate(blocks)
        for joint in joints:
            join(cells, *joint)
        return cells

    def _grow(self, first: int, stop: int, depth: int) -> _Branch:
        if stop - first <= self._count / (2 * self.workers) or depth > 64:
            return branch(self._bodies, self._order, first, stop)
        middle = split(self._bodies, self._order, first, stop)
        halves = (first, middle), (middle, stop)
        return [self._pool.submit(self._grow, low, high, depth + 1) for low, high in halves]
