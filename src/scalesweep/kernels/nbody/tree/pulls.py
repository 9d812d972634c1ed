"""What sources add to the field at some points. Both have a row of four numbers for each point.

Offsets are taken in float64 from the points' own middle, and scaled, before they become float32.
"""

from typing import Any

import numpy as np

from scalesweep.devices.simd import filled, inlined, lane, lanes, load4, store, total
from scalesweep.kernels.nbody.tree.cells import COLUMNS, FIRST, MASS, MOMENTS, STOP
from scalesweep.kernels.nbody.tree.rules import LEAF_BODIES, NODES
from scalesweep.kernels.nbody.tree.sums import (
    BODY,
    CELL,
    LISTED,
    narrowed,
    root,
    sum_bodies,
    sum_cells,
)

MOST_POINTS = -(-max(LEAF_BODIES, 27) // 16) * 16
_ROW = MOST_POINTS
_LATER = np.repeat([0.0, np.inf], MOST_POINTS)


@inlined
def _add_sums(field: Any, count: int, targets: Any, scale: float) -> None:
    for point in range(count):
        for axis in range(3):
            field[point, axis] += scale * scale * targets[3 + axis, point]
        field[point, 3] += scale * targets[6, point]


@inlined
def add_sources(
    field: Any, points: Any, count: int, tree: Any, far: Any, near: Any, frame: Any, work: Any
) -> None:
    """The multipoles of the cells `far`, and the bodies of the leaves `near`.

    `frame` has two rows: the origin with a mass of 0, and three times the scale with a 1.
    """
    (cells, bodies, softening2, is_rough), (listed, targets, _) = tree, work
    origin, scales, scale = load4(frame, 0), load4(frame, 4), frame[1, 0]
    softened = np.float32(softening2 * scale * scale)
    for point in range(MOST_POINTS):
        offset = (load4(points, 4 * min(point, count - 1)) - origin) * scales
        for axis in range(3):
            targets[axis, point] = lane(offset, axis)
    for first in range(0, len(far), LISTED // CELL):
        used = 0
        for cell in far[first : first + LISTED // CELL]:
            row = cell * COLUMNS
            store(listed, used, narrowed((load4(cells, row) - origin) * scales))
            for part in (0, 4):
                moments = load4(cells, row + MOMENTS + part) * (scale * scale)
                store(listed, used + BODY + part, narrowed(moments))
            trace = cells[cell, MOMENTS] + cells[cell, MOMENTS + 1] + cells[cell, MOMENTS + 2]
            listed[used + BODY + 6] = trace * scale * scale
            used += CELL
        for at in range(0, count, lanes(targets)):
            sum_cells(listed, used // CELL, targets, at, softened, is_rough)
        _add_sums(field, count, targets, scale)
    used = 0
    for place in range(len(near)):
        for body in range(int(cells[near[place], FIRST]), int(cells[near[place], STOP])):
            store(listed, used, narrowed((load4(bodies, 4 * body) - origin) * scales))
            used += BODY
        if place == len(near) - 1 or used > LISTED - BODY * LEAF_BODIES:
            for at in range(0, count, lanes(targets)):
                sum_bodies(listed, used // BODY, targets, at, softened, is_rough)
            _add_sums(field, count, targets, scale)
            used = 0


@inlined
def add_each_other(field: Any, bodies: Any, count: int, softening2: float, rows: Any) -> None:
    """In float64, since the closest pairs are within a leaf. `rows` takes both tables, turned."""
    for body in range(count):
        for column in range(4):
            rows[column, body], rows[4 + column, body] = bodies[body, column], field[body, column]
    for one in range(1, count):
        x = y = z = depth = filled(load4(rows, 0), 0.0)
        for at in range(0, one, 4):
            dx, dy = load4(rows, at) - bodies[one, 0], load4(rows, _ROW + at) - bodies[one, 1]
            dz, masses = load4(rows, 2 * _ROW + at) - bodies[one, 2], load4(rows, 3 * _ROW + at)
            unless_later = load4(_LATER, MOST_POINTS + at - one) + softening2
            inverse = 1 / root(dx * dx + dy * dy + dz * dz + unless_later)
            cube = inverse * inverse * inverse
            pull, push = cube * masses, cube * -bodies[one, MASS]
            x, y, z, depth = x + pull * dx, y + pull * dy, z + pull * dz, depth + masses * inverse
            reactions = push * dx, push * dy, push * dz, inverse * bodies[one, MASS]
            for column in range(4):
                place = (4 + column) * _ROW + at
                store(rows, place, load4(rows, place) + reactions[column])
        for column, sums in enumerate((x, y, z, depth)):
            rows[4 + column, one] += total(sums)
    for body in range(count):
        for column in range(4):
            field[body, column] = rows[4 + column, body]


@inlined
def _weights(place: float) -> tuple[float, float, float]:
    """Lagrange's, for a place in units of the outer nodes."""
    return place * (place - 1) / 2, 1 - place * place, place * (place + 1) / 2


@inlined
def interpolate(field: Any, points: Any, count: int, at_nodes: Any, middle: Any, half: Any) -> None:
    """Sets the field, from that at the nodes of a box."""
    stretch = 1 / (half * NODES[2] + 1e-300)
    for point in range(count):
        place = (load4(points, 4 * point) - middle) * stretch
        in_x, in_y, in_z = (
            _weights(lane(place, 0)),
            _weights(lane(place, 1)),
            _weights(lane(place, 2)),
        )
        summed = load4(at_nodes, 0) * 0.0
        for i in range(3):
            for j in range(3):
                at = 36 * i + 12 * j
                line = load4(at_nodes, at) * in_z[0] + load4(at_nodes, at + 4) * in_z[1]
                summed = summed + (line + load4(at_nodes, at + 8) * in_z[2]) * (in_x[i] * in_y[j])
        store(field, 4 * point, summed)
