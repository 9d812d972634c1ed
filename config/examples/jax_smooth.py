"""A sharded three-point mean. A `layout` parameter gets its devices; the result is waited for."""

import jax
import numpy as np

from scalesweep import Trial
from scalesweep.devices import exchange_halo, make_mesh


def prepare(size: int = 512, layout: str = "2x2", platform: str = "cpu") -> Trial:
    mesh = make_mesh(layout, platform)
    split = jax.P(*mesh.axis_names)
    field = np.random.default_rng(0).random((size, size), np.float32)
    sharded = jax.make_array_from_callback(
        field.shape, jax.NamedSharding(mesh, split), field.__getitem__
    )

    @jax.jit
    @jax.shard_map(mesh=mesh, in_specs=split, out_specs=split)
    def smooth(block: jax.Array) -> jax.Array:
        padded = exchange_halo(block, 1, "x")
        return (padded[:-2] + padded[1:-1] + padded[2:]) / 3

    return Trial(
        run=lambda: smooth(sharded),
        expected=lambda: (np.roll(field, 1, 0) + field + np.roll(field, -1, 0)) / 3,
    )
