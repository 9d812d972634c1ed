"""Numba loops over a range of x planes. Each thread writes only its own planes.

An argument called `mesh` may be longer along y and z than its frame.
"""

from typing import Any

import numpy as np
from numba import njit, uint64

from scalesweep.devices.simd import halves, inlined, lane, load2, load4, load8, prefetch, store
from scalesweep.kernels.particle_mesh import noise
from scalesweep.kernels.particle_mesh.cpu_rows import (
    cells_of,
    fetch_next_plane,
    is_within,
    locate_row,
    loop,
    may_reach,
    row_buffers,
    stays_within,
)

_threefry = njit(inline="always")(noise.threefry)
_INTERLEAVED = 4


def density_shape(frame: tuple[int, ...]) -> tuple[int, ...]:
    """With strides of a power of two, neighbouring planes would evict each other from cache."""
    return frame[0], frame[1] + 5, frame[2] + 8


def force_shape(frame: tuple[int, ...]) -> tuple[int, ...]:
    return frame[0], frame[1] + 5, frame[2] + 4, 4


@loop
def random_words(first: int, stop: int, key0: Any, key1: Any, left: Any, right: Any) -> None:
    for x in range(first, stop):
        for place in range(left.shape[1]):
            left[x - first, place], right[x - first, place] = _threefry(
                key0, key1, np.uint32(x), np.uint32(place), np.uint32
            )


