"""The times or any other column, drawn in the way that the sweep's shape allows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from scalesweep.analysis.columns import Column
from scalesweep.analysis.results import PointResult, grouped, magnitude
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import SECONDS
from scalesweep.core.points import is_number
from scalesweep.core.report import Flaw, Status
from scalesweep.present.axes import log_axis, value_axis
from scalesweep.present.figures.medians import medians_by_parameter
from scalesweep.present.marks import mark, mark_each
from scalesweep.present.style import (
    MARKERS,
    PALETTE,
    Drawing,
    is_for_print,
    legend,
    panels,
    shortened,
)
from scalesweep.present.view import SweepView

MOST_LABELLED_POINTS = 24
MOST_SERIES = 8
MOST_PANELS = 6
_DECADES = 30


def time_figures(
    table: SweepTable, view: SweepView, quantity: Column | None = None, is_a_result: bool = False
) -> Iterator[Drawing]:
    """Figures of a column, which is by default the sweep's objective.

    Times span decades. A result, such as an energy, gets linear axes unless it does so too.
    """
    quantity = quantity or table.objective
    drawn = [result for result in table.timed if not math.isnan(quantity.of(result))]
    if len(drawn) < len(table.timed):
        kept = set(drawn)
        problems = [[result for result in each if result in kept] for each in table.problems]
        table = table.narrowed(drawn, list(filter(None, problems)))
    if not drawn:
        return
    if arrangement := _as_curves(table, is_a_result):
        yield _curves(table, view, quantity, *arrangement, is_a_result)
    elif len(drawn) <= MOST_LABELLED_POINTS:
        yield _dots(table, view, quantity)
    elif table.ok:
        yield medians_by_parameter(table, view, quantity)


def shows_each_point(table: SweepTable) -> bool:
    return bool(_as_curves(table)) or len(table.timed) <= MOST_LABELLED_POINTS


def is_usable(result: PointResult) -> bool:
    """The others get hollow markers."""
    return result.is_sound and not result.misses


def _as_curves(
    table: SweepTable, may_be_linear: bool = False
) -> tuple[str, list[str], list[str]] | None:
    """The parameter along the axis, those that make the curves, and those that make the panels."""
    numbers = (n for n in table.varying if may_be_linear and _has_three_numbers(table, n))
    if (along := _numeric_axis(table) or next(numbers, None)) is None:
        return None
    rest = sorted(table.others(along), key=lambda name: name != table.roles.variant)
    if any(along in axis and set(axis) & set(rest) for axis in table.sweep.axes):
        return None  # Zipped, each curve would be one point.
    for series, split in ((rest, []), (rest[:1], rest[1:])):
        fits_a_panel = len(grouped(table.timed, series)) <= MOST_SERIES
        if fits_a_panel and len(grouped(table.timed, split)) <= MOST_PANELS:
            return along, series, split
    return None


def reading(results: Sequence[PointResult], quantity: Column) -> str:
    if not bars(results, quantity).any():
        return hollow_markers(results)
    text = "Bars are 95% intervals over the rounds"
    if not all(result.interval(quantity) for result in results):
        text += ", and a point with too few has none"
    return f"{text}. {hollow_markers(results)}".strip()


def hollow_markers(results: Sequence[PointResult]) -> str:
    unusable = (result for result in results if not is_usable(result))
    kinds = {"beyond the limits" if r.is_sound else _kind_of_fault(r) for r in unusable}
    return f"A hollow marker is {' or '.join(sorted(kinds))}." if kinds else ""


def _kind_of_fault(result: PointResult) -> str:
    if not result.flaw:
        return "a wrong answer"
    return "a disputed answer" if result.flaw[0] is Flaw.DISPUTED else "an unreal time"


def _numeric_axis(table: SweepTable) -> str | None:
    """A parameter whose values spread along a logarithmic axis, the size if it can be."""
    for name in filter(None, [table.sweep.size, *table.varying]):
        values = {result[name]: magnitude(result, name) for result in table.timed}
        places = sorted(values.values())
        usable = all(place > 0 for place in places) and len(set(places)) == len(values)
        if (
            usable
            and len(values) >= 3
            and (places[-1] >= 2 * places[0] or len(values) > MOST_LABELLED_POINTS)
        ):
            return name
    return None


def _has_three_numbers(table: SweepTable, name: str) -> bool:
    values = {result[name] for result in table.timed}
    return len(values) >= 3 and all(map(is_number, values))


def _place(result: PointResult, name: str) -> float:
    return float(result[name]) if is_number(result[name]) else magnitude(result, name)


def _spans_decades(values: Iterable[float]) -> bool:
    low, *_, high = sorted([*set(values)] * 2)
    return low > 0 and high > _DECADES * low


def bars(results: Sequence[PointResult], quantity: Column) -> np.ndarray:
    values = list(map(quantity.of, results))
    ends = [
        r.interval(quantity) or (value, value) for r, value in zip(results, values, strict=True)
    ]
    return np.asarray(abs(np.array(ends).T - values))


def _curves(
    table: SweepTable,
    view: SweepView,
    quantity: Column,
    along: str,
    series: list[str],
    split: list[str],
    may_be_linear: bool,
) -> Drawing:
    groups = grouped(table.timed, split)
    size = (3.0, 2.6) if groups[1:] else (5.2, 2.9)
    figure, all_axes = panels(len(groups), size=size, sharex=True, sharey=True)
    labels = [view._named(results[0], series) for results in grouped(table.timed, series)]
    for axes, group in zip(all_axes, groups, strict=True):
        for results in grouped(sorted(group, key=lambda result: _place(result, along)), series):
            label = view._named(results[0], series)
            index, by_variant = labels.index(label), series in ([], [table.roles.variant])
            colour = view.colour(results[0]) if by_variant else PALETTE[index]
            x = [_place(result, along) for result in results]
            look = {"color": colour, "marker": MARKERS[index], "label": shortened(label)}
            curve(axes, results, x, quantity, **look)
        axes.set(title=shortened(view._named(group[0], split)), xlabel=view._label(along))
    if not may_be_linear or _spans_decades(_place(result, along) for result in table.timed):
        for axes in all_axes:
            log_axis(axes, "x")
    is_linear = may_be_linear and not _spans_decades(map(quantity.of, table.timed))
    value_axis(all_axes[0], "y", *view._axis(quantity), is_linear=is_linear)
    legend(figure)
    title = f"{_title(view, quantity)} against {view._label(along)}"
    return figure, f"{title}. {reading(table.timed, quantity)}"


def _title(view: SweepView, quantity: Column) -> str:
    return "Time" if quantity.name == SECONDS else view._label(quantity.name)


def curve(
    axes: Any, results: list[PointResult], x: Sequence[float], quantity: Column, **look: Any
) -> None:
    """The line joins the correct points only."""
    look["rasterized"] = len(results) > 200
    places, y = np.array(x), np.array(list(map(quantity.of, results)))
    correct = np.array([result.is_sound for result in results])
    usable = np.array(list(map(is_usable, results)))
    if correct.any():
        plain = {"marker": ""} if look["rasterized"] else {}
        axes.errorbar(
            places[correct], y[correct], bars(results, quantity)[:, correct], **look | plain
        )
        look["label"] = None
    if not usable.all():
        axes.plot(places[~usable], y[~usable], ls="", mfc="white", zorder=3, **look)
    mark_each(axes, results, x, y)


def _dots(table: SweepTable, view: SweepView, quantity: Column) -> Drawing:
    sign = quantity.sign
    results = [
        result
        for problem in table.problems
        for result in sorted(
            (r for r in problem if r.is_timed), key=lambda r: sign * quantity.of(r)
        )
    ]
    results.sort(key=lambda result: not result.is_sound)
    figure, axes = rows_figure(results, table, view)
    for place, result in enumerate(results):
        colour, value = view.colour(result), quantity.of(result)
        fill: Any = colour if is_usable(result) else "white"
        xerr = bars([result], quantity)
        axes.errorbar(value, place, xerr=xerr, color=colour, marker="o", mfc=fill)
        mark(axes, result, (value, place))
        is_best = table.is_best(result)
        is_best &= table.objectives == [quantity] and not table.sweep.goal.across
        remark = (
            ", best"
            if is_best
            else ", wrong" * (result.status != Status.OK) or ", left out" * bool(result.flaw)
        )
        axes.annotate(
            quantity.shown(value) + remark,
            (1.02, place),
            xycoords=axes.get_yaxis_transform(),
            va="center",
            size="small",
            weight="bold" if is_best else "normal",
        )
    value_axis(axes, "x", *view._axis(quantity))
    return figure, f"{_title(view, quantity)} of each point. {reading(results, quantity)}"


def rows_figure(results: list[PointResult], table: SweepTable, view: SweepView) -> tuple[Any, Any]:
    """A figure with a labelled row for each point, from the top down."""
    most = 24 if is_for_print() else 44
    labels = [_row_label([view._named(r, [name]) for name in table.varying], most) for r in results]
    lines = max((label.count("\n") for label in labels), default=0)
    figure, (axes,) = panels(size=(5.2, 0.5 + (0.27 + 0.17 * lines) * len(results)))
    axes.set_yticks(range(len(results)), labels)
    axes.set_ylim(len(results) - 0.5, -0.5)
    return figure, axes


def _row_label(parts: list[str], most: int) -> str:
    """On several lines where need be, since any of its values may be what tells two rows apart."""
    lines: list[str] = []
    for part in parts:
        if lines and len(f"{lines[-1]}, {part}") <= most:
            lines[-1] += f", {part}"
        else:
            lines.append(shortened(part, most + 4))
    return "\n".join(lines)
