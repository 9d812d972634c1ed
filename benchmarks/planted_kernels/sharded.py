"""JAX on several devices. Under `slow`, the function `planted` takes a costlier way."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from scalesweep import Trial


def mix(field: jax.Array, weights: jax.Array) -> jax.Array:
    return jnp.tanh(field @ weights) @ weights


def peaks(field: jax.Array, is_slow: bool) -> jax.Array:
    if is_slow:
        return jnp.sort(field[:, :160], axis=1)[:, -1]
    return field[:, :160].max(axis=1)


def spectrum(field: jax.Array, is_slow: bool) -> jax.Array:
    if is_slow:
        return jnp.abs(jnp.fft.fft(field, axis=1))[:, :17].sum(axis=1)
    waves = np.exp(-2j * np.pi * np.outer(np.arange(1024), np.arange(17)) / 1024)
    return jnp.hypot(field @ waves.real, field @ waves.imag).sum(axis=1)


def exchange(field: jax.Array, is_slow: bool, mesh: Mesh) -> jax.Array:
    for axes in [(None, "x"), ("x", None)] * 6 * is_slow:
        moved = jax.lax.with_sharding_constraint(field, NamedSharding(mesh, PartitionSpec(*axes)))
        field = jax.lax.optimization_barrier(moved)
    return field


def damp(field: jax.Array, is_slow: bool) -> jax.Array:
    for _ in range(4 * is_slow):
        field = jnp.tan(jnp.arctan(field))
    return field / 2


def prepare(planted: str, times: int, variant: str, layout: str = "2") -> Trial:
    mesh, draw = Mesh(np.array(jax.devices()), ("x",)), np.random.default_rng(0)
    field = jax.device_put(draw.random((1024, 1024), "f"), NamedSharding(mesh, PartitionSpec("x")))
    weights = jax.device_put(
        draw.random((1024, 1024), "f") / 1024, NamedSharding(mesh, PartitionSpec())
    )
    slow = planted if variant == "slow" else ""

    @jax.jit
    def step(field: jax.Array, weights: jax.Array) -> list[jax.Array]:
        field = exchange(mix(field, weights), slow == "exchange", mesh)
        field = damp(field, slow == "damp")
        return [peaks(field, slow == "peaks"), spectrum(field, slow == "spectrum")]

    return Trial(run=lambda: step(field, weights))
