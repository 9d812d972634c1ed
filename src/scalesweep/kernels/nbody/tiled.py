"""The same leapfrog in JAX, for GPUs. Tiles of targets keep the memory linear in the bodies."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from scalesweep.devices.mesh import require_dtype

_PAIRS_PER_TILE = {"cpu": 1 << 17, "gpu": 1 << 27}
_UNROLLED = 8
"""Sources whose pulls are added in registers. XLA writes each such sum to memory, and from 32 on it
splits the kernel."""


def _acceleration(pull: Any, position: Any, softening2: Any, tile: int) -> Any:
    indices = jnp.arange(len(pull))

    def on_body(body: Any) -> Any:
        offset = [row - row[body] for row in position]
        squared = sum(part * part for part in offset) + softening2
        inverse = lax.rsqrt(jnp.where(indices == body, 1, squared))
        factor = pull * inverse * inverse * inverse
        return jnp.stack([jnp.sum(factor * part) for part in offset])

    return lax.map(on_body, indices, batch_size=tile).T


def _in_rows(count: int, rows: int) -> Any:
    """The indices below `count`, in equal rows. They start again to fill the end."""
    return jnp.arange(math.ceil(count / rows) * rows, dtype=jnp.int32).reshape(rows, -1) % count


def unrolled_acceleration(pull: Any, position: Any, softening2: Any, tile: int) -> Any:
    """Twice as fast as `_acceleration` on a GPU, and a third as fast on a CPU."""
    count = len(pull)
    sources = _in_rows(count, _UNROLLED)[..., None]
    pulls = jnp.pad(pull, (0, sources.size - count)).reshape(sources.shape)
    places = position[:, sources]

    def from_row(row: int, targets: Any, origin: Any) -> list[Any]:
        offset = [places[axis, row] - origin[axis] for axis in range(3)]
        squared = sum(part * part for part in offset) + softening2
        inverse = lax.rsqrt(jnp.where(sources[row] == targets, 1, squared))
        factor = pulls[row] * inverse * inverse * inverse
        return [factor * part for part in offset]

    def on_tile(targets: Any) -> Any:
        rows = [from_row(row, targets, position[:, targets]) for row in range(_UNROLLED)]
        terms = [sum(parts) for parts in zip(*rows, strict=True)]
        # As one reduction, since for three XLA would work out each factor three times.
        zeros = [jnp.zeros((), pull.dtype)] * 3
        return jnp.stack(lax.reduce(terms, zeros, partial(jax.tree.map, jnp.add), [0]), axis=1)

    return lax.map(on_tile, _in_rows(count, math.ceil(count / tile))).reshape(-1, 3)[:count].T


@jax.jit(static_argnames="platform")
def _integrate(
    pull: Any, position: Any, velocity: Any, softening2: Any, dt: Any, counts: Any, platform: str
) -> Any:
    tile = min(len(pull), max(1, _PAIRS_PER_TILE[platform] // len(pull)))
    force = unrolled_acceleration if platform == "gpu" else _acceleration
    acceleration_at = partial(force, pull, softening2=softening2, tile=tile)

    def step(_: Any, state: Any) -> Any:
        position, velocity, acceleration = state
        velocity = velocity + dt / 2 * acceleration
        position = position + dt * velocity
        acceleration = acceleration_at(position)
        return position, velocity + dt / 2 * acceleration, acceleration

    def until_record(state: Any, count: Any) -> Any:
        state = lax.fori_loop(0, count, step, state)
        return state, (state[0].T, state[1].T)

    start = (position, velocity, acceleration_at(position))
    final, records = lax.scan(until_record, start, counts)
    return *records, final[2].T


class JaxLeapfrog:
    """Takes and gives what `CpuLeapfrog` does, but its results stay on the device."""

    def __init__(
        self, pull: np.ndarray, position: np.ndarray, velocity: np.ndarray, platform: str
    ) -> None:
        self._real = require_dtype(pull.dtype).type
        self._state = jax.device_put((pull, position.T, velocity.T), jax.devices(platform)[0])
        self._platform = platform

    def __call__(self, softening2: float, dt: float, stops: np.ndarray) -> tuple[Any, ...]:
        counts = np.diff(stops, prepend=0)
        return tuple(
            _integrate(*self._state, self._real(softening2), self._real(dt), counts, self._platform)
        )
