"""Painting and reading on a frame in pure XLA: for GPUs, and as the plain version of the loops."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from scalesweep.kernels.particle_mesh.frames import GUARD, Frame

_CHUNK = {"cpu": 1 << 15, "gpu": 1 << 24}
"""Particles per scatter. On a CPU their indices and weights then stay in cache."""
_WINDOW = lax.ScatterDimensionNumbers((1, 2, 3), (), (0, 1, 2))


def difference(extended: jax.Array, axis: int) -> jax.Array:
    """The real-space form of i(8 sin k - sin 2k)/6. It uses up two cells at each end."""
    cells = extended.shape[axis] - 4
    at = [lax.slice_in_dim(extended, start, start + cells, axis=axis) for start in range(5)]
    return (8 * (at[3] - at[1]) - (at[4] - at[0])) / 12


def padded(array: jax.Array, axis: int, widths: tuple[int, int], mode: str) -> jax.Array:
    return jnp.pad(array, [widths if a == axis else (0, 0) for a in range(array.ndim)], mode)


@dataclass(frozen=True)
class XlaParticles:
    """Inside, an axis that wraps round has its first cell once more at its end."""

    frame: Frame
    platform: str

    def paint(self, displacement: jax.Array, weights: jax.Array) -> jax.Array:
        block, margins = self.frame.block, self.frame.margins
        most = max(1, _CHUNK[self.platform] // (block[1] * block[2]))
        planes = max(count for count in range(1, most + 1) if block[0] % count == 0)
        corner = jnp.arange(8)

        def add_planes(mesh: jax.Array, first: jax.Array) -> tuple[jax.Array, None]:
            cells, fractions = self._locate(
                lax.dynamic_slice_in_dim(displacement, first, planes), first
            )
            share = weights
            if weights.ndim:
                share = lax.dynamic_slice_in_dim(weights, first, planes).reshape(-1, 1)
            for axis, fraction in enumerate(fractions):
                column = fraction.reshape(-1, 1)
                share = share * jnp.where((corner >> (2 - axis)) & 1, column, 1 - column)
            # One update of a 2x2x2 window costs XLA half as much as eight updates of a cell.
            where, windows = jnp.stack(cells, axis=-1).reshape(-1, 3), share.reshape(-1, 2, 2, 2)
            return lax.scatter_add(mesh, where, windows, _WINDOW, mode="promise_in_bounds"), None

        shape = [
            n if margin else n + 1 for n, margin in zip(self.frame.shape, margins, strict=True)
        ]
        starts = jnp.arange(0, block[0], planes, dtype=jnp.int32)
        mesh, _ = lax.scan(jax.checkpoint(add_planes), jnp.zeros(shape, displacement.dtype), starts)
        for axis, length in enumerate(block):
            if not margins[axis]:
                inside, beyond = jnp.split(mesh, [length], axis)
                mesh = inside + padded(beyond, axis, (0, length - 1), "constant")
        return mesh

    def kick(
        self, potential: jax.Array, x: jax.Array, v: jax.Array, factors: jax.Array, halo: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        """v ← αv + βF, then x ← x + drift·v. Fixed shapes can make no use of `halo`."""
        alpha, beta, drift = factors
        force = sum(
            value * math.prod(shares)
            for value, shares, _ in self._corners(self._slopes(potential), x)
        )
        v = alpha * v + beta * force
        return x + drift * v, v

    def spread(self, displacement: jax.Array, vectors: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The transpose of reading a potential's slope, and the density that `paint` gives."""
        total = jnp.zeros(self.frame.shape, vectors.dtype)
        for axis in range(3):
            component = self._unguarded(self.paint(displacement, vectors[..., axis]))
            total -= difference(padded(component, axis, (2, 2), "wrap"), axis)
        return total, self.paint(displacement, jnp.ones((), vectors.dtype))

    def read_with_slopes(
        self, potential: jax.Array, field: jax.Array, displacement: jax.Array, vectors: jax.Array
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        """The force F and the field f at each particle, and the slope of vector·F + f."""
        field = self._unguarded(field)
        for axis, margin in enumerate(self.frame.margins):
            field = field if margin else padded(field, axis, (0, 1), "wrap")
        mesh = jnp.concatenate([self._slopes(potential), field[..., None]], axis=-1)
        values: Any = 0
        slopes: Any = 0
        for value, (x, y, z), signs in self._corners(mesh, displacement):
            values += value * (x * y * z)
            height = jnp.sum(value[..., :3] * vectors, axis=-1, keepdims=True) + value[..., 3:]
            slopes += height * jnp.concatenate(
                [signs[0] * y * z, signs[1] * x * z, signs[2] * x * y], -1
            )
        return values[..., :3], values[..., 3], slopes

    def _locate(self, displacement: jax.Array, first: Any) -> tuple[Any, Any]:
        """Each particle's lowest cell, and how far it is past that cell."""
        cells, fractions = [], []
        for axis, (length, margin) in enumerate(
            zip(self.frame.shape, self.frame.margins, strict=True)
        ):
            whole = jnp.floor(displacement[..., axis])
            fractions.append(displacement[..., axis] - whole)
            cell = whole.astype(jnp.int32) + lax.broadcasted_iota(jnp.int32, whole.shape, axis)
            cell = cell + first if axis == 0 else cell
            cells.append(jnp.clip(cell + margin, 0, length - 2) if margin else cell % length)
        return cells, fractions

    def _unguarded(self, field: jax.Array) -> jax.Array:
        for axis, margin in enumerate(self.frame.margins):
            if margin:
                inner = lax.slice_in_dim(field, GUARD, -GUARD, axis=axis)
                field = padded(inner, axis, (GUARD, GUARD), "constant")
        return field

    def _slopes(self, potential: jax.Array) -> jax.Array:
        for axis, margin in enumerate(self.frame.margins):
            potential = potential if margin else padded(potential, axis, (2, 3), "wrap")
        potential = lax.optimization_barrier(potential)
        inner = [
            tuple(slice(None) if other == axis else slice(2, -2) for other in range(3))
            for axis in range(3)
        ]
        slopes = jnp.stack([difference(potential[inner[axis]], axis) for axis in range(3)], axis=-1)
        guards = [(GUARD, GUARD) if margin else (0, 0) for margin in (*self.frame.margins, 0)]
        return jnp.pad(slopes, guards)

    def _corners(self, mesh: jax.Array, displacement: jax.Array) -> Iterator[tuple[Any, Any, Any]]:
        """For a particle's eight cells: the value, the share by each axis, and its slope."""
        _, rows, columns, components = mesh.shape
        (x, y, z), fractions = self._locate(displacement, 0)
        # The barrier keeps XLA from working these out again for each corner and component.
        index, fractions, flat = lax.optimization_barrier(
            ((x * rows + y) * columns + z, fractions, mesh.reshape(-1, components))
        )
        for corner in itertools.product((0, 1), repeat=3):
            shares = [
                (f if far else 1 - f)[..., None] for f, far in zip(fractions, corner, strict=True)
            ]
            at = flat.at[index + (corner[0] * rows + corner[1]) * columns + corner[2]]
            value = at.get(mode="promise_in_bounds", wrap_negative_indices=False)
            yield value, shares, [2 * far - 1 for far in corner]
