"""The limits of one JAX device."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from scalesweep.kernels.ceilings.probe import Probed, shortest_times

_REPEATS, _PRODUCTS = 20, 3


def probe_device(platform: str, largest: int = 1 << 30, side: int = 4096) -> Probed:
    sizes = [largest >> 6, largest >> 3, largest]
    increment = jax.jit(lambda values: values + 1, donate_argnums=0)
    # XLA fuses no multiply-adds on a GPU, so its own loops reach half the peak.
    square = jax.jit(lambda matrix: jnp.dot(matrix, matrix, precision="highest"))
    with jax.enable_x64(True), jax.default_device(jax.devices(platform)[0]):
        streams = {size: jnp.zeros(size // 4, jnp.float32) for size in [4, *sizes]}
        rounds = dict.fromkeys(streams, 0)
        matrices = {name: jnp.ones((side, side), name) for name in ("float64", "float32")}

        def stream(size: int) -> None:
            for _ in range(_REPEATS):
                streams[size] = increment(streams[size])
            streams[size].block_until_ready()
            rounds[size] += _REPEATS

        def compute(name: str) -> None:
            """Several launches are queued, since the wait for a short one would be much of it."""
            for _ in range(_PRODUCTS):
                last = square(matrices[name])
            last.block_until_ready()

        probes: dict[Any, Any] = {size: partial(stream, size) for size in streams}
        probes |= {name: partial(compute, name) for name in matrices}
        best = shortest_times(probes)
        errors = [abs(streams[size] / rounds[size] - 1).max() for size in streams]
        errors += [abs(square(matrix) / side - 1).max() for matrix in matrices.values()]
    operations = _PRODUCTS * 2 * side**3
    return Probed(
        threads=[1],
        working_set=sizes,
        bandwidth=np.array([[2 * size * _REPEATS / best[size] for size in sizes]]),
        flops={name: np.array([operations / best[name]]) for name in matrices},
        parallel_region=np.array([best[4] / _REPEATS]),
        error=max(map(float, errors)),
    )
