"""A run in the user's units.

Inside, lengths and times are scaled by powers of two, which is exact.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from scalesweep.kernels.nbody.bodies import Bodies, require_apart
from scalesweep.kernels.nbody.tree.rules import DEFAULT_OPENING
from scalesweep.kernels.recording import record_steps

Variant = Literal["pow", "sqrt", "tuned", "jax", "tree"]


@dataclass(frozen=True)
class Trajectory:
    time: np.ndarray
    position: np.ndarray
    velocity: np.ndarray
    """Shape (time, body, component), from the initial state to the final one."""
    acceleration: np.ndarray
    """At the final time, in float64."""


def _power_of_two(value: float) -> float:
    return 2.0 ** round(math.log2(value)) if value > 0 else 1.0


class Simulation:
    """Prepared once and run many times. `simulate` is the short way."""

    def __init__(
        self,
        bodies: Bodies,
        *,
        G: float = 1.0,
        softening: float = 0.0,
        dtype: Any = "float64",
        variant: Variant = "tuned",
        threads: int | None = None,
        platform: str = "cpu",
        opening: float = DEFAULT_OPENING,
    ) -> None:
        self._dtype = np.dtype(dtype)
        self._length = _power_of_two(max(np.abs(bodies.position).max(), softening))
        circular = math.sqrt(abs(G) * bodies.mass.sum() / self._length)
        self._speed = _power_of_two(circular or np.abs(bodies.velocity).max())
        self._softening2 = (softening / self._length) ** 2
        with np.errstate(over="ignore"):
            pull = G * bodies.mass / (self._length * self._speed**2)
            scaled = (pull, bodies.position / self._length, bodies.velocity / self._speed)
            pull, position, velocity = (values.astype(dtype, "C", copy=False) for values in scaled)
        require_apart(position, self._dtype.type(self._softening2))
        self.engine: Any
        if variant == "jax":
            from scalesweep.kernels.nbody.tiled import JaxLeapfrog

            self.engine = JaxLeapfrog(pull, position, velocity, platform)
        elif variant == "tree":
            from scalesweep.kernels.nbody.tree.leapfrog import TreeLeapfrog

            self.engine = TreeLeapfrog(pull, position, velocity, opening, threads)
        else:
            from scalesweep.kernels.nbody.leapfrog import CpuLeapfrog

            self.engine = CpuLeapfrog(pull, position, velocity, variant, threads)

    def advance(self, dt: float, stops: np.ndarray) -> tuple[Any, ...]:
        """The bare run, in scaled units and on the device. `trajectory` reads its result."""
        return tuple(self.engine(self._softening2, dt * self._speed / self._length, stops))

    def trajectory(self, result: tuple[Any, ...], dt: float, stops: np.ndarray) -> Trajectory:
        position, velocity, acceleration = (np.asarray(values) for values in result)
        with np.errstate(over="ignore"):
            position, velocity = (
                np.multiply(values, unit, dtype=np.float64).astype(self._dtype, copy=False)
                for values, unit in ((position, self._length), (velocity, self._speed))
            )
        if not all(np.isfinite(values).all() for values in (position, velocity, acceleration)):
            raise OverflowError(
                f"the run left the range of {self._dtype}: either two bodies met (set softening "
                "above 0) or the values are too large (use float64, or other units)"
            )
        acceleration = np.multiply(acceleration, self._speed**2 / self._length, dtype=np.float64)
        return Trajectory(dt * stops, position, velocity, acceleration)


def simulate(
    bodies: Bodies, *, steps: int, dt: float, record_every: int | None = None, **options: Any
) -> Trajectory:
    """Second order in `dt`.

    The options are G, softening, dtype, variant, threads and platform, and the tree's opening.
    """
    simulation, stops = Simulation(bodies, **options), record_steps(steps, record_every)
    return simulation.trajectory(simulation.advance(dt, stops), dt, stops)
