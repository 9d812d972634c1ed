"""The simulation in JAX. Fields and particles stay sharded from the noise to the snapshots."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from equinox.internal import while_loop
from jax import lax
from jax.sharding import Mesh, PartitionSpec

from scalesweep.devices.layouts import Layout
from scalesweep.devices.mesh import from_blocks, make_mesh, require_dtype, split_over
from scalesweep.kernels.particle_mesh import blocks, noise
from scalesweep.kernels.particle_mesh.cosmology import Cosmology
from scalesweep.kernels.particle_mesh.setup import (
    CHECKPOINTS,
    Result,
    Setup,
    bullfrog_factors,
    lpt_factors,
    momentum_factor,
    split_layout,
)

SPLIT, WHOLE = PartitionSpec(*blocks.NAMES), PartitionSpec()


class ShardedSimulation:
    """`run` is a pure function: jit it, and differentiate it in reverse mode."""

    def __init__(
        self, setup: Setup, layout: Layout | Mesh = "1x1", halo: int = 0, platform: str = "cpu"
    ) -> None:
        self.setup, self.halo, self.real = setup, halo, require_dtype(setup.dtype).type
        self.mesh = (
            layout
            if isinstance(layout, Mesh)
            else make_mesh(split_layout(setup.mesh, layout), platform)
        )
        split_layout(setup.mesh, self.mesh.devices.shape)
        self._platform = "cpu" if self.mesh.devices.flat[0].platform == "cpu" else "gpu"

    def put(self, array: Any) -> jax.Array:
        """Shards a host array whose leading axes are the mesh's."""
        return from_blocks(
            array.shape, split_over(self.mesh), lambda at: np.asarray(array[at], self.real)
        )

    def on_blocks(
        self, function: Callable[..., Any], *given: PartitionSpec, out: Any = SPLIT
    ) -> Any:
        return jax.shard_map(function, mesh=self.mesh, in_specs=given, out_specs=out)

    def force(self, displacement: jax.Array) -> jax.Array:
        return self.on_blocks(
            partial(blocks.force, halo=self.halo, platform=self._platform), SPLIT
        )(displacement)

    def paint(self, displacement: jax.Array, weights: Any = 1.0) -> jax.Array:
        """`weights` is one number, or one per particle."""
        weights = jnp.asarray(weights, self.real)
        paint = partial(blocks.paint, halo=self.halo, platform=self._platform)
        return self.on_blocks(paint, SPLIT, SPLIT if weights.ndim else WHOLE)(displacement, weights)

    def linear_field(self, cosmology: Cosmology) -> jax.Array:
        table, offset, scale = self.setup.amplitudes(cosmology)
        (nx, ny, nz), (px, py) = self.setup.mesh, self.mesh.devices.shape

        def of_block(table: jax.Array) -> jax.Array:
            x, y, z = jnp.indices((nx // px, ny // py, nz), jnp.uint32)
            x += jnp.uint32(lax.axis_index("x") * (nx // px))
            y += jnp.uint32(lax.axis_index("y") * (ny // py))
            words = noise.threefry(*self.setup.key, x, y * nz + z, jnp.uint32)

            def amplitude(squared: jax.Array) -> jax.Array:
                place = (jnp.log(squared) - offset) * scale
                below = jnp.clip(place.astype(jnp.int32), 0, len(table) - 2)
                return table[below] + (table[below + 1] - table[below]) * (place - below)

            return blocks.filtered(noise.gaussian(*words, self.real, jnp), amplitude)

        return self.on_blocks(of_block, WHOLE)(jnp.asarray(table, self.real))

    def lpt(self, field: jax.Array, cosmology: Cosmology) -> tuple[jax.Array, jax.Array]:
        """The displacement at `a_start`, and dx/dD."""

        def mesh_force(contrast: jax.Array) -> list[jax.Array]:
            potential = blocks.potential(contrast)
            return lax.optimization_barrier(
                [blocks.derivative(potential, axis) for axis in range(3)]
            )

        def of_block(field: jax.Array, factors: jax.Array) -> tuple[jax.Array, jax.Array]:
            first = mesh_force(field)
            linear = jnp.stack(first, axis=-1)
            if self.setup.lpt_order == 1:
                return factors[0] * linear, factors[2] * linear
            pairs = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
            xx, yy, zz, xy, xz, yz = (blocks.derivative(first[i], j) for i, j in pairs)
            second = jnp.stack(
                mesh_force(xx * yy + xx * zz + yy * zz - xy**2 - xz**2 - yz**2), axis=-1
            )
            return factors[0] * linear + factors[1] * second, factors[2] * linear + factors[
                3
            ] * second

        factors = jnp.asarray(lpt_factors(self.setup, cosmology), self.real)
        return tuple(self.on_blocks(of_block, SPLIT, WHOLE, out=(SPLIT, SPLIT))(field, factors))

    def estimated_halo(self, initial_field: Any = None) -> jax.Array:
        """What the particles would need if they kept their first velocity to the end."""
        cosmology = self.setup.cosmology
        field = self.linear_field(cosmology) if initial_field is None else initial_field
        growth = float(
            cosmology.growth(self.setup.snapshots[-1]).first / cosmology.growth(1.0).first
        )

        def of_block(field: jax.Array) -> jax.Array:
            potential = growth * blocks.potential(field)
            return blocks.reach(
                jnp.stack([blocks.derivative(potential, axis) for axis in range(2)], -1)
            )

        return jnp.max(self.on_blocks(of_block, SPLIT)(field))

    def run(
        self,
        initial_field: Any = None,
        weights: Any = 1.0,
        *,
        omega_c: Any = None,
        sigma8: Any = None,
    ) -> Result:
        """Check `escaped` in the result: with too small a halo, the rest of it is wrong."""
        setup, given = self.setup, {"omega_c": omega_c, "sigma8": sigma8}
        cosmology = replace(setup.cosmology, **{k: v for k, v in given.items() if v is not None})
        field = self.linear_field(cosmology) if initial_field is None else initial_field
        start, velocity = self.lpt(field, cosmology)
        counts = setup.step_counts()
        if setup.integrator == "bullfrog":
            advance = partial(
                self._bullfrog, jnp.asarray(bullfrog_factors(setup, cosmology), self.real)
            )
            spans: Any = (np.cumsum(counts, dtype=np.int32) - counts, counts)
        else:
            from scalesweep.kernels.particle_mesh import ode

            velocity *= jnp.asarray(momentum_factor(cosmology, setup.a_start), self.real)
            advance = partial(ode.advance, setup, cosmology, self.force, self._watch)
            spans = (setup.edges[:-1].astype(self.real), setup.edges[1:].astype(self.real), counts)

        def to_snapshot(state: Any, span: Any) -> tuple[Any, Any]:
            (x, v, watched), accepted, rejected = advance(state, span)
            watched = jax.tree.map(
                lambda so_far, now: jnp.abs(so_far) + now, watched, self._watch(x)
            )
            return (x, v, watched), (self.paint(x, weights), accepted, rejected)

        nothing = jax.tree.map(jnp.zeros_like, self._watch(start))
        (final, _, watched), (density, accepted, rejected) = lax.scan(
            to_snapshot, (start, velocity, nothing), spans
        )
        result = Result(field, start, final, density, accepted.sum(), rejected.sum())
        if watched is None:
            return result
        beyond, too_small = watched
        needed = jnp.max(jnp.where(too_small != 0, jnp.arange(len(too_small)) + 1, 0))
        return result._replace(escaped=jnp.count_nonzero(beyond), halo_needed=needed)

    def _watch(self, displacement: jax.Array) -> tuple[jax.Array, jax.Array] | None:
        """Ones for the particles beyond the halo, and for the widths that would be too small."""
        if self.mesh.size == 1:
            return None
        needed = lax.stop_gradient(self.on_blocks(blocks.reach, SPLIT)(displacement))
        too_small = jnp.arange(4 * max(self.setup.mesh)) < jnp.max(needed)
        return (needed > self.halo).astype(self.real), too_small.astype(self.real)

    def _bullfrog(self, factors: jax.Array, state: Any, span: Any) -> tuple[Any, Any, Any]:
        first, count = span

        def step(carried: Any) -> Any:
            index, (x, v, watched) = carried
            half, alpha, beta = factors[index]
            x = x + half * v
            v = alpha * v + beta * self.force(x)
            return index + 1, (x + half * v, v, jax.tree.map(jnp.add, watched, self._watch(x)))

        if len(factors):
            _, state = while_loop(
                lambda carried: carried[0] < first + count,
                step,
                (first, state),
                max_steps=len(factors),
                kind="checkpointed",
                checkpoints=CHECKPOINTS,
            )
        return state, count, jnp.zeros_like(count)
