"""Painting and the force on one device's block, each with its adjoint written out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp

from scalesweep.kernels.particle_mesh import blocks
from scalesweep.kernels.particle_mesh.derivatives import with_adjoint
from scalesweep.kernels.particle_mesh.frames import GUARD
from scalesweep.kernels.particle_mesh.xla_particles import XlaParticles

if TYPE_CHECKING:
    from scalesweep.kernels.particle_mesh.numba_particles import NumbaParticles


@dataclass(frozen=True)
class Gravity:
    """A name that starts with `by_` holds the derivative of the loss by that quantity."""

    particles: "XlaParticles | NumbaParticles"

    def paint(self, x: jax.Array, weights: jax.Array) -> jax.Array:
        return blocks.folded(self.particles.paint(x, weights), self.particles.frame, GUARD)

    def kick(
        self, x: jax.Array, v: jax.Array, factors: jax.Array, halo: Any = jnp.inf
    ) -> tuple[jax.Array, jax.Array]:
        """With the factors (α, β, drift): v ← αv + βF, then x ← x + drift·v.

        If no particle needs more than this `halo`, the force beyond it need not be worked out.
        """
        potential = self._potential(self.paint(x, jnp.ones((), x.dtype)) - 1)
        x, v = self.particles.kick(potential, x, v, factors, jnp.asarray(halo, x.dtype))
        return x, v

    def force(self, x: jax.Array) -> jax.Array:
        return self.kick(x, jnp.zeros_like(x), jnp.array([0, 1, 0], x.dtype))[1]

    def paint_adjoint(
        self, x: jax.Array, weights: jax.Array, by_density: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        """The derivatives by the displacement and by the weights."""
        field = blocks.extended(by_density, self.particles.frame)
        _, by_weight, slopes = self.particles.read_with_slopes(field, field, x, jnp.zeros_like(x))
        return slopes * weights[..., None], by_weight if weights.ndim else by_weight.sum()

    def force_adjoint(self, x: jax.Array, by_force: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The force itself, and the derivative by the displacement.

        A particle's place counts twice: where it reads the force, and where it adds to the density.
        Poisson's equation is its own transpose.
        """
        frame = self.particles.frame
        by_potential, density = self.particles.spread(x, by_force)
        potential = self._potential(blocks.folded(density, frame, GUARD) - 1)
        by_density = self._potential(blocks.folded(by_potential, frame))
        force, _, by_x = self.particles.read_with_slopes(potential, by_density, x, by_force)
        return force, by_x

    def _potential(self, source: jax.Array) -> jax.Array:
        """One field is exchanged, two cells wider, in place of its three slopes."""
        return blocks.extended(blocks.potential(source), self.particles.frame)


def paint(gravity: Gravity, x: jax.Array, weights: jax.Array) -> jax.Array:
    def adjoint(given: Any, _: jax.Array, by_density: jax.Array) -> tuple[jax.Array, ...]:
        return gravity.paint_adjoint(given[0], given[1], by_density)

    return with_adjoint(gravity.paint, adjoint, x, weights)


def force(gravity: Gravity, x: jax.Array) -> jax.Array:
    def adjoint(given: Any, _: jax.Array, by_force: jax.Array) -> tuple[jax.Array, ...]:
        return gravity.force_adjoint(given[0], by_force)[1:]

    return with_adjoint(gravity.force, adjoint, x)
