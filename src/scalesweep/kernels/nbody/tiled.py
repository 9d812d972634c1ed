"""The same leapfrog in JAX, for GPUs. Tiles of targets keep the memory linear in the bodies."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from scalesweep.devices.mesh import require_dtype

_PAIRS_PER_TILE = {"cpu": 1 << 17, "gpu": 1 << 26}


def _acceleration(pull: Any, position: Any, softening2: Any, tile: int) -> Any:
    indices = jnp.arange(len(pull))

    def on_body(body: Any) -> Any:
        offset = [row - row[body] for row in position]
        squared = sum(part * part for part in offset) + softening2
        inverse = lax.rsqrt(jnp.where(indices == body, 1, squared))
        factor = pull * inverse * inverse * inverse
        return jnp.stack([jnp.sum(factor * part) for part in offset])

    return lax.map(on_body, indices, batch_size=tile).T


@jax.jit(static_argnames="tile")
def _integrate(
    pull: Any, position: Any, velocity: Any, softening2: Any, dt: Any, counts: Any, tile: int
) -> Any:
    def step(_: Any, state: Any) -> Any:
        position, velocity, acceleration = state
        velocity = velocity + dt / 2 * acceleration
        position = position + dt * velocity
        acceleration = _acceleration(pull, position, softening2, tile)
        return position, velocity + dt / 2 * acceleration, acceleration

    def until_record(state: Any, count: Any) -> Any:
        state = lax.fori_loop(0, count, step, state)
        return state, (state[0].T, state[1].T)

    start = (position, velocity, _acceleration(pull, position, softening2, tile))
    final, records = lax.scan(until_record, start, counts)
    return *records, final[2].T


class JaxLeapfrog:
    """Takes and gives what `CpuLeapfrog` does, but its results stay on the device."""

    def __init__(
        self, pull: np.ndarray, position: np.ndarray, velocity: np.ndarray, platform: str
    ) -> None:
        self._real = require_dtype(pull.dtype).type
        self._state = jax.device_put((pull, position.T, velocity.T), jax.devices(platform)[0])
        self._tile = min(len(pull), max(1, _PAIRS_PER_TILE[platform] // len(pull)))

    def __call__(self, softening2: float, dt: float, stops: np.ndarray) -> tuple[Any, ...]:
        counts = np.diff(stops, prepend=0)
        return tuple(
            _integrate(
                *self._state, self._real(softening2), self._real(dt), counts, tile=self._tile
            )
        )
