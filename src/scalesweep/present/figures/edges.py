"""What a find saw along its axis."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from scalesweep.analysis.columns import Column
from scalesweep.analysis.edges import Edge
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import is_number
from scalesweep.core.report import Status
from scalesweep.present.axes import log_axis, value_axis
from scalesweep.present.figures.times import curve, reading
from scalesweep.present.marks import mark_each
from scalesweep.present.style import (
    MARKERS,
    NEUTRAL,
    PALETTE,
    Drawing,
    legend,
    only_some,
    shortened,
    small_panels,
)
from scalesweep.present.view import SweepView

MOST_PANELS = 4


def edge_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    finds = [find for find in table.edges if any(r.is_timed for r in _points(find))][:MOST_PANELS]
    if not finds:
        return
    figure, all_axes = small_panels(len(finds))
    timed = [result for find in finds for result in _points(find) if result.is_timed]
    # An error of 1 or 0 from a check that says only yes or no would show nothing.
    errors = {result.error for result in timed}
    limited = [] if finds[0].aim.rivals else sorted(table.sweep.goal.limited)
    shown = next((q for q in map(table.column, limited) if any(q.of(r) > 0 for r in timed)), None)
    by_error = not (finds[0].aim.rivals or shown) and all(map(math.isfinite, errors))
    by_error, shown = by_error and len(errors) > 2, shown or table.objective
    for axes, find in zip(all_axes, finds, strict=True):
        places = _along(axes, view, find)
        if by_error:
            _errors(axes, view, places)
        else:
            _values(axes, view, shown, find, places)
        if find.line.outcome == "found":
            edge = find.results[find.line.edge][0]
            axes.axvline(places[edge], color=PALETTE[3], lw=1, zorder=1, label="the value found")
        axes.set_title(shortened(view._named(_points(find)[0], list(find.state.held))))
    legend(figure)
    along = view._label(finds[0].aim.along)
    caption = f"The {shown.noun} at each value of {along} that was tried. {reading(timed, shown)}"
    if by_error:
        caption = f"The error at each value of {along} tried. A hollow marker is a wrong answer."
    yield figure, caption + only_some(finds, table.edges)


def _points(find: Edge) -> list[PointResult]:
    """A find's points, from the smallest value up."""
    places = sorted(find.results, reverse=find.aim.smallest)
    return [result for place in places for result in find.results[place]]


def _along(axes: Any, view: SweepView, find: Edge) -> dict[PointResult, float]:
    name, results = find.aim.along, _points(find)
    values = list(dict.fromkeys(result[name] for result in results))
    axes.set_xlabel(view._label(name))
    if not all(map(is_number, values)):
        axes.set_xticks(range(len(values)), [shortened(value, 12) for value in values])
        return {result: values.index(result[name]) for result in results}
    if min(values) > 0 and max(values) > 20 * min(values):
        axes.set_xlim(min(values) / 1.3, max(values) * 1.3)
        log_axis(axes, "x")
    return {result: result[name] for result in results}


def _values(
    axes: Any, view: SweepView, quantity: Column, find: Edge, places: dict[PointResult, float]
) -> None:
    for side in range(2 if find.aim.rivals else 1):
        own = {sides[side] for sides in find.results.values() if sides[side:]}
        if results := [
            result for result in places if result in own and not math.isnan(quantity.of(result))
        ]:
            label = shortened(view._named(results[0], find.aim.rivals))
            x = [places[result] for result in results]
            curve(
                axes, results, x, quantity, color=PALETTE[side], marker=MARKERS[side], label=label
            )
    value_axis(axes, "y", *view._axis(quantity))


def _errors(axes: Any, view: SweepView, places: dict[PointResult, float]) -> None:
    results = [result for result in places if result.is_timed]
    x, y = [places[result] for result in results], [result.error for result in results]
    fills = [PALETTE[0] if result.status == Status.OK else (1, 1, 1) for result in results]
    axes.scatter(x, y, c=np.array(fills), edgecolors=[PALETTE[0]], zorder=3)
    mark_each(axes, results, x, y)
    if tolerance := results[0].error_tolerance:
        axes.axhline(tolerance, color=NEUTRAL, linestyle=":", label="tolerance")
    value_axis(axes, "y", view._label("error"), "", with_zero=True)
