"""The times themselves, drawn in the way that the sweep's shape allows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import seaborn

from scalesweep.report.marks import mark, mark_each
from scalesweep.report.style import (
    MARKERS,
    NEUTRAL,
    PALETTE,
    Drawing,
    is_for_print,
    legend,
    log_axis,
    panels,
    shortened,
)
from scalesweep.report.view import SweepView
from scalesweep.tables.results import PointResult
from scalesweep.tables.sizes import magnitude, size_name
from scalesweep.tables.table import SweepTable, grouped, is_number
from scalesweep.wording import duration
from scalesweep.worker.report import Status

MOST_LABELLED_POINTS = 24
MOST_SERIES = 8
MOST_PANELS = 6


def time_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    if arrangement := _as_curves(table):
        yield _curves(table, view, *arrangement)
    elif len(table.timed) <= MOST_LABELLED_POINTS:
        yield _dots(table, view)
    elif table.ok:
        yield _by_axis(table, view)


def shows_each_point(table: SweepTable) -> bool:
    return bool(_as_curves(table)) or len(table.timed) <= MOST_LABELLED_POINTS


def _as_curves(table: SweepTable) -> tuple[str, list[str], list[str]] | None:
    """The parameter along the axis, those that make the curves, and those that make the panels."""
    if (along := _numeric_axis(table)) is None:
        return None
    rest = sorted(table.others(along), key=lambda name: name != table.roles.variant)
    if any(along in axis and set(axis) & set(rest) for axis in table.sweep.axes):
        return None  # Zipped, each curve would be one point.
    for series, split in ((rest, []), (rest[:1], rest[1:])):
        fits_a_panel = len(grouped(table.timed, series)) <= MOST_SERIES
        if fits_a_panel and len(grouped(table.timed, split)) <= MOST_PANELS:
            return along, series, split
    return None


def reading(results: Sequence[PointResult]) -> str:
    text = "Bars are 95% intervals over the rounds"
    if not all(result.interval for result in results):
        text += ", and a point with too few has none"
    if any(result.status != Status.OK for result in results):
        text += ". A hollow marker is a wrong answer"
    return f"{text}."


def _numeric_axis(table: SweepTable) -> str | None:
    """A parameter whose values spread along a logarithmic axis, the size if it can be."""
    for name in filter(None, [size_name(table), *table.varying]):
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


def _bars(results: list[PointResult]) -> np.ndarray:
    ends = np.array([result.interval or (result.seconds,) * 2 for result in results]).T
    return np.asarray(abs(ends - [result.seconds for result in results]))


def _curves(
    table: SweepTable, view: SweepView, along: str, series: list[str], split: list[str]
) -> Drawing:
    groups = grouped(table.timed, split)
    size = (3.0, 2.6) if groups[1:] else (5.2, 2.9)
    figure, all_axes = panels(len(groups), size=size, sharex=True, sharey=True)
    labels = [view._named(results[0], series) for results in grouped(table.timed, series)]
    for axes, group in zip(all_axes, groups, strict=True):
        for results in grouped(sorted(group, key=lambda result: magnitude(result, along)), series):
            label = view._named(results[0], series)
            index, by_variant = labels.index(label), series in ([], [table.roles.variant])
            colour = view.colour(results[0]) if by_variant else PALETTE[index]
            x = [magnitude(result, along) for result in results]
            curve(axes, results, x, color=colour, marker=MARKERS[index], label=shortened(label))
        axes.set(title=shortened(view._named(group[0], split)), xlabel=view._label(along))
    for axes in all_axes:
        log_axis(axes, "x")
        log_axis(axes, "y", time=True)
    all_axes[0].set_ylabel(view._label("seconds", "time per run"))
    legend(figure)
    return figure, f"Time against {view._label(along)}. {reading(table.timed)}"


def curve(axes: Any, results: list[PointResult], x: Sequence[float], **look: Any) -> None:
    """The line joins the correct points only."""
    look["rasterized"] = len(results) > 200
    places, y = np.array(x), np.array([result.seconds for result in results])
    correct, bars = np.array([result.status == Status.OK for result in results]), _bars(results)
    if correct.any():
        plain = {"marker": ""} if look["rasterized"] else {}
        axes.errorbar(places[correct], y[correct], bars[:, correct], **look | plain)
        look["label"] = None
    if not correct.all():
        axes.plot(places[~correct], y[~correct], ls="", mfc="white", zorder=3, **look)
    mark_each(axes, results, x, y)


def _dots(table: SweepTable, view: SweepView) -> Drawing:
    results = [
        result
        for problem in table.problems
        for result in sorted(
            problem, key=lambda result: (result.status != Status.OK, result.seconds)
        )
        if result.is_timed
    ]
    results.sort(key=lambda result: result.status != Status.OK)
    most = 24 if is_for_print() else 44
    labels = [_row_label([view._named(r, [name]) for name in table.varying], most) for r in results]
    lines = max((label.count("\n") for label in labels), default=0)
    figure, (axes,) = panels(size=(5.2, 0.5 + (0.27 + 0.17 * lines) * len(results)))
    for place, result in enumerate(results):
        colour = view.colour(result)
        fill: Any = colour if result.status == Status.OK else "white"
        axes.errorbar(
            result.seconds, place, xerr=_bars([result]), color=colour, marker="o", mfc=fill
        )
        mark(axes, result, (result.seconds, place))
        is_best = result.standing is not None and result.standing.verdict == "best"
        axes.annotate(
            duration(result.seconds) + (", best" if is_best else ""),
            (1.02, place),
            xycoords=axes.get_yaxis_transform(),
            va="center",
            size="small",
            weight="bold" if is_best else "normal",
        )
    axes.set_yticks(range(len(results)), labels)
    axes.set(ylim=(len(results) - 0.5, -0.5), xlabel=view._label("seconds", "time per run"))
    log_axis(axes, "x", time=True, is_narrow=is_for_print())
    return figure, f"Time of each point. {reading(results)}"


def _row_label(parts: list[str], most: int) -> str:
    """On several lines where need be, since any of its values may be what tells two rows apart."""
    lines: list[str] = []
    for part in parts:
        if lines and len(f"{lines[-1]}, {part}") <= most:
            lines[-1] += f", {part}"
        else:
            lines.append(shortened(part, most + 4))
    return "\n".join(lines)


def _by_axis(table: SweepTable, view: SweepView) -> Drawing:
    figure, all_axes = panels(len(table.varying), sharey=True)
    times = [result.seconds for result in table.ok]
    for axes, name in zip(all_axes, table.varying, strict=True):
        labels = [str(result[name]) for result in table.ok]
        values = list(dict.fromkeys(result[name] for result in table.ok))
        order = list(map(str, sorted(values) if all(map(is_number, values)) else values))
        places = dict(zip(order, range(len(order)), strict=True))
        x = [places[label] for label in labels]
        seaborn.lineplot(
            x=x,
            y=times,
            estimator="median",
            errorbar=("pi", 80),
            marker="o" if len(order) <= 30 else None,
            ax=axes,
        )
        shown = range(0, len(order), -(-len(order) // 6))
        axes.set_xticks(
            shown, [shortened(order[place], 14) for place in shown], rotation=30, ha="right"
        )
        for results in grouped(table.ok, [name]):
            fastest = min(results, key=lambda result: result.seconds)
            mark(axes, fastest, (places[str(fastest[name])], fastest.seconds))
        lowest = [min(r.seconds for r in results) for results in grouped(table.ok, [name])]
        at = [places[str(value)] for value in values]
        axes.plot(at, lowest, ".", color=NEUTRAL, rasterized=len(at) > 200)
        axes.set(xlabel=view._label(name), ylabel=view._label("seconds", "time per run"))
        log_axis(axes, "y", time=True)
    caption = (
        "Too many points to draw singly: the median time at each value of each parameter. The "
        "band holds 80% of the points, and a dot is the fastest. Wrong answers are left out."
    )
    return figure, caption
