"""Kick-drift-kick leapfrog with the whole time loop compiled."""

from functools import cache
from typing import Any

import numba
import numpy as np
from numba import njit

from scalesweep.devices import simd
from scalesweep.devices.simd import lanes, load, store
from scalesweep.kernels.nbody import loops, tuned

_FAR = 1e6
"""Where the padding bodies sit, in units of the system's size."""


@cache
def _time_loop(accelerate: Any) -> Any:
    """`prange` stays in `accelerate`: `parallel=True` round a time loop has segfaulted."""

    @njit(error_model="numpy")
    def run(
        bodies: Any,
        velocity: Any,
        out: Any,
        count: int,
        softening2: Any,
        dt: Any,
        stops: Any,
        records: Any,
    ) -> None:
        stride, half = bodies.shape[1], 0.5 * dt
        accelerate(bodies, count, softening2, out)
        for record in range(len(stops)):
            for _ in range(stops[record] - stops[max(record - 1, 0)]):
                for at in range(0, count, lanes(bodies)):
                    for place in (at, at + stride, at + 2 * stride):
                        kicked = load(velocity, place) + half * load(out, place)
                        store(velocity, place, kicked)
                        store(bodies, place, load(bodies, place) + dt * kicked)
                accelerate(bodies, count, softening2, out)
                for at in range(0, count, lanes(bodies)):
                    for place in (at, at + stride, at + 2 * stride):
                        store(velocity, place, load(velocity, place) + half * load(out, place))
            for body in range(count):
                for component in range(3):
                    records[0, record, body, component] = bodies[component, body]
                    records[1, record, body, component] = velocity[component, body]

    return run


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


class CpuLeapfrog:
    """In scaled units: `pull` is G·m, and all arrays have the working precision."""

    def __init__(
        self,
        pull: np.ndarray,
        position: np.ndarray,
        velocity: np.ndarray,
        variant: str,
        threads: int | None,
    ) -> None:
        self._count, dtype = len(pull), pull.dtype
        available = numba.config.NUMBA_NUM_THREADS
        threads = threads or available
        if threads > available:
            raise ValueError(f"threads = {threads}, but Numba has {available} (NUMBA_NUM_THREADS)")
        self.workers = tuned.workers_for(self._count, threads) if variant == "tuned" else threads
        self.instructions = simd.INSTRUCTIONS if variant == "tuned" else "scalar"
        if variant != "tuned":
            accelerate = loops.COMPILED[variant, threads > 1]
        elif self.workers > 1:
            accelerate = tuned.parallel
        else:
            accelerate = tuned.few if self._count < tuned.SYMMETRY_FROM else tuned.serial
        self._run = _time_loop(accelerate)
        # Rows that are a multiple of 4 kB apart would compete for the same cache sets.
        stride = (-(-self._count * dtype.itemsize // 512) | 1) * 512 // dtype.itemsize
        self._initial = np.zeros((7, stride), dtype)
        self._initial[0] = _FAR * (1 + np.arange(stride) % 256)
        self._initial[:, : self._count] = [*position.T, pull, *velocity.T]
        self._state = _aligned((7, stride), dtype)
        self._out = _aligned(
            (self.workers if variant == "tuned" else 1, 3 * stride + tuned.SCRATCH), dtype
        )

    def __call__(self, softening2: float, dt: float, stops: np.ndarray) -> tuple[np.ndarray, ...]:
        """Positions and velocities at each of the steps `stops`, and the last acceleration."""
        state, real = self._state, self._state.dtype.type
        state[:] = self._initial
        records = np.empty((2, len(stops), self._count, 3), real)
        if self.workers > 1:
            numba.set_num_threads(self.workers)
        self._run(
            state[:4], state[4:], self._out, self._count, real(softening2), real(dt), stops, records
        )
        acceleration = self._out[0, : state[:3].size].reshape(3, -1)
        return records[0], records[1], acceleration[:, : self._count].T.copy()
