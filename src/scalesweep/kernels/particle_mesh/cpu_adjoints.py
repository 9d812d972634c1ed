"""The transposes of reading and of the gradient, and the slope of painting, as Numba loops."""

from typing import Any

import numpy as np
from numba import uint64

from scalesweep.devices.simd import inlined, lane, load4, store, total
from scalesweep.kernels.particle_mesh.cpu_loops import is_guard, slope
from scalesweep.kernels.particle_mesh.cpu_rows import (
    cells_of,
    fetch_next_plane,
    is_within,
    locate_row,
    loop,
    may_reach,
    row_buffers,
)


@inlined
def _add_square(mesh: Any, plane: Any, y: Any, z: Any, vector: Any) -> None:
    far = vector * y[2]
    for at, share in ((plane + y[0], vector - far), (plane + y[1], far)):
        upper = share * z[2]
        store(mesh, at + z[0], load4(mesh, at + z[0]) + (share - upper))
        store(mesh, at + z[1], load4(mesh, at + z[1]) + upper)


@inlined
def _spaced_out(vectors: Any, x: int, y: int, row: Any) -> None:
    """A row's vectors get a fourth component of 1."""
    for z in range(vectors.shape[2]):
        for axis in range(3):
            row[4 * z + axis] = vectors[x, y, z, axis]
        row[4 * z + 3] = 1


@loop
def paint_vectors(
    first: int, stop: int, displacement: Any, constants: Any, reach: Any, vectors: Any, mesh: Any
) -> None:
    """The fourth component becomes the density."""
    nx, ny, nz, _ = displacement.shape
    cells, buffers, row = mesh.reshape(-1), row_buffers(constants), np.empty(4 * nz, mesh.dtype)
    plane, line = 4 * mesh.shape[1] * mesh.shape[2], 4 * mesh.shape[2]
    owned = uint64(first * plane), uint64(stop * plane)
    for at in range(owned[0], owned[1]):
        cells[at] = 0
    for x in range(nx):
        if not may_reach(x + (len(mesh) - nx) // 2, reach[x], first, stop, len(mesh)):
            continue
        for y in range(ny):
            locate_row(displacement, x, y, buffers)
            _spaced_out(vectors, x, y, row)
            for z in range(nz):
                touched = cells_of(buffers, z, plane, line, 4)
                fetch_next_plane(mesh, touched, plane)
                (near, far, fx), ys, zs = touched
                vector = load4(row, 4 * z)
                if is_within(near, owned):
                    _add_square(mesh, near, ys, zs, vector - vector * fx)
                if is_within(far, owned):
                    _add_square(mesh, far, ys, zs, vector * fx)


@loop
def convergence(first: int, stop: int, mesh: Any, field: Any, density: Any) -> None:
    """Minus the divergence, which is the transpose of `gradient`. The guard rows must be zero."""
    nx, ny, nz = field.shape
    real, row = field.dtype.type, np.empty(nz + 4, field.dtype)
    cells = mesh.reshape(mesh.shape[0], mesh.shape[1], -1)
    for x in range(first, stop):
        for y in range(ny):
            a, b = cells[(x - 2) % nx, y], cells[(x - 1) % nx, y]
            c, d = cells[(x + 1) % nx, y], cells[(x + 2) % nx, y]
            e, f = cells[x, (y - 2) % ny], cells[x, (y - 1) % ny]
            g, h = cells[x, (y + 1) % ny], cells[x, (y + 2) % ny]
            here, out, counts = cells[x, y], field[x, y], density[x, y]
            for z in range(nz):
                row[z + 2], counts[z] = here[4 * z + 2], here[4 * z + 3]
            row[0], row[1] = row[2 + -2 % nz], row[nz + 1]
            row[nz + 2], row[nz + 3] = row[2], row[2 + 1 % nz]
            for z in range(nz):
                by_x = slope(a[4 * z], b[4 * z], c[4 * z], d[4 * z], real)
                by_y = slope(e[4 * z + 1], f[4 * z + 1], g[4 * z + 1], h[4 * z + 1], real)
                out[z] = -by_x - by_y - slope(row[z], row[z + 1], row[z + 3], row[z + 4], real)


@loop
def clear_guards(first: int, stop: int, guards: Any, rows: int, mesh: Any) -> None:
    cells = mesh.reshape(mesh.shape[0], mesh.shape[1], -1)
    for x in range(first, stop):
        for y in range(rows):
            if is_guard(x, y, len(mesh), rows, guards):
                for at in range(cells.shape[2]):
                    cells[x, y, at] = 0


@inlined
def _square_with_slopes(mesh: Any, plane: Any, y: Any, z: Any) -> Any:
    near, far = load4(mesh, plane + y[0] + z[0]), load4(mesh, plane + y[1] + z[0])
    near_rise, far_rise = (
        load4(mesh, plane + y[0] + z[1]) - near,
        load4(mesh, plane + y[1] + z[1]) - far,
    )
    near = near + z[2] * near_rise
    by_y = far + z[2] * far_rise - near
    return near + y[2] * by_y, by_y, near_rise + y[2] * (far_rise - near_rise)


@loop
def read_with_slopes(
    first: int,
    stop: int,
    mesh: Any,
    constants: Any,
    displacement: Any,
    vectors: Any,
    forces: Any,
    fourth: Any,
    slopes: Any,
) -> None:
    """Reads the mesh's four components, and the slope of their product with (vector, 1)."""
    _, ny, nz, _ = displacement.shape
    buffers, row = row_buffers(constants), np.empty(4 * nz, mesh.dtype)
    plane, line = 4 * mesh.shape[1] * mesh.shape[2], 4 * mesh.shape[2]
    for x in range(first, stop):
        for y in range(ny):
            locate_row(displacement, x, y, buffers)
            _spaced_out(vectors, x, y, row)
            for z in range(nz):
                touched = cells_of(buffers, z, plane, line, 4)
                fetch_next_plane(mesh, touched, plane)
                (near, far, fx), ys, zs = touched
                value, by_y, by_z = _square_with_slopes(mesh, near, ys, zs)
                far_value, far_by_y, far_by_z = _square_with_slopes(mesh, far, ys, zs)
                by_x, vector = far_value - value, load4(row, 4 * z)
                value = value + fx * by_x
                for axis in range(3):
                    forces[x, y, z, axis] = lane(value, axis)
                fourth[x, y, z] = lane(value, 3)
                slopes[x, y, z, 0] = total(vector * by_x)
                slopes[x, y, z, 1] = total(vector * (by_y + fx * (far_by_y - by_y)))
                slopes[x, y, z, 2] = total(vector * (by_z + fx * (far_by_z - by_z)))
