"""Numba loops over a range of x planes. Each thread writes only its own planes.

An argument called `mesh` may be longer along y and z than the box.
"""

from typing import Any

import numpy as np
from numba import njit, uint64

from scalesweep.devices.simd import floor, lane, lanes, load, load4, store, store_indices
from scalesweep.kernels.particle_mesh import noise

_loop = njit(nogil=True, error_model="numpy", fastmath={"contract"})
_inlined = njit(forceinline=True, error_model="numpy", fastmath={"contract"}, _nrt=False)
_threefry = njit(inline="always")(noise.threefry)


@_loop
def random_words(first: int, stop: int, key0: Any, key1: Any, left: Any, right: Any) -> None:
    for x in range(first, stop):
        for place in range(left.shape[1]):
            left[x - first, place], right[x - first, place] = _threefry(
                key0, key1, np.uint32(x), np.uint32(place), np.uint32
            )


@_loop
def _row_buffers(displacement: Any) -> Any:
    """For each of a row's 3·nz values: constants, two cells, and the fraction past the first.

    The constants are the mesh's length and its inverse, and the parts of the home cell: which
    values are an x, which are a y, and z itself.
    """
    nx, ny, nz, _ = displacement.shape
    width = 3 * nz + lanes(displacement)
    constants = np.ones((5, width), displacement.dtype)
    for at in range(3 * nz):
        axis, length = at % 3, (nx, ny, nz)[at % 3]
        constants[0, at], constants[1, at] = length, 1 / length
        constants[2, at], constants[3, at], constants[4, at] = (
            axis == 0,
            axis == 1,
            (axis == 2) * (at // 3),
        )
    return (
        constants,
        np.zeros(width, np.uint32),
        np.zeros(width, np.uint32),
        np.zeros(width, displacement.dtype),
    )


@_inlined
def _locate_row(row: Any, x: int, y: int, buffers: Any) -> None:
    """All three components in one vector loop, wrapped round the box by arithmetic."""
    constants, near, far, fractions = buffers
    width = len(fractions)
    whole_vectors = len(row) - len(row) % lanes(row)
    for place in range(whole_vectors, len(row)):  # A vector load here could run off the array.
        fractions[place] = row[place]
    for at in range(0, len(row), lanes(row)):
        shift = load(row, at) if at < whole_vectors else load(fractions, at)
        length, inverse = load(constants, at), load(constants, at + width)
        whole = floor(shift)
        store(fractions, at, shift - whole)
        cell = (
            whole
            + load(constants, at + 4 * width)
            + x * load(constants, at + 2 * width)
            + y * load(constants, at + 3 * width)
        )
        cell = cell - length * floor((cell + 0.5) * inverse)
        store_indices(near, at, cell, length)
        store_indices(far, at, cell + 1.0, length)


@_inlined
def _along(buffers: Any, place: int, stride: int) -> Any:
    """The two cells' offsets along one axis, and the fraction."""
    at = uint64(place)
    return buffers[1][at] * uint64(stride), buffers[2][at] * uint64(stride), buffers[3][at]


@_loop
def plane_reach(first: int, stop: int, displacement: Any, reach: Any) -> None:
    """The largest |shift along x| in each plane, from which `paint` knows whose planes to skip."""
    for x in range(first, stop):
        bits = displacement[x].reshape(-1).view(reach.dtype)
        largest, magnitude = reach.dtype.type(0), reach.dtype.type(np.iinfo(reach.dtype).max)
        for at in range(
            len(bits) // 3
        ):  # Magnitudes order as their bits do, and integers vectorise.
            largest = max(largest, reach.dtype.type(bits[3 * at] & magnitude))
        reach[x] = largest


@_inlined
def _add_square(density: Any, plane: Any, y: Any, z: Any, weight: Any) -> None:
    far, fz = weight * y[2], z[2]
    near = weight - far
    density[plane + y[0] + z[0]] += near - near * fz
    density[plane + y[0] + z[1]] += near * fz
    density[plane + y[1] + z[0]] += far - far * fz
    density[plane + y[1] + z[1]] += far * fz


@_loop
def paint(first: int, stop: int, displacement: Any, reach: Any, weights: Any, mesh: Any) -> None:
    """A cell's sum runs in particle order whatever the threads, so the result never varies."""
    nx, ny, nz, _ = displacement.shape
    flat, density = displacement.reshape(nx, ny, 3 * nz), mesh.reshape(-1)
    buffers = _row_buffers(displacement)
    plane, line = mesh[0].size, mesh.shape[2]
    low, high = uint64(first * plane), uint64(stop * plane)
    density[low:high] = 0
    for x in range(nx):
        if not first <= x < stop and min((first - x) % nx, (x - stop + 1) % nx) > reach[x] + 1:
            continue
        for y in range(ny):
            _locate_row(flat[x, y], x, y, buffers)
            for z in range(nz):
                near, far, fx = _along(buffers, 3 * z, plane)
                ys, zs = _along(buffers, 3 * z + 1, line), _along(buffers, 3 * z + 2, 1)
                weight = weights[x, y, z] if weights.size else mesh.dtype.type(1)
                if near - low < high - low:  # Unsigned, so this tests both ends.
                    _add_square(density, near, ys, zs, weight - weight * fx)
                if far - low < high - low:
                    _add_square(density, far, ys, zs, weight * fx)


@_loop
def inverse_laplacian(first: int, stop: int, spectrum: Any, kx2: Any, ky2: Any, kz2: Any) -> None:
    """On the real view of a spectrum, so `kz2` has each value twice."""
    for x in range(first, stop):
        for y in range(len(ky2)):
            row, across = spectrum[x, y], kx2[x] + ky2[y]
            for z in range(len(kz2)):
                row[z] /= across + kz2[z]


@_inlined
def _slope(far_behind: Any, behind: Any, ahead: Any, far_ahead: Any, real: Any) -> Any:
    return real(8 / 12) * (ahead - behind) - real(1 / 12) * (far_ahead - far_behind)


@_loop
def gradient(first: int, stop: int, potential: Any, mesh: Any) -> None:
    """`mesh` has four components, the last unused, so that a cell's force is one vector load."""
    nx, ny, nz = potential.shape
    real, row = potential.dtype.type, np.empty(nz + 4, potential.dtype)
    for x in range(first, stop):
        for y in range(ny):
            a, b, c, d = (
                potential[(x - 2) % nx, y],
                potential[x - 1, y],
                potential[(x + 1) % nx, y],
                potential[(x + 2) % nx, y],
            )
            e, f, g, h = (
                potential[x, (y - 2) % ny],
                potential[x, y - 1],
                potential[x, (y + 1) % ny],
                potential[x, (y + 2) % ny],
            )
            here, out = potential[x, y], mesh[x, y].reshape(-1)
            for z in range(nz):
                row[z + 2] = here[z]
            row[0], row[1], row[nz + 2], row[nz + 3] = (
                here[-2 % nz],
                here[-1],
                here[0],
                here[1 % nz],
            )
            for z in range(nz):
                out[4 * z] = _slope(a[z], b[z], c[z], d[z], real)
                out[4 * z + 1] = _slope(e[z], f[z], g[z], h[z], real)
                out[4 * z + 2] = _slope(row[z], row[z + 1], row[z + 3], row[z + 4], real)
                out[4 * z + 3] = 0


@_inlined
def _slope_of_vectors(mesh: Any, at: int, cell: int, length: int, stride: int) -> Any:
    start, behind, ahead = (
        at - cell * stride,
        cell - 1 if cell else length - 1,
        cell + 1 if cell + 1 < length else 0,
    )
    far_behind, far_ahead = (
        behind - 1 if behind else length - 1,
        ahead + 1 if ahead + 1 < length else 0,
    )
    return _slope(
        load4(mesh, start + far_behind * stride),
        load4(mesh, start + behind * stride),
        load4(mesh, start + ahead * stride),
        load4(mesh, start + far_ahead * stride),
        mesh.dtype.type,
    )


@_loop
def second_order_source(first: int, stop: int, mesh: Any, source: Any) -> None:
    (nx, ny, nz), plane, line = source.shape, mesh[0].size, mesh[0, 0].size
    for x in range(first, stop):
        for y in range(ny):
            for z in range(nz):
                at = x * plane + y * line + 4 * z
                by_x = _slope_of_vectors(mesh, at, x, nx, plane)
                by_y = _slope_of_vectors(mesh, at, y, ny, line)
                xx, yy, zz = (
                    lane(by_x, 0),
                    lane(by_y, 1),
                    lane(_slope_of_vectors(mesh, at, z, nz, 4), 2),
                )
                shear = lane(by_x, 1) ** 2 + lane(by_x, 2) ** 2 + lane(by_y, 2) ** 2
                source[x, y, z] = xx * yy + xx * zz + yy * zz - shear


@_loop
def add_mesh_force(
    first: int, stop: int, mesh: Any, to_x: Any, to_v: Any, displacement: Any, velocity: Any
) -> None:
    """For LPT, where each particle still sits on its cell."""
    for x in range(first, stop):
        for y in range(displacement.shape[1]):
            for z in range(displacement.shape[2]):
                for axis in range(3):
                    displacement[x, y, z, axis] += to_x * mesh[x, y, z, axis]
                    velocity[x, y, z, axis] += to_v * mesh[x, y, z, axis]


@_inlined
def _read_square(mesh: Any, plane: Any, y: Any, z: Any) -> Any:
    fy, fz = y[2], z[2]
    near, far = load4(mesh, plane + y[0] + z[0]), load4(mesh, plane + y[1] + z[0])
    near = near + fz * (load4(mesh, plane + y[0] + z[1]) - near)
    far = far + fz * (load4(mesh, plane + y[1] + z[1]) - far)
    return near + fy * (far - near)


@_loop
def kick_and_drift(
    first: int,
    stop: int,
    mesh: Any,
    alpha: Any,
    beta: Any,
    drift: Any,
    displacement: Any,
    velocity: Any,
) -> None:
    """v ← αv + βF, then x ← x + drift·v, in one pass over the particles."""
    nx, ny, nz, _ = displacement.shape
    flat, speeds = displacement.reshape(nx, ny, 3 * nz), velocity.reshape(nx, ny, 3 * nz)
    buffers = _row_buffers(displacement)
    forces, plane, line = np.empty(3 * nz + 1, mesh.dtype), mesh[0].size, mesh[0, 0].size
    for x in range(first, stop):
        for y in range(ny):
            _locate_row(flat[x, y], x, y, buffers)
            for z in range(nz):
                xs = _along(buffers, 3 * z, plane)
                ys, zs = _along(buffers, 3 * z + 1, line), _along(buffers, 3 * z + 2, 4)
                near = _read_square(mesh, xs[0], ys, zs)
                # The unused fourth lane is overwritten by the next particle's force.
                store(forces, 3 * z, near + xs[2] * (_read_square(mesh, xs[1], ys, zs) - near))
            position, speed = flat[x, y], speeds[x, y]
            for place in range(3 * nz):
                speed[place] = alpha * speed[place] + beta * forces[place]
                position[place] += drift * speed[place]
