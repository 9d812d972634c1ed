"""What a find saw along its axis."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from scalesweep.findings.base import Analysis
from scalesweep.report.figures.times import curve, reading
from scalesweep.report.marks import mark_each
from scalesweep.report.style import (
    MARKERS,
    NEUTRAL,
    PALETTE,
    Drawing,
    legend,
    log_axis,
    shortened,
    small_panels,
)
from scalesweep.report.view import SweepView
from scalesweep.strategies.find.findings import Found, Visited
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import is_number
from scalesweep.worker.report import Status

MOST_PANELS = 4
_ERROR_FLOOR = 1e-17


def figures(analysis: Analysis, view: SweepView) -> Iterator[Drawing]:
    finds = [each.visited for each in analysis.of(Found)]
    finds = [found for found in finds if any(r.is_timed for r in _points(found))][:MOST_PANELS]
    if not finds:
        return
    figure, all_axes = small_panels(len(finds))
    timed = [result for found in finds for result in _points(found) if result.is_timed]
    # An error of 1 or 0 from a check that says only yes or no would show nothing.
    errors = {result.error for result in timed}
    by_error = not finds[0].aim.rivals and all(map(math.isfinite, errors)) and len(errors) > 2
    for axes, found in zip(all_axes, finds, strict=True):
        places = _along(axes, view, found)
        (_errors if by_error else _times)(axes, view, found, places)
        if found.line.outcome == "found":
            edge = found.results[found.line.edge][0]
            axes.axvline(places[edge], color=PALETTE[3], lw=1, zorder=1, label="the value found")
        axes.set_title(shortened(view._named(_points(found)[0], list(found.state.held))))
    legend(figure)
    along = view._label(finds[0].aim.along)
    if by_error:
        yield (
            figure,
            f"The error at each {along} that was tried. A hollow marker is a wrong answer.",
        )
    else:
        yield figure, f"Time at each {along} that was tried. {reading(timed)}"


def _points(found: Visited) -> list[PointResult]:
    """From the smallest value up."""
    places = sorted(found.results, reverse=found.aim.smallest)
    return [result for place in places for result in found.results[place]]


def _along(axes: Any, view: SweepView, found: Visited) -> dict[PointResult, float]:
    name, results = found.aim.along, _points(found)
    values = list(dict.fromkeys(result[name] for result in results))
    axes.set_xlabel(view._label(name))
    if not all(map(is_number, values)):
        axes.set_xticks(range(len(values)), [shortened(value, 12) for value in values])
        return {result: values.index(result[name]) for result in results}
    if min(values) > 0 and max(values) > 20 * min(values):
        axes.set_xlim(min(values) / 1.3, max(values) * 1.3)
        log_axis(axes, "x")
    return {result: result[name] for result in results}


def _times(axes: Any, view: SweepView, found: Visited, places: dict[PointResult, float]) -> None:
    for side in range(2 if found.aim.rivals else 1):
        own = {sides[side] for sides in found.results.values() if sides[side:]}
        if results := [result for result in places if result in own and result.is_timed]:
            label = shortened(view._named(results[0], found.aim.rivals))
            x = [places[result] for result in results]
            curve(axes, results, x, color=PALETTE[side], marker=MARKERS[side], label=label)
    axes.set_ylabel(view._label("seconds", "time per run"))
    log_axis(axes, "y", time=True)


def _errors(axes: Any, view: SweepView, found: Visited, places: dict[PointResult, float]) -> None:
    results = [result for result in places if result.is_timed]
    floor = max(_ERROR_FLOOR, min((r.error for r in results if r.error), default=0) / 10)
    x, y = [places[result] for result in results], [max(r.error, floor) for r in results]
    fills = [PALETTE[0] if result.status == Status.OK else (1, 1, 1) for result in results]
    axes.scatter(x, y, c=np.array(fills), edgecolors=[PALETTE[0]], zorder=3)
    mark_each(axes, results, x, y)
    if tolerance := results[0].error_tolerance:
        axes.axhline(tolerance, color=NEUTRAL, linestyle=":", label="tolerance")
    axes.set_ylabel(view._label("error"))
    log_axis(axes, "y")
