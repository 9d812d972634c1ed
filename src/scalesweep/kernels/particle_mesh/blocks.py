"""Painting, reading and gravity on one device's block, inside `shard_map` over the axes x and y."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from scalesweep.devices.fft import PencilFFT
from scalesweep.devices.halo import exchange_halo, reduce_halo

NAMES = ("x", "y")
_GUARD = 2
"""Cells beyond the halo that take the weight of escaped particles, and give them no force."""
_CHUNK = {"cpu": 1 << 15, "gpu": 1 << 24}
"""Particles per scatter. On a CPU their indices and weights then stay in cache."""
_WINDOW = lax.ScatterDimensionNumbers((1, 2, 3), (), (0, 1, 2))


def _is_split(axis: int) -> bool:
    return axis < 2 and lax.axis_size(NAMES[axis]) > 1


def _extended(block: jax.Array, axis: int, before: int, after: int) -> jax.Array:
    if _is_split(axis):
        return exchange_halo(block, (before, after), NAMES[axis], axis=axis)
    return jnp.pad(
        block, [(before, after) if a == axis else (0, 0) for a in range(block.ndim)], "wrap"
    )


def _difference(extended: jax.Array, axis: int) -> jax.Array:
    """The real-space form of i(8 sin k - sin 2k)/6. It uses up two cells at each end."""
    cells = extended.shape[axis] - 4
    at = [lax.slice_in_dim(extended, start, start + cells, axis=axis) for start in range(5)]
    return (8 * (at[3] - at[1]) - (at[4] - at[0])) / 12


def derivative(block: jax.Array, axis: int) -> jax.Array:
    return _difference(_extended(block, axis, 2, 2), axis)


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


def _locate(
    displacement: jax.Array, first: Any, shape: tuple[int, ...], halo: int
) -> tuple[Any, Any]:
    """Each particle's lowest cell in the padded mesh, and how far it is past that cell."""
    cells, fractions = [], []
    for axis, length in enumerate(shape):
        whole = jnp.floor(displacement[..., axis])
        fractions.append(displacement[..., axis] - whole)
        cell = whole.astype(jnp.int32) + lax.broadcasted_iota(jnp.int32, whole.shape, axis)
        cell = cell + first if axis == 0 else cell
        guarded = jnp.clip(cell + halo + _GUARD, 0, length + 2 * halo + _GUARD)
        cells.append(guarded if _is_split(axis) else cell % length)
    return cells, fractions


def paint(displacement: jax.Array, weights: jax.Array, halo: int, platform: str) -> jax.Array:
    shape = displacement.shape[:3]
    most = max(1, _CHUNK[platform] // (shape[1] * shape[2]))
    planes = max(count for count in range(1, most + 1) if shape[0] % count == 0)
    corner = jnp.arange(8)

    def add_planes(mesh: jax.Array, first: jax.Array) -> tuple[jax.Array, None]:
        cells, fractions = _locate(
            lax.dynamic_slice_in_dim(displacement, first, planes), first, shape, halo
        )
        share = (
            lax.dynamic_slice_in_dim(weights, first, planes).reshape(-1, 1)
            if weights.ndim
            else weights
        )
        for axis, fraction in enumerate(fractions):
            column = fraction.reshape(-1, 1)
            share = share * jnp.where((corner >> (2 - axis)) & 1, column, 1 - column)
        # One update of a 2x2x2 window costs XLA half as much as eight updates of a cell.
        where = jnp.stack(cells, axis=-1).reshape(-1, 3)
        return lax.scatter_add(
            mesh, where, share.reshape(-1, 2, 2, 2), _WINDOW, mode="promise_in_bounds"
        ), None

    padded = [n + (2 * (halo + _GUARD) if _is_split(axis) else 1) for axis, n in enumerate(shape)]
    empty = lax.pcast(jnp.zeros(padded, displacement.dtype), NAMES, to="varying")
    mesh, _ = lax.scan(
        jax.checkpoint(add_planes), empty, jnp.arange(0, shape[0], planes, dtype=jnp.int32)
    )
    for axis, length in enumerate(shape):
        if _is_split(axis):
            mesh = reduce_halo(
                lax.slice_in_dim(mesh, _GUARD, -_GUARD, axis=axis), halo, NAMES[axis], axis=axis
            )
        else:
            wrapped = [(0, length - 1) if other == axis else (0, 0) for other in range(3)]
            mesh = lax.slice_in_dim(mesh, 0, length, axis=axis) + jnp.pad(
                lax.slice_in_dim(mesh, length, None, axis=axis), wrapped
            )
    return mesh


def _mesh_force(density: jax.Array, halo: int) -> jax.Array:
    """On the padded mesh. One field is exchanged, two cells wider, in place of its three slopes."""
    extended = potential(density - 1)
    for axis in range(3):
        extended = _extended(extended, axis, *((halo + 2, halo + 2) if _is_split(axis) else (2, 3)))
    extended = lax.optimization_barrier(extended)
    inner = [
        tuple(slice(None) if other == axis else slice(2, -2) for other in range(3))
        for axis in range(3)
    ]
    slopes = jnp.stack([_difference(extended[inner[axis]], axis) for axis in range(3)], axis=-1)
    return jnp.pad(slopes, [(_GUARD, _GUARD) if _is_split(axis) else (0, 0) for axis in range(4)])


def force(displacement: jax.Array, halo: int, platform: str) -> jax.Array:
    on_mesh = _mesh_force(
        paint(displacement, jnp.ones((), displacement.dtype), halo, platform), halo
    )
    _, rows, columns, _ = on_mesh.shape
    if on_mesh.size // 3 >= 2**31:
        raise ValueError("a shard with its halo must have under 2^31 cells: use more devices")
    (x, y, z), fractions = _locate(displacement, 0, displacement.shape[:3], halo)
    # The barrier keeps XLA from working these out again for each corner and component.
    index, fractions, flat = lax.optimization_barrier(
        ((x * rows + y) * columns + z, fractions, on_mesh.reshape(-1, 3))
    )
    total = 0
    for corner in itertools.product((0, 1), repeat=3):
        share: Any = math.prod(
            f if far else 1 - f for f, far in zip(fractions, corner, strict=True)
        )
        at = flat.at[index + (corner[0] * rows + corner[1]) * columns + corner[2]]
        total += at.get(mode="promise_in_bounds", wrap_negative_indices=False) * share[..., None]
    return jnp.asarray(total)


def reach(displacement: jax.Array) -> jax.Array:
    """The halo that each particle needs."""
    needed = jnp.zeros_like(displacement[..., 0])
    for axis in filter(_is_split, range(2)):
        shift = lax.stop_gradient(displacement[..., axis])
        cell = lax.broadcasted_iota(shift.dtype, shift.shape, axis)
        past_ends = (-cell - jnp.floor(shift), cell + jnp.ceil(shift) - (shift.shape[axis] - 1))
        needed = jnp.maximum(needed, jnp.maximum(*past_ends))
    return needed
