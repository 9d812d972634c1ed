"""The figures that a config asks for: any column, and the phases of a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scalesweep.analysis.columns import COLUMNS
from scalesweep.analysis.phases import phases_of
from scalesweep.analysis.quantities import Quantity
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.analysis.values import MEASURED
from scalesweep.core.goals import SECONDS
from scalesweep.core.points import is_number
from scalesweep.present.axes import value_axis
from scalesweep.present.figures.times import MOST_LABELLED_POINTS, rows_figure, time_figures
from scalesweep.present.files import metric_columns
from scalesweep.present.marks import mark
from scalesweep.present.style import PALETTE, Drawing, legend
from scalesweep.present.view import SweepView


@dataclass(frozen=True, kw_only=True)
class _OfTheTable(Quantity):
    """A column that holds one point against another, as the speed-up does."""

    table: SweepTable

    def of(self, result: PointResult) -> float:
        value = COLUMNS[self.column].value(result, self.table)
        return value if is_number(value) else math.nan


def column_figures(table: SweepTable, view: SweepView, columns: Sequence[str]) -> Iterator[Drawing]:
    for quantity in map(table.quantity, dict.fromkeys(columns)):
        if quantity not in table.objectives and quantity.column not in table.parameters:
            is_of_the_table = quantity.column in COLUMNS.keys() - MEASURED.keys()
            if is_of_the_table and quantity.column not in metric_columns(table):
                quantity = _OfTheTable(quantity.column, unit=quantity.unit, table=table)
            yield from time_figures(table, view, quantity)


def phase_figures(table: SweepTable, view: SweepView, names: Sequence[str]) -> Iterator[Drawing]:
    phases = {result: found for result in table.ok if (found := phases_of(result, names, table))}
    if not phases:
        return
    results = list(phases)[:: math.ceil(len(phases) / MOST_LABELLED_POINTS)]
    parts = {
        view._label(name): np.array([phases[result].get(name, 0.0) for result in results])
        for name in dict.fromkeys(names)
        if any(name in phases[result] for result in results)
    }
    times = np.array([result.seconds for result in results])
    rest = np.maximum(times - sum(parts.values()), 0)
    figure, axes = rows_figure(results, table, view)
    left, rows = np.zeros(len(results)), range(len(results))
    for index, (label, widths) in enumerate(parts.items()):
        axes.barh(rows, widths, 0.7, left, label=label, color=PALETTE[index % len(PALETTE)])
        left = left + widths
    if (rest > 0.02 * times).any():
        axes.barh(rows, rest, 0.7, left, label="the rest", color="#bbbbbb")
    for row, result in enumerate(results):
        mark(axes, result, (0, row - 0.35), (left[row] + rest[row], row + 0.35))
    value_axis(axes, "x", *view._axis(table.quantity(SECONDS)))
    axes.grid(False, axis="y")
    legend(figure)
    caption = "The parts of each point's time"
    caption += (
        f", for {len(results)} of the {len(phases):,}." if len(results) < len(phases) else "."
    )
    if (left > 1.2 * times).any():
        caption += " They add up to more than the time, so they overlap or have another unit."
    yield figure, caption
