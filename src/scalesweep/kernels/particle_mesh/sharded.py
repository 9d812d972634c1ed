"""The simulation in JAX. Fields and particles stay sharded from the noise to the snapshots."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, PartitionSpec

from scalesweep.devices.layouts import Layout
from scalesweep.devices.mesh import from_blocks, make_mesh, require_dtype, split_over
from scalesweep.devices.threads import threads_per_device
from scalesweep.kernels.particle_mesh import blocks, bullfrog, gravity, noise
from scalesweep.kernels.particle_mesh.cosmology import Cosmology
from scalesweep.kernels.particle_mesh.gravity import Gravity
from scalesweep.kernels.particle_mesh.setup import (
    Result,
    Setup,
    bullfrog_factors,
    lpt_factors,
    momentum_factor,
    split_layout,
)
from scalesweep.kernels.particle_mesh.xla_particles import XlaParticles

SPLIT, WHOLE = PartitionSpec(*blocks.NAMES), PartitionSpec()


class ShardedSimulation:
    """`run` is a pure function: jit it, batch it and differentiate it."""

    def __init__(
        self,
        setup: Setup,
        layout: Layout | Mesh = "1x1",
        halo: int = 0,
        platform: str = "cpu",
        *,
        pure_xla: bool = False,
    ) -> None:
        """On a CPU, Numba's loops paint and read the particles, unless `pure_xla` is set."""
        self.setup, self.halo, self.real = setup, halo, require_dtype(setup.dtype).type
        self.mesh = (
            layout
            if isinstance(layout, Mesh)
            else make_mesh(split_layout(setup.mesh, layout), platform)
        )
        split_layout(setup.mesh, self.mesh.devices.shape)
        self._platform = "cpu" if self.mesh.devices.flat[0].platform == "cpu" else "gpu"
        self.pure_xla = pure_xla or self._platform == "gpu"

    def put(self, array: Any) -> jax.Array:
        """Shards a host array whose leading axes are the mesh's."""
        return from_blocks(
            array.shape, split_over(self.mesh), lambda at: np.asarray(array[at], self.real)
        )

    def on_blocks(
        self, function: Callable[..., Any], *given: PartitionSpec, out: Any = SPLIT
    ) -> Any:
        return jax.shard_map(
            function, mesh=self.mesh, in_specs=given, out_specs=out, check_vma=False
        )

    def force(self, displacement: jax.Array) -> jax.Array:
        return self.on_blocks(lambda x: self._gravity(x).force(x), SPLIT)(displacement)

    def paint(self, displacement: jax.Array, weights: Any = 1.0) -> jax.Array:
        """`weights` is one number, or one per particle."""
        weights = self._weights(weights, displacement)
        paint = self.on_blocks(lambda x, w: self._gravity(x).paint(x, w), SPLIT, _spec(weights))
        return paint(displacement, weights)

    def _weights(self, given: Any, displacement: jax.Array) -> jax.Array:
        """The loops read them unchecked."""
        # The copy, which is free under `jit`, converts a NumPy tangent. `shard_map` refuses one.
        weights, particles = jnp.array(given, displacement.dtype), displacement.shape[:3]
        if weights.shape not in ((), particles):
            raise TypeError(f"the weights have shape {weights.shape}, for particles of {particles}")
        return weights

    def _gravity(self, block: jax.Array) -> Gravity:
        if block.shape[3:] != (3,) or block.dtype.kind != "f":
            raise TypeError("a displacement must be an array of reals, with shape (nx, ny, nz, 3)")
        frame = blocks.frame_of(block.shape[:3], self.halo)
        if self.pure_xla:
            return Gravity(XlaParticles(frame, self._platform))
        from scalesweep.kernels.particle_mesh.numba_particles import NumbaParticles

        return Gravity(NumbaParticles(frame, threads_per_device(len(self.mesh.local_devices))))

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
        return self._lpt(field, cosmology, blocks.derivative)

    def _lpt(
        self, field: jax.Array, cosmology: Cosmology, derivative: Any
    ) -> tuple[jax.Array, jax.Array]:
        def mesh_force(contrast: jax.Array) -> list[jax.Array]:
            potential = blocks.potential(contrast)
            return lax.optimization_barrier([derivative(potential, axis) for axis in range(3)])

        def of_block(field: jax.Array, factors: jax.Array) -> tuple[jax.Array, jax.Array]:
            first = mesh_force(field)
            linear = jnp.stack(first, axis=-1)
            x, v = factors[0] * linear, factors[2] * linear
            if self.setup.lpt_order == 1:
                return x, v
            pairs = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
            xx, yy, zz, xy, xz, yz = (derivative(first[i], j) for i, j in pairs)
            source = xx * yy + xx * zz + yy * zz - xy**2 - xz**2 - yz**2
            second = jnp.stack(mesh_force(source), axis=-1)
            return x + factors[1] * second, v + factors[3] * second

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
        # The field is copied for the same reason as the weights.
        start, velocity = self._lpt(jnp.array(field), cosmology, blocks.reversible_derivative)
        weights = self._weights(weights, start)
        advance = self._by_bullfrog if setup.integrator == "bullfrog" else self._by_diffrax
        return advance(Result(field, start, None, None, 0, 0), velocity, weights, cosmology)

    def _by_bullfrog(
        self, begun: Result, velocity: jax.Array, weights: jax.Array, cosmology: Cosmology
    ) -> Result:
        def of_block(x: jax.Array, *others: jax.Array) -> tuple[jax.Array, ...]:
            return bullfrog.evolve(self.setup, self._gravity(x), x, *others)

        factors = jnp.asarray(bullfrog_factors(self.setup, cosmology), self.real)
        given, out = (
            (SPLIT, SPLIT, WHOLE, _spec(weights)),
            (SPLIT, PartitionSpec(None, *SPLIT), SPLIT),
        )
        evolve = self.on_blocks(of_block, *given, out=out)
        final, density, needed = evolve(begun.lpt_displacement, velocity, factors, weights)
        return begun._replace(
            displacement=final,
            density=density,
            accepted_steps=jnp.int32(len(factors)),
            rejected_steps=jnp.int32(0),
            escaped=jnp.count_nonzero(needed > self.halo),
            halo_needed=jnp.minimum(jnp.max(needed), 4 * max(self.setup.mesh)).astype(int),
        )

    def _by_diffrax(
        self, begun: Result, velocity: jax.Array, weights: jax.Array, cosmology: Cosmology
    ) -> Result:
        from scalesweep.kernels.particle_mesh import ode

        setup, start = self.setup, begun.lpt_displacement
        force = self.on_blocks(lambda x: gravity.force(self._gravity(x), x), SPLIT)
        paint = self.on_blocks(
            lambda x, w: gravity.paint(self._gravity(x), x, w), SPLIT, _spec(weights)
        )

        def to_snapshot(state: Any, span: Any) -> tuple[Any, Any]:
            (x, p, watched), *steps = ode.advance(setup, cosmology, force, self._watch, state, span)
            watched = jax.tree.map(
                lambda so_far, now: jnp.abs(so_far) + now, watched, self._watch(x)
            )
            return (x, p, watched), (paint(x, weights), *steps)

        momentum = velocity * jnp.asarray(momentum_factor(cosmology, setup.a_start), self.real)
        nothing = jax.tree.map(jnp.zeros_like, self._watch(start))
        edges = setup.edges.astype(self.real)
        (final, _, watched), (density, accepted, rejected) = lax.scan(
            to_snapshot, (start, momentum, nothing), (edges[:-1], edges[1:], setup.step_counts())
        )
        result = Result(begun.initial_field, start, final, density, accepted.sum(), rejected.sum())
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


def _spec(weights: jax.Array) -> PartitionSpec:
    return SPLIT if weights.ndim else WHOLE
