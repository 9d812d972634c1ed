"""Layouts such as `2x4`, and the ranks and groups that follow from a position. No JAX."""

import math
import re
from collections.abc import Sequence

import numpy as np

Layout = str | int | Sequence[int]


def layout_shape(layout: Layout, dimensions: int = 1) -> tuple[int, ...]:
    """Devices along each axis, padded with ones to at least `dimensions` axes."""
    parts = re.split("[xX×]", str(layout)) if isinstance(layout, str | int) else layout
    if not parts or not all(str(part).strip().isdecimal() and int(part) > 0 for part in parts):
        raise ValueError(f"layout = {layout!r}: expected device counts such as 2x4")
    return tuple(int(part) for part in parts) + (1,) * (dimensions - len(parts))


def device_count(layout: Layout) -> int:
    return math.prod(layout_shape(layout))


def fitted_layout(layout: Layout, dimensions: int) -> str:
    """The same layout with exactly that many axes."""
    shape = layout_shape(layout, dimensions)
    if math.prod(shape[dimensions:]) > 1:
        raise ValueError(
            f"layout = {layout} splits more than the {dimensions} axes that can be split"
        )
    return "x".join(map(str, shape[:dimensions]))


def ranks_and_groups(shape: Sequence[int], axis: int) -> tuple[np.ndarray, np.ndarray]:
    """For each position: its place along `axis`, and its row-major index over the rest."""
    positions = np.indices(tuple(shape))
    groups = np.zeros(tuple(shape), int)
    for other, length in enumerate(shape):
        if other != axis:
            groups = groups * length + positions[other]
    return positions[axis], groups
