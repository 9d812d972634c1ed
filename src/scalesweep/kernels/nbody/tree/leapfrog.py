"""Kick-drift-kick leapfrog, with a new tree for each force."""

from typing import Any

import numpy as np

from scalesweep.kernels.nbody.tree.cells import compiled
from scalesweep.kernels.nbody.tree.gravity import Gravity


@compiled
def _kick_and_drift(
    position: Any, velocity: Any, field: Any, kick: float, drift: float, first: int, stop: int
) -> None:
    for body in range(first, stop):
        for axis in range(3):
            velocity[body, axis] += kick * field[body, axis]
            if drift:
                position[body, axis] += drift * velocity[body, axis]


class TreeLeapfrog:
    """Takes and gives what `CpuLeapfrog` does."""

    def __init__(
        self,
        pull: np.ndarray,
        position: np.ndarray,
        velocity: np.ndarray,
        opening: float,
        threads: int | None,
    ) -> None:
        self._start, self._gravity = (position, velocity), Gravity(pull, opening, threads)
        self.workers = self._gravity.workers

    def __call__(self, softening2: float, dt: float, stops: np.ndarray) -> tuple[np.ndarray, ...]:
        start = self._start
        records = np.empty((2, len(stops), *start[0].shape), start[0].dtype)
        acceleration = np.empty(start[0].shape)
        with self._gravity as gravity:
            for record, steps in enumerate(np.diff(stops, prepend=0)):
                position, velocity = records[:, record]
                self._copy([(start[0], position), (start[1], velocity)])
                start = position, velocity
                if not record:
                    gravity.update(position, softening2)
                for _ in range(steps):
                    self._step(position, velocity, softening2, float(dt))
            self._copy([(gravity.field[:, :3], acceleration)])
        return records[0], records[1], acceleration

    def _copy(self, pairs: list[tuple[np.ndarray, np.ndarray]]) -> None:
        """On all threads, since fresh pages take longer to map than to fill."""

        def copy(first: int, stop: int) -> None:
            for source, target in pairs:
                target[first:stop] = source[first:stop]

        self._gravity.in_parts(copy)

    def _step(
        self, position: np.ndarray, velocity: np.ndarray, softening2: float, dt: float
    ) -> None:
        gravity = self._gravity
        state = position, velocity, gravity.field
        gravity.in_parts(lambda *part: _kick_and_drift(*state, dt / 2, dt, *part))
        gravity.update(position, softening2)
        gravity.in_parts(lambda *part: _kick_and_drift(*state, dt / 2, 0.0, *part))