@loop
def plane_reach(first: int, stop: int, bits: Any, magnitude: Any, reach: Any) -> None:
    """The largest |shift along x| in each plane, from which `paint` knows whose planes to skip.

    Both arrays are seen as integers: magnitudes order as their bits do, and integers vectorise.
    """
    for x in range(first, stop):
        row, largest = bits[x], reach.dtype.type(0)
        for at in range(len(row) // 3):
            largest = max(largest, reach.dtype.type(row[3 * at] & magnitude))
        reach[x] = largest


def reach_by_plane(each: Any, displacement: np.ndarray, threads: int) -> np.ndarray:
    reach, integer = np.zeros(len(displacement), displacement.dtype), f"i{displacement.itemsize}"
    if threads > 1:
        bits = displacement.reshape(len(reach), -1).view(integer)
        magnitude = bits.dtype.type(np.iinfo(integer).max)
        each(len(reach), plane_reach, bits, magnitude, reach.view(integer))
    return reach


@inlined
def _add_square(density: Any, corner: Any, y: Any, shares: Any) -> None:
    """`shares` are those of two cells along z.

    Each sum has one product of its own, so it is fused alike wherever this is inlined.
    """
    near, far, fraction = corner + y[0], corner + y[1], y[2]
    store(density, near, load2(density, near) + shares * (density.dtype.type(1) - fraction))
    store(density, far, load2(density, far) + shares * fraction)


@inlined
def _paint_row(mesh: Any, buffers: Any, weights: Any, pairs: Any, owned: Any) -> None:
    """`owned` is the range of flat places that may be written, or None for all of them."""
    plane, line = mesh.shape[1] * mesh.shape[2], mesh.shape[2]
    on_the_cell, towards_the_next = load2(pairs, 0), load2(pairs, 2)
    # Neighbours' pairs of cells overlap, and a load must wait for a store that it overlaps.
    for start in range(_INTERLEAVED):
        for z in range(start, len(weights), _INTERLEAVED):
            touched = cells_of(buffers, z, plane, line, 1)
            fetch_next_plane(mesh, touched, plane)
            (near, far, fx), ys, (cell, _, fz) = touched
            shares = (on_the_cell + towards_the_next * fz) * weights[uint64(z)]
            if owned is None or is_within(near, owned):
                _add_square(mesh, near + cell, ys, shares * (mesh.dtype.type(1) - fx))
            if owned is None or is_within(far, owned):
                _add_square(mesh, far + cell, ys, shares * fx)


@loop
def paint(
    first: int, stop: int, displacement: Any, constants: Any, reach: Any, weights: Any, mesh: Any
) -> None:
    """A cell's sum runs in one order whatever the threads, so the result never varies.

    `weights` is flat, with one value for all particles or one for each.
    """
    nx, ny, nz, _ = displacement.shape
    density, buffers = mesh.reshape(-1), row_buffers(constants)
    plane, line = mesh.shape[1] * mesh.shape[2], mesh.shape[2]
    owned = uint64(first * plane), uint64(stop * plane)
    for at in range(owned[0], owned[1]):
        density[at] = 0
    pairs, row_weights = np.empty(4, mesh.dtype), np.empty(nz, mesh.dtype)
    pairs[0], pairs[1], pairs[2], pairs[3] = 1, 0, -1, 1
    for z in range(nz):
        row_weights[z] = weights[0]
    for x in range(nx):
        home = x + (len(mesh) - nx) // 2
        if not may_reach(home, reach[x], first, stop, len(mesh)):
            continue
        for y in range(ny):
            locate_row(displacement, x, y, buffers)
            if len(weights) > 1:
                for z in range(nz):
                    row_weights[z] = weights[(x * ny + y) * nz + z]
            if stays_within(home, reach[x], first, stop, len(mesh)):
                _paint_row(mesh, buffers, row_weights, pairs, None)
            else:
                _paint_row(mesh, buffers, row_weights, pairs, owned)
    for row in range(first * plane, stop * plane, line):  # The cell past a row's end is its first.
        density[row] += density[row + nz]


@loop
def inverse_laplacian(first: int, stop: int, spectrum: Any, kx2: Any, ky2: Any, kz2: Any) -> None:
    """On the real view of a spectrum, so `kz2` has each value twice."""
    for x in range(first, stop):
        for y in range(len(ky2)):
            row, across = spectrum[x, y], kx2[x] + ky2[y]
            for z in range(len(kz2)):
                row[z] /= across + kz2[z]


@inlined
def slope(far_behind: Any, behind: Any, ahead: Any, far_ahead: Any, real: Any) -> Any:
    return real(8 / 12) * (ahead - behind) - real(1 / 12) * (far_ahead - far_behind)


@loop
def gradient(
    first: int, stop: int, potential: Any, fourth: Any, guards: Any, unread: Any, mesh: Any
) -> None:
    """`mesh` has four components, so that a cell's force is one vector load.

    The last is a copy of `fourth`. All are zero in the `guards` rows at the ends of x and y.
    The `unread` rows there are not written at all.
    """
    nx, ny, nz = potential.shape
    real, row = potential.dtype.type, np.empty(nz + 4, potential.dtype)
    cells = mesh.reshape(mesh.shape[0], mesh.shape[1], -1)
    for x in range(max(first, unread[0]), min(stop, nx - unread[0])):
        for y in range(unread[1], ny - unread[1]):
            out = cells[x, y]
            if is_guard(x, y, nx, ny, guards):
                for at in range(4 * nz + 4):
                    out[at] = 0
                continue
            a, b = potential[(x - 2) % nx, y], potential[x - 1, y]
            c, d = potential[(x + 1) % nx, y], potential[(x + 2) % nx, y]
            e, f = potential[x, (y - 2) % ny], potential[x, y - 1]
            g, h = potential[x, (y + 1) % ny], potential[x, (y + 2) % ny]
            here, last = potential[x, y], fourth[x, y]
            for z in range(nz):
                row[z + 2] = here[z]
            row[0], row[1] = here[-2 % nz], here[-1]
            row[nz + 2], row[nz + 3] = here[0], here[1 % nz]
            for z in range(nz):
                out[4 * z] = slope(a[z], b[z], c[z], d[z], real)
                out[4 * z + 1] = slope(e[z], f[z], g[z], h[z], real)
                out[4 * z + 2] = slope(row[z], row[z + 1], row[z + 3], row[z + 4], real)
                out[4 * z + 3] = last[z]
            store(out, 4 * nz, load4(out, 0))  # So that two cells along z are always one load.


@inlined
def is_guard(x: int, y: int, nx: int, ny: int, guards: Any) -> bool:
    return not (guards[0] <= x < nx - guards[0] and guards[1] <= y < ny - guards[1])


@inlined
def slope_of_vectors(mesh: Any, at: int, cell: int, length: int, stride: int) -> Any:
    start, behind, ahead = (
        at - cell * stride,
        cell - 1 if cell else length - 1,
        cell + 1 if cell + 1 < length else 0,
    )
    far_behind, far_ahead = (
        behind - 1 if behind else length - 1,
        ahead + 1 if ahead + 1 < length else 0,
    )
    return slope(
        load4(mesh, start + far_behind * stride),
        load4(mesh, start + behind * stride),
        load4(mesh, start + ahead * stride),
        load4(mesh, start + far_ahead * stride),
        mesh.dtype.type,
    )


@loop
def second_order_source(first: int, stop: int, mesh: Any, source: Any) -> None:
    (nx, ny, nz), plane, line = source.shape, mesh[0].size, mesh[0, 0].size
    for x in range(first, stop):
        for y in range(ny):
            for z in range(nz):
                at = x * plane + y * line + 4 * z
                by_x = slope_of_vectors(mesh, at, x, nx, plane)
                by_y = slope_of_vectors(mesh, at, y, ny, line)
                xx, yy, zz = (
                    lane(by_x, 0),
                    lane(by_y, 1),
                    lane(slope_of_vectors(mesh, at, z, nz, 4), 2),
                )
                shear = lane(by_x, 1) ** 2 + lane(by_x, 2) ** 2 + lane(by_y, 2) ** 2
                source[x, y, z] = xx * yy + xx * zz + yy * zz - shear


@loop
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


@inlined
def _between(near: Any, far: Any, fraction: Any) -> Any:
    return near + fraction * (far - near)


@inlined
def _read_square(mesh: Any, corner: Any, y: Any) -> Any:
    """Of two cells along z."""
    return _between(load8(mesh, corner + y[0]), load8(mesh, corner + y[1]), y[2])


@loop
def kick_and_drift(
    first: int,
    stop: int,
    mesh: Any,
    constants: Any,
    alpha: Any,
    beta: Any,
    drift: Any,
    displacement: Any,
    velocity: Any,
) -> None:
    """v ← αv + βF, then x ← x + drift·v, in one pass over the particles."""
    nx, ny, nz, _ = displacement.shape
    flat, speeds = displacement.reshape(nx, ny, 3 * nz), velocity.reshape(nx, ny, 3 * nz)
    buffers = row_buffers(constants)
    forces, line = np.empty(3 * nz + 1, mesh.dtype), 4 * mesh.shape[2]
    plane = line * mesh.shape[1]
    for x in range(first, stop):
        for y in range(ny):
            locate_row(displacement, x, y, buffers)
            for z in range(nz):
                # Memory delivers the next row, and this one's velocities, while the force is read.
                prefetch(displacement, 3 * ((x * ny + y + 1) * nz + z))
                prefetch(velocity, 3 * ((x * ny + y) * nz + z))
                touched = cells_of(buffers, z, plane, line, 4)
                fetch_next_plane(mesh, touched, plane)
                (near, far, fx), ys, (cell, _, fz) = touched
                both = _between(
                    _read_square(mesh, near + cell, ys), _read_square(mesh, far + cell, ys), fx
                )
                lower, upper = halves(both)
                # The unused fourth lane is overwritten by the next particle's force.
                store(forces, 3 * z, _between(lower, upper, fz))
            position, speed = flat[x, y], speeds[x, y]
            for place in range(3 * nz):
                speed[place] = alpha * speed[place] + beta * forces[place]
                if drift:  # Even no drift would write a force's NaN into the caller's array.
                    position[place] += drift * speed[place]
