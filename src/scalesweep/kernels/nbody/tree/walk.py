"""The walk from the root to the leaves. Each cell hands its children the sources that it left."""

import math
from typing import Any

import numpy as np

from scalesweep.devices.simd import clipped, inlined, lane, load4, store
from scalesweep.kernels.nbody.memory import aligned
from scalesweep.kernels.nbody.tree.cells import (
    COLUMNS,
    DEPTH,
    FIRST,
    HIGH,
    LOW,
    MASS,
    RADIUS,
    SECOND,
    STOP,
    compiled,
)
from scalesweep.kernels.nbody.tree.pulls import (
    MOST_POINTS,
    add_each_other,
    add_sources,
    interpolate,
)
from scalesweep.kernels.nbody.tree.rules import INTERPOLATES_FROM, NARROWER, NODES
from scalesweep.kernels.nbody.tree.sums import ROOM

_CELL, _KEPT, _OWNER = range(3)
"""Of a level: its cell, the end of its list, and the level whose nodes hold its field."""


@inlined
def _length2(vector: Any) -> float:
    squares = vector * vector
    return float(lane(squares, 0) + lane(squares, 1) + lane(squares, 2))


@inlined
def _box(cells: Any, cell: int) -> tuple[Any, Any]:
    """Its middle, and half its sides."""
    low, high = load4(cells, cell * COLUMNS + LOW), load4(cells, cell * COLUMNS + HIGH)
    return (low + high) * 0.5, (high - low) * 0.5


@inlined
def _sift(
    cells: Any, target: int, opening: float, waiting: Any, count: int, far: Any, near: Any
) -> tuple[int, int]:
    """As `plain.Walk.sift`, with no branch to mispredict. Returns the lengths of the two lists."""
    low, high = load4(cells, target * COLUMNS + LOW), load4(cells, target * COLUMNS + HIGH)
    size2 = _length2(high - low) / 4 if cells[target, SECOND] else 0.0
    is_small = cells[target, STOP] - cells[target, FIRST] < INTERPOLATES_FROM
    least_reach2 = np.inf if cells[target, SECOND] and is_small else size2 / NARROWER**2
    at, taken, kept, end = np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(count)
    while at < end:
        source = waiting[at]
        centre = load4(cells, source * COLUMNS)
        reach2 = opening * opening * _length2(centre - clipped(centre, low, high))
        radius2, second = cells[source, RADIUS] ** 2, np.uint32(cells[source, SECOND])
        has_mass, is_narrow = cells[source, MASS] > 0, radius2 <= reach2
        is_far = is_narrow & (least_reach2 <= reach2)
        opens = ~is_narrow & (second > 0) & (radius2 > size2)
        far[taken] = near[kept] = source
        waiting[end], waiting[end + np.uint64(1)] = source + 1, source + second
        taken += np.uint64(has_mass & is_far)
        kept += np.uint64(has_mass & ~is_far & ~opens)
        end += np.uint64(2 * (has_mass & opens))
        at += np.uint64(1)
    return int(np.int64(taken)), int(np.int64(kept))


@inlined
def _place_nodes(points: Any, middle: Any, half: Any) -> None:
    for node in range(27):
        for axis, index in enumerate((node // 9, node // 3 % 3, node % 3)):
            points[node, axis] = lane(middle, axis) + lane(half, axis) * NODES[index]


@inlined
def _set_frame(frame: Any, middle: Any, length2: float) -> None:
    for axis in range(3):
        frame[0, axis], frame[1, axis] = lane(middle, axis), 1 / math.sqrt(length2 or 1.0)
    frame[0, 3], frame[1, 3] = 0.0, 1.0


@compiled
def _walk(
    tree: Any, order: Any, opening: float, first: int, stop: int, out: Any, scratch: Any
) -> None:
    cells, bodies, softening2, _ = tree
    path, lists, waiting, far, fields, nodes, frame, work = scratch
    level, path[0, _CELL] = 1, 0  # Level 0 stands above the root, and holds nothing.
    path[1, _CELL] = 0
    while level:
        cell, parent = path[level, _CELL], path[level - 1, _CELL]
        begin, count = int(cells[cell, FIRST]), int(cells[cell, STOP] - cells[cell, FIRST])
        is_leaf, second = not cells[cell, SECOND], parent + int(cells[parent, SECOND])
        if begin < stop and (begin if is_leaf else begin + count - 1) >= first:
            start, end = path[max(level - 2, 0), _KEPT], path[level - 1, _KEPT]
            for at in range(start, end):
                waiting[at - start] = lists[at]
            waiting[end - start] = parent + 1 if cell == second else second
            taken, kept = _sift(
                cells, cell, opening, waiting, end - start + (cell > 0), far, lists[end:]
            )
            middle, half = _box(cells, cell)
            owner, field = path[level - 1, _OWNER], fields[level]
            path[level, _KEPT], path[level, _OWNER] = end + kept, level if taken else owner
            points, places = (bodies[begin:], count) if is_leaf else (nodes, 27)
            if taken or is_leaf:
                _place_nodes(nodes, middle, half) if not is_leaf else None
                box = _box(cells, path[owner, _CELL])
                interpolate(field, points, places, fields[owner], box[0], box[1])
                _set_frame(frame, middle, _length2(_box(cells, parent)[1]) + softening2)
                near = lists[end : end + kept * is_leaf]
                add_sources(field, points, places, tree, far[:taken], near, frame, work)
            if not is_leaf:
                level += 1
                path[level, _CELL] = cell + 1
                continue
            add_each_other(field, points, count, softening2, work[2])
            for body in range(count):
                store(out, 4 * np.int64(order[begin + body]), load4(field, 4 * body))
        while level > 1 and path[level, _CELL] != path[level - 1, _CELL] + 1:
            level -= 1
        if level == 1:
            return
        path[level, _CELL] = path[level - 1, _CELL] + int(cells[path[level - 1, _CELL], SECOND])


def walk(
    tree: Any, order: np.ndarray, opening: float, first: int, stop: int, out: np.ndarray
) -> None:
    """Sets the field of the leaves that start in that range of the sorted bodies."""
    cells = tree[0]
    levels, room = int(cells[0, DEPTH]) + 2, len(cells) + 3
    scratch = (
        np.zeros((levels, 3), np.int64),
        np.empty(levels * room, np.uint32),
        np.empty(room, np.uint32),
        np.empty(room, np.uint32),
        np.zeros((levels, MOST_POINTS, 4)),
        np.zeros((27, 4)),
        np.empty((2, 4)),
        (
            aligned((ROOM,), np.dtype("float32")),
            np.empty((7, MOST_POINTS), np.float32),
            np.zeros((8, MOST_POINTS)),
        ),
    )
    _walk(tree, order, opening, first, stop, out, scratch)
