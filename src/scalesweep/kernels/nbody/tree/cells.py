"""Building the tree. `bodies` has a row of x, y, z and G·m for each, and is sorted in place.

A cell is a row of a table, in which its first child follows it.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from scalesweep.devices.linking import apart
from scalesweep.devices.simd import clipped, filled, inlined, lane, load4, store
from scalesweep.kernels.nbody.tree.rules import CROWDING, LEAF_BODIES

CENTRE, MASS, RADIUS, FIRST, STOP, SECOND, MOMENTS, DEPTH, LOW, HIGH = (
    0,
    3,
    4,
    5,
    6,
    7,
    8,
    14,
    16,
    20,
)
"""Columns. SECOND counts the rows to the second child, and is 0 in a leaf. The moments are xx, yy,
zz, xy, xz and yz about the centre, over the mass. DEPTH counts the levels below."""
COLUMNS = 24
_AXES = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))

compiled = njit(error_model="numpy", nogil=True, _nrt=False, no_cfunc_wrapper=True)


@inlined
def _box(bodies: Any, first: int, stop: int) -> tuple[Any, Any]:
    low = high = load4(bodies, 4 * first)
    least, most = filled(low, -np.inf), filled(low, np.inf)
    for body in range(first + 1, stop):
        row = load4(bodies, 4 * body)
        low, high = clipped(low, least, row), clipped(high, row, most)
    return low, high


@compiled
def split(bodies: Any, order: Any, first: int, stop: int) -> int:
    """Returns where the second half starts."""
    low, high = _box(bodies, first, stop)
    axis = 0
    for other in (1, 2):
        axis = other if lane(high - low, other) > lane(high - low, axis) else axis
    middle, lower = lane(low + high, axis) / 2, np.uint64(first)
    # Every row is swapped, since a branch would be mispredicted half the time.
    for body in range(np.uint64(first), np.uint64(stop)):
        is_lower, row = bodies[body, np.uint64(axis)] < middle, load4(bodies, 4 * np.int64(body))
        store(bodies, 4 * np.int64(body), load4(bodies, 4 * np.int64(lower)))
        store(bodies, 4 * np.int64(lower), row)
        order[body], order[lower] = order[lower], order[body]
        lower += np.uint64(is_lower)
    return int(np.int64(lower)) if first < np.int64(lower) < stop else (first + stop) // 2


@compiled
def subdivide(bodies: Any, order: Any, first: int, stop: int, ranges: Any) -> int:
    """Lists and counts each cell's range of bodies. Those that wait lie at the end of `ranges`."""
    count, waiting = 0, len(ranges) - 1
    ranges[waiting, 0], ranges[waiting, 1] = first, stop
    while waiting < len(ranges):
        first, stop = ranges[waiting, 0], ranges[waiting, 1]
        ranges[count, 0], ranges[count, 1] = first, stop
        count, waiting = count + 1, waiting + 1
        if stop - first > LEAF_BODIES:
            middle, waiting = split(bodies, order, first, stop), waiting - 2
            ranges[waiting, 0], ranges[waiting, 1] = first, middle
            ranges[waiting + 1, 0], ranges[waiting + 1, 1] = middle, stop
    return count


@inlined
def _add_moments(cells: Any, cell: int, offset: Any, share: float) -> None:
    for place in range(6):
        one, other = _AXES[place]
        cells[cell, MOMENTS + place] += share * lane(offset, one) * lane(offset, other)


@inlined
def _place(cells: Any, cell: int, low: Any, high: Any, moment: Any, mass: float) -> Any:
    """`moment` is about `low`, so that coincident bodies have their centre exactly there."""
    centre = low + moment / mass if mass else low
    squared = 0.0
    for axis in range(3):
        squared += max(lane(centre - low, axis), lane(high - centre, axis)) ** 2
    row = cell * COLUMNS
    store(cells, row + CENTRE, centre)
    store(cells, row + LOW, low)
    store(cells, row + HIGH, high)
    cells[cell, MASS], cells[cell, RADIUS] = mass, math.sqrt(squared)
    return centre


@inlined
def _describe_leaf(cells: Any, cell: int, bodies: Any, first: int, stop: int) -> None:
    low, high = _box(bodies, first, stop)
    moment, mass = filled(low, 0.0), 0.0
    for body in range(first, stop):
        moment = moment + (load4(bodies, 4 * body) - low) * bodies[body, MASS]
        mass += bodies[body, MASS]
    centre = _place(cells, cell, low, high, moment, mass)
    for body in range(first, stop if mass else first):
        _add_moments(cells, cell, load4(bodies, 4 * body) - centre, bodies[body, MASS] / mass)


@compiled
def join(cells: Any, cell: int, second: int) -> None:
    """Describes a cell, whose row is zero, by its two children."""
    one, other = (cell + 1) * COLUMNS, second * COLUMNS
    low, high = load4(cells, one + LOW), load4(cells, one + HIGH)
    low = clipped(low, filled(low, -np.inf), load4(cells, other + LOW))
    high = clipped(high, load4(cells, other + HIGH), filled(low, np.inf))
    moment = (load4(cells, one) - low) * cells[cell + 1, MASS]
    moment = moment + (load4(cells, other) - low) * cells[second, MASS]
    mass = cells[cell + 1, MASS] + cells[second, MASS]
    centre = _place(cells, cell, low, high, moment, mass)
    for child in (cell + 1, second):
        share = cells[child, MASS] / mass if mass else 0.0
        _add_moments(cells, cell, load4(cells, child * COLUMNS) - centre, share)
        for place in range(MOMENTS, MOMENTS + 6):
            cells[cell, place] += share * cells[child, place]
    cells[cell, FIRST], cells[cell, STOP] = cells[cell + 1, FIRST], cells[second, STOP]
    cells[cell, RADIUS] *= ((cells[cell, STOP] - cells[cell, FIRST]) / LEAF_BODIES) ** CROWDING
    cells[cell, DEPTH] = 1 + max(cells[cell + 1, DEPTH], cells[second, DEPTH])
    cells[cell, SECOND] = second - cell


_join = apart(join)


@compiled
def describe(cells: Any, bodies: Any, ranges: Any) -> None:
    """From the last cell to the first. `ranges` then holds the row after each cell's branch."""
    for cell in range(len(cells) - 1, -1, -1):
        first, stop = ranges[cell, 0], ranges[cell, 1]
        if stop - first > LEAF_BODIES:
            second = ranges[cell + 1, 1]
            _join((cells, cell, second))
            ranges[cell, 1] = ranges[second, 1]
        else:
            _describe_leaf(cells, cell, bodies, first, stop)
            cells[cell, FIRST], cells[cell, STOP], ranges[cell, 1] = first, stop, cell + 1


def branch(bodies: np.ndarray, order: np.ndarray, first: int, stop: int) -> np.ndarray:
    ranges = np.empty((2 * (stop - first) + 1, 2), np.int64)
    cells = np.zeros((subdivide(bodies, order, first, stop, ranges), COLUMNS))
    describe(cells, bodies, ranges)
    return cells
