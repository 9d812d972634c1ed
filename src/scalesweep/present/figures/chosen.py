"""The figures that a config asks for: any column, and the phases of a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scalesweep.analysis.columns import MEASURED, OF_A_SERIES, RESULT_COLUMNS, TIME_COLUMN, Column
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import is_number
from scalesweep.core.wording import SECONDS_IN
from scalesweep.present.axes import value_axis
from scalesweep.present.figures.times import MOST_LABELLED_POINTS, rows_figure, time_figures
from scalesweep.present.files import row_of
from scalesweep.present.marks import mark
from scalesweep.present.style import PALETTE, Drawing, legend, only_some
from scalesweep.present.view import SweepView


@dataclass(frozen=True)
class _OfTheTable(Column):
    """A column that only a whole row has, such as `relative`."""

    table: SweepTable | None = None

    def of(self, result: Any) -> float:
        value = row_of(result, self.table)[self.name] if self.table else None
        return float(str(value)) if is_number(value) else math.nan


def column_figures(table: SweepTable, view: SweepView, names: Sequence[str]) -> Iterator[Drawing]:
    for column in map(table.column, dict.fromkeys(names)):
        if column not in table.objectives and column.name not in table.parameters:
            is_of_the_row = column.name in {*RESULT_COLUMNS} - {*MEASURED, *OF_A_SERIES}
            drawn = _OfTheTable(column.name, column.unit, table=table) if is_of_the_row else column
            yield from time_figures(table, view, drawn, is_a_result=not column.is_time)


def phase_figures(table: SweepTable, view: SweepView, names: Sequence[str]) -> Iterator[Drawing]:
    phases = {result: own for result in table.ok if (own := phases_of(result, names, table))}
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
        axes.barh(rows, widths, 0.7, left, label=label, color=PALETTE[index % len(PALETTE)], lw=0)
        left = left + widths
    if (rest > 0.02 * times).any():
        axes.barh(rows, rest, 0.7, left, label="the rest", color="#bbbbbb", lw=0)
    for row, result in enumerate(results):
        mark(axes, result, (0, row - 0.35), (left[row] + rest[row], row + 0.35))
    value_axis(axes, "x", *view._axis(TIME_COLUMN))
    axes.grid(False, axis="y")
    legend(figure)
    caption = f"The parts of each point's time.{only_some(results, table.ok, 'correct points')}"
    if (left > 1.2 * times).any():
        caption += " They add up to more than the time, so they overlap or have another unit."
    yield figure, caption


def phases_of(result: PointResult, names: Sequence[str], table: SweepTable) -> dict[str, float]:
    """The parts of a time in seconds. One with no unit has that of a command's clock."""
    phases, reading = {}, table.sweep.study.reading
    for name in (name for name in names if name in result.metrics):
        value, unit = result.metrics[name], table.sweep.study.units.get(name, "")
        if reading and not (unit and is_number(value)):
            phases[name] = reading.as_seconds(value)
        elif is_number(value):
            phases[name] = float(str(value)) * SECONDS_IN.get(unit, 1.0)
    return {name: seconds for name, seconds in phases.items() if 0 <= seconds < math.inf}
