"""Finding the cells of a row of particles, for the Numba loops."""

from typing import Any

import numpy as np
from numba import njit, uint64

from scalesweep.devices.simd import (
    clipped,
    floor,
    inlined,
    lanes,
    load,
    prefetch,
    store,
    store_indices,
)

loop = njit(nogil=True, error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True)
_LENGTH, _INVERSE, _IS_X, _IS_Y, _HOME, _LOWEST, _HIGHEST = range(7)


def row_constants(block: tuple[int, ...], margins: tuple[int, ...], dtype: Any) -> np.ndarray:
    """For each of a row's 3·nz values, and for a vector's length of further ones."""
    places = np.arange(3 * block[2] + 16)
    axis, margin = places % 3, np.array(margins)[places % 3]
    length = np.array(block)[axis] + 2 * margin
    constants = np.empty((7, len(places)), dtype)
    constants[_LENGTH], constants[_INVERSE] = length, 1 / length
    constants[_IS_X], constants[_IS_Y] = axis == 0, axis == 1
    constants[_HOME] = margin + (axis == 2) * (places // 3)
    constants[_LOWEST] = np.where(margin, 0, -np.inf)
    constants[_HIGHEST] = np.where(margin, length - 2, np.inf)
    return constants


@loop
def row_buffers(constants: Any) -> Any:
    """With two cells for each value, and the fraction past the first."""
    width = constants.shape[1]
    near, far = np.empty(width, np.uint32), np.empty(width, np.uint32)
    return constants, near, far, np.empty(width, constants.dtype)


@inlined
def locate_row(displacement: Any, x: int, y: int, buffers: Any) -> None:
    """All three components in one vector loop, wrapped round the box by arithmetic."""
    constants, near, far, fractions = buffers
    width, count = len(fractions), 3 * displacement.shape[2]
    start, whole_vectors = (x * displacement.shape[1] + y) * count, count - count % lanes(fractions)
    for place in range(whole_vectors, count):  # A vector load here could run off the array.
        fractions[place] = displacement.flat[start + place]
    for at in range(0, count, lanes(fractions)):
        shift = load(displacement, start + at) if at < whole_vectors else load(fractions, at)
        length, inverse = (
            load(constants, at + _LENGTH * width),
            load(constants, at + _INVERSE * width),
        )
        whole = floor(shift)
        store(fractions, at, shift - whole)
        cell = (
            whole
            + load(constants, at + _HOME * width)
            + x * load(constants, at + _IS_X * width)
            + y * load(constants, at + _IS_Y * width)
        )
        cell = clipped(
            cell, load(constants, at + _LOWEST * width), load(constants, at + _HIGHEST * width)
        )
        cell = cell - length * floor((cell + 0.5) * inverse)
        store_indices(near, at, cell, length)
        store_indices(far, at, cell + 1.0, length)


@inlined
def _along(buffers: Any, place: int, stride: int) -> Any:
    """The two cells' offsets along one axis, and the fraction."""
    at = uint64(place)
    return buffers[1][at] * uint64(stride), buffers[2][at] * uint64(stride), buffers[3][at]


@inlined
def cells_of(buffers: Any, z: int, plane: int, line: int, cell: int) -> Any:
    """Of a located row's particle, along x, y and z, which have the given strides."""
    at = 3 * z
    return _along(buffers, at, plane), _along(buffers, at + 1, line), _along(buffers, at + 2, cell)


@inlined
def fetch_next_plane(mesh: Any, cells: Any, plane: int) -> None:
    """The next plane's particles move much as these do, in an order that no processor foresees."""
    (_, far_x, _), (_, far_y, _), (near_z, _, _) = cells
    prefetch(mesh, far_x + far_y + near_z + uint64(plane))


@inlined
def may_reach(home: int, reach: Any, first: int, stop: int, planes: int) -> bool:
    """Whether particles of that plane, which move no further, may touch one of the given planes."""
    gap = min((first - home) % planes, (home - stop + 1) % planes)
    return first <= home < stop or not gap > reach + 1


@inlined
def stays_within(home: int, reach: Any, first: int, stop: int, planes: int) -> bool:
    """Whether particles of that plane, which move no further, touch only the given planes."""
    return bool(stop - first == planes or first + reach + 1 < home < stop - reach - 2)


@inlined
def is_within(place: Any, bounds: Any) -> bool:
    return bool(place - bounds[0] < bounds[1] - bounds[0])  # Unsigned, so this tests both ends.
