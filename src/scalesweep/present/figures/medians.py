"""A sweep with too many points to draw singly: a panel for each parameter."""

from typing import Any

import numpy as np

from scalesweep.analysis.columns import Column
from scalesweep.analysis.results import PointResult, grouped
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import is_number
from scalesweep.present.axes import value_axis
from scalesweep.present.marks import mark
from scalesweep.present.style import NEUTRAL, PALETTE, Drawing, panels, shortened
from scalesweep.present.view import SweepView

_MOST_MARKERS, _MOST_TICKS = 30, 6


def medians_by_parameter(table: SweepTable, view: SweepView, quantity: Column) -> Drawing:
    figure, all_axes = panels(len(table.varying), sharey=True)
    is_whole = True
    for axes, name in zip(all_axes, table.varying, strict=True):
        values = list(dict.fromkeys(result[name] for result in table.ok))
        values = sorted(values) if all(map(is_number, values)) else values
        places = {value: place for place, value in enumerate(values)}
        if results := _comparable(table, name, len(values)):
            _draw_medians(axes, grouped(results, [name]), places, name, quantity)
        else:
            x = [places[result[name]] for result in table.ok]
            axes.plot(x, list(map(quantity.of, table.ok)), ".", color=PALETTE[0], rasterized=True)
        if len(results) < len(table.ok):
            is_whole, count = False, f"{len(results):,} of {len(table.ok):,} points"
            axes.set_title(count if results else "each point")
        shown = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axes.set_xticks(shown, [shortened(values[at], 14) for at in shown], rotation=30, ha="right")
        axes.set_xlabel(view._label(name))
    value_axis(all_axes[0], "y", *view._axis(quantity))
    caption = (
        "There are too many points to draw singly. A line is the median at each value, its "
        "band holds 80% of the points, and a grey dot is the best. Wrong answers are left out."
    )
    lacking = " Where a point is missing, its like is left out at the panel's other values too."
    return figure, caption + lacking * (not is_whole)


def _comparable(table: SweepTable, name: str, count: int) -> list[PointResult]:
    """The points whose like is there at every value. A gap in a short one would raise a median."""
    zipped = [each for axis in table.sweep.axes if name in axis for each in axis]
    lines = grouped(table.ok, table.others(*zipped))
    return [r for line in lines if len({each[name] for each in line}) == count for r in line]


def _draw_medians(
    axes: Any, groups: list[list[PointResult]], places: dict[Any, int], name: str, quantity: Column
) -> None:
    groups = sorted(groups, key=lambda results: places[results[0][name]])
    x, best = range(len(groups)), max if quantity.is_maximized else min
    spreads = [np.percentile(list(map(quantity.of, each)), [10, 50, 90]) for each in groups]
    low, median, high = np.transpose(spreads)
    axes.fill_between(x, low, high, color=PALETTE[0], alpha=0.2, lw=0)
    axes.plot(x, median, color=PALETTE[0], marker="o" * (len(x) <= _MOST_MARKERS))
    leaders = [best(results, key=quantity.of) for results in groups]
    axes.plot(x, list(map(quantity.of, leaders)), ".", color=NEUTRAL, rasterized=len(x) > 200)
    for place, leader in enumerate(leaders):
        mark(axes, leader, (place, quantity.of(leader)))
