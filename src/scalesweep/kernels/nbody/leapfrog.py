"""Kick-drift-kick leapfrog with the whole time loop compiled."""

from functools import cache
from typing import Any

import numba
import numpy as np
from numba import njit

from scalesweep.devices import simd
from scalesweep.devices.forks import is_inherited
from scalesweep.devices.linking import apart
from scalesweep.devices.simd import inlined, lanes, load, store
from scalesweep.kernels.nbody import loops, packed, tuned
from scalesweep.kernels.nbody.memory import aligned

_FAR = 1e6
"""Where the padding bodies sit, in units of the system's size."""


@cache
def _stepper(accelerate: Any) -> Any:
    """`prange` stays in `accelerate`: `parallel=True` round a time loop has segfaulted."""
    accelerate = apart(accelerate)

    @inlined
    def take_steps(state: Any, out: Any, count: int, softening2: Any, dt: Any, steps: int) -> None:
        """`state` has the rows x, y, z, G·m, vx, vy and vz, and `out` the last accelerations."""
        stride, half = state.shape[1], 0.5 * dt
        velocity = 4 * stride
        for _ in range(steps):
            for at in range(0, count, lanes(state)):
                for place in range(at, 3 * stride, stride):
                    kicked = load(state, velocity + place) + half * load(out, place)
                    store(state, velocity + place, kicked)
                    store(state, place, load(state, place) + dt * kicked)
            accelerate((state, count, softening2, out))
            for at in range(0, count, lanes(state)):
                for place in range(at, 3 * stride, stride):
                    kicked = load(state, velocity + place) + half * load(out, place)
                    store(state, velocity + place, kicked)

    return take_steps


@cache
def _time_loop(take_steps: Any) -> Any:
    @njit(error_model="numpy", no_cfunc_wrapper=True)
    def run(
        state: Any, out: Any, count: int, softening2: Any, dt: Any, stops: Any, records: Any
    ) -> None:
        for record in range(len(stops)):
            # A step of no length finds the first acceleration, with no second copy of the code.
            steps, length = (stops[record] - stops[record - 1], dt) if record else (1, dt - dt)
            take_steps(state, out, count, softening2, length, steps)
            for body in range(count):
                for component in range(3):
                    records[0, record, body, component] = state[component, body]
                    records[1, record, body, component] = state[4 + component, body]

    return run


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
        self._variant = variant
        self.workers = tuned.workers_for(self._count, threads) if variant == "tuned" else threads
        self.instructions = simd.INSTRUCTIONS if variant == "tuned" else "scalar"
        self._width = simd.VECTOR_BYTES // dtype.itemsize
        self._is_packed = variant == "tuned" and self._count <= packed.MOST_BODIES
        # Rows that are a multiple of 4 kB apart would compete for the same cache sets.
        stride = (-(-self._count * dtype.itemsize // 512) | 1) * 512 // dtype.itemsize
        self._initial = np.zeros((7, stride), dtype)
        self._initial[0] = _FAR * (1 + np.arange(stride) % 256)
        self._initial[:, : self._count] = [*position.T, pull, *velocity.T]
        if self._is_packed:
            columns = packed.columns(self._count, self._width)
            self._initial[:, : len(columns)] = self._initial[:, columns]
        self._state = aligned((7, stride), dtype)
        sharers = self.workers if variant == "tuned" else 1
        self._out = aligned((sharers, 3 * stride + tuned.SCRATCH), dtype)

    def __call__(self, softening2: float, dt: float, stops: np.ndarray) -> tuple[np.ndarray, ...]:
        """Positions and velocities at each of the steps `stops`, and the last acceleration."""
        state, real = self._state, self._state.dtype.type
        acceleration = self._out[0, : state[:3].size].reshape(3, -1)
        state[:], acceleration[:] = self._initial, 0
        records = np.empty((2, len(stops), self._count, 3), real)
        # OpenMP's threads do not survive a fork, and it ends a child that asks for them.
        is_threaded = self.workers > 1 and not is_inherited("Numba's threads")
        if is_threaded:
            numba.set_num_threads(self.workers)
        run = _time_loop(self._stepper(is_threaded))
        run(state, self._out, self._count, real(softening2), real(dt), stops, records)
        return records[0], records[1], acceleration[:, : self._count].T.copy()

    def _stepper(self, is_threaded: bool) -> Any:
        if self._is_packed:
            return packed.stepper(packed.periods(self._count, self._width))
        if self._variant == "tuned":
            return _stepper(tuned.parallel if is_threaded else tuned.serial)
        return _stepper(loops.COMPILED[self._variant, is_threaded])
