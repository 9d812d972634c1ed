"""Fields on one device's block, inside `shard_map` over the axes x and y."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import lax

from scalesweep.devices.fft import PencilFFT
from scalesweep.devices.halo import exchange_halo, reduce_halo
from scalesweep.kernels.particle_mesh.frames import GUARD, Frame
from scalesweep.kernels.particle_mesh.xla_particles import difference, padded

NAMES = ("x", "y")
_EXCHANGE_ORDER = (1, 0)
"""Pieces along x are contiguous, so the final concatenation is cheapest along it."""


def _is_split(axis: int) -> bool:
    return axis < 2 and lax.axis_size(NAMES[axis]) > 1


def frame_of(block: tuple[int, ...], halo: int) -> Frame:
    frame = Frame(block, tuple(halo + GUARD if _is_split(axis) else 0 for axis in range(3)))
    if math.prod(length + 1 for length in frame.shape) >= 2**31:
        raise ValueError("a shard with its halo must have under 2^31 cells: use more devices")
    return frame


def derivative(block: jax.Array, axis: int) -> jax.Array:
    if _is_split(axis):
        return difference(exchange_halo(block, 2, NAMES[axis], axis=axis), axis)
    return difference(padded(block, axis, (2, 2), "wrap"), axis)


reversible_derivative = jax.custom_jvp(derivative, nondiff_argnums=(1,))
"""For reverse mode, where JAX's own transpose would hold a padded copy for each term."""


@reversible_derivative.defjvp
def _minus_its_transpose(
    axis: int, given: tuple[jax.Array], tangents: tuple[jax.Array]
) -> tuple[jax.Array, jax.Array]:
    """A central difference equals minus its transpose, which reverse mode turns back again."""
    transposed = jax.linear_transpose(lambda block: derivative(block, axis), *given)
    return derivative(*given, axis), -transposed(*tangents)[0]


def extended(block: jax.Array, frame: Frame) -> jax.Array:
    """Over its frame, with the neighbours' cells."""
    for axis in filter(_is_split, _EXCHANGE_ORDER):
        block = exchange_halo(block, frame.margins[axis], NAMES[axis], axis=axis)
    return block


def folded(field: jax.Array, frame: Frame, dropped: int = 0) -> jax.Array:
    """The transpose of `extended`, which leaves out the outermost `dropped` cells."""
    for axis in filter(_is_split, _EXCHANGE_ORDER):
        kept = lax.slice_in_dim(field, dropped, field.shape[axis] - dropped, axis=axis)
        field = reduce_halo(kept, frame.margins[axis] - dropped, NAMES[axis], axis=axis)
    return field


def spectral(block: jax.Array) -> tuple[PencilFFT, jax.Array]:
    """The block's transform, and k² in radians per cell for each of its modes."""
    shape = [
        n * (lax.axis_size(NAMES[axis]) if axis < 2 else 1) for axis, n in enumerate(block.shape)
    ]
    fft = PencilFFT(shape, NAMES)
    x, y, z = (
        mode.astype(block.dtype) * (2 * math.pi / n)
        for mode, n in zip(fft.modes(), shape, strict=True)
    )
    return fft, x**2 + y**2 + z**2


def filtered(block: jax.Array, response: Callable[[jax.Array], jax.Array]) -> jax.Array:
    """Multiplies each mode by `response(k²)`, and drops the mean."""
    fft, squared = spectral(block)
    factor = jnp.where(squared > 0, response(jnp.where(squared > 0, squared, 1)), 0)
    return fft.inverse(fft.forward(block) * factor)


def potential(contrast: jax.Array) -> jax.Array:
    return filtered(contrast, jnp.reciprocal)


def reach(displacement: jax.Array) -> jax.Array:
    """The halo that each particle needs."""
    is_whole = not any(map(_is_split, range(2)))
    needed = jnp.zeros((1, 1, 1) if is_whole else displacement.shape[:3], displacement.dtype)
    for axis in filter(_is_split, range(2)):
        shift = lax.stop_gradient(displacement[..., axis])
        cell = lax.broadcasted_iota(shift.dtype, shift.shape, axis)
        past_ends = (-cell - jnp.floor(shift), cell + jnp.ceil(shift) - (shift.shape[axis] - 1))
        needed = jnp.maximum(needed, jnp.maximum(*past_ends))
    return needed
