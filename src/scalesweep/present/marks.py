"""Places in a figure that say what they are when pointed at, and lead to their row."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from scalesweep.analysis.results import PointResult

MOST_MARKS = 400
_RADIUS = 6
"""A mark's radius in typographic points, which all of an SVG's lengths are in."""
_CROWDED = 5
_MARK = Markup('<a class="mark" tabindex="-1"{}><title>{}</title>{}</a>')
Place = tuple[float, float]
Link = Callable[[PointResult], tuple[str, str]]
"""Gives the address of a result's row, and its description."""


@dataclass(frozen=True)
class _Mark:
    transform: Any
    subject: PointResult | str
    corners: list[Place]
    """One for a dot, and two for a box."""


_MARKS: WeakKeyDictionary[Figure, list[_Mark]] = WeakKeyDictionary()


def mark(axes: Any, subject: PointResult | str, *corners: Place, transform: Any = None) -> None:
    new = _Mark(transform or axes.transData, subject, list(corners))
    _MARKS.setdefault(axes.figure, []).append(new)


def mark_each(
    axes: Any, results: Iterable[PointResult], x: Iterable[Any], y: Iterable[Any]
) -> None:
    for result, *place in zip(results, x, y, strict=True):
        mark(axes, result, (place[0], place[1]))


def overlay(figure: Figure, link: Link) -> str:
    """SVG elements to lay over the figure. Call it once that has been drawn."""
    elements = []
    for subject, shape in _shapes(figure):
        address, text = ("", subject) if isinstance(subject, str) else link(subject)
        target = Markup(' href="#{}"').format(address) if address else ""
        elements.append(_MARK.format(target, text, Markup(shape)))
    return "".join(elements)


def _shapes(figure: Figure) -> Iterator[tuple[PointResult | str, str]]:
    """In a crowd, marks that hide each other count once, and then every so-manieth is kept."""
    marks, height = _MARKS.get(figure, []), 72 * figure.get_figheight()
    shapes: dict[object, tuple[PointResult | str, str]] = {}
    for index, each in enumerate(marks):
        corners = each.transform.transform(each.corners) * (72 / figure.dpi) * [1, -1] + [0, height]
        if not np.isfinite(corners).all():
            continue
        (x, y), (across, down) = corners.min(axis=0), np.ptp(corners, axis=0)
        shape = f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{_RADIUS}"/>'
        if len(corners) > 1:
            shape = f'<rect x="{x:.1f}" y="{y:.1f}" width="{across:.1f}" height="{down:.1f}"/>'
        key = (x // _CROWDED, y // _CROWDED) if len(marks) > MOST_MARKS else index
        shapes.setdefault(key, (each.subject, shape))
    yield from list(shapes.values())[:: max(1, -(-len(shapes) // MOST_MARKS))]
