"""The times themselves, drawn in the way that the sweep's shape allows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import seaborn

from scalesweep.analysis.growth import magnitude, size_name
from scalesweep.analysis.results import Result
from scalesweep.analysis.table import Table, grouped, is_number, values_of
from scalesweep.report.style import MARKERS, PALETTE, Drawing, legend, log_axis, panels, shortened
from scalesweep.report.view import SweepView
from scalesweep.wording import assignments, duration

MOST_LABELLED_POINTS = 32
MOST_SERIES = 8
MOST_PANELS = 6
_READING = (
    "Bars are 95% intervals, or the range of under six samples; a hollow marker is a wrong answer."
)


def time_figures(table: Table, view: SweepView) -> Iterator[Drawing]:
    if not table.timed:
        return
    along = _numeric_axis(table)
    rest = sorted(table.others(along), key=lambda name: name != table.roles.variant)
    series, split = rest[:1], rest[1:]
    fits = (
        len(grouped(table.timed, series)) <= MOST_SERIES
        and len(grouped(table.timed, split)) <= MOST_PANELS
    )
    if along and fits:
        yield _curves(table, view, along, series, split)
    elif len(table.timed) <= MOST_LABELLED_POINTS:
        yield _dots(table, view)
    elif table.ok:
        yield _by_axis(table)


def _numeric_axis(table: Table) -> str | None:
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


def _bars(results: list[Result]) -> np.ndarray:
    return np.array(
        [[r.seconds - r.seconds_low, r.seconds_high - r.seconds] for r in results]
    ).T.clip(0)


def _curves(
    table: Table, view: SweepView, along: str, series: list[str], split: list[str]
) -> Drawing:
    groups = grouped(table.timed, split)
    figure, all_axes = panels(len(groups), sharex=True, sharey=True)
    labels = [
        assignments(values_of(results[0], series)) for results in grouped(table.timed, series)
    ]
    for axes, group in zip(all_axes, groups, strict=True):
        for results in grouped(sorted(group, key=lambda result: magnitude(result, along)), series):
            label = assignments(values_of(results[0], series))
            index, x = (
                labels.index(label),
                np.array([magnitude(result, along) for result in results]),
            )
            colour = (
                view.colour(results[0]) if series in ([], [table.roles.variant]) else PALETTE[index]
            )
            y, crowded = np.array([result.seconds for result in results]), len(results) > 200
            axes.errorbar(
                x,
                y,
                _bars(results),
                color=colour,
                marker="" if crowded else MARKERS[index],
                label=shortened(label),
                rasterized=crowded,
            )
            wrong = np.array([result.status != "ok" for result in results])
            axes.plot(
                x[wrong],
                y[wrong],
                MARKERS[index],
                color=colour,
                mfc="white",
                zorder=3,
                rasterized=crowded,
            )
        axes.set(title=shortened(assignments(values_of(group[0], split))), xlabel=along)
    for axes in all_axes:
        log_axis(axes, "x")
        log_axis(axes, "y", time=True)
    all_axes[0].set_ylabel("time per run")
    legend(figure)
    return figure, f"Median time against {along}, on logarithmic axes. {_READING}"


def _dots(table: Table, view: SweepView) -> Drawing:
    results = table.timed
    figure, (axes,) = panels(size=(6.5, 0.6 + 0.27 * len(results)))
    for place, result in enumerate(results):
        colour = view.colour(result)
        fill: Any = colour if result.status == "ok" else "white"
        axes.errorbar(
            result.seconds, place, xerr=_bars([result]), color=colour, marker="o", mfc=fill
        )
        axes.annotate(
            duration(result.seconds),
            (1.02, place),
            xycoords=axes.get_yaxis_transform(),
            va="center",
            size="small",
        )
    axes.set_yticks(
        range(len(results)),
        [shortened(view.title(result), 60) or "the point" for result in results],
    )
    axes.set(ylim=(len(results) - 0.5, -0.5), xlabel="time per run")
    log_axis(axes, "x", time=True)
    return figure, f"Median time of each point, on a logarithmic axis. {_READING}"


def _by_axis(table: Table) -> Drawing:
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
        axes.set(xlabel=name, ylabel="time per run")
        log_axis(axes, "y", time=True)
    caption = (
        "Too many points to draw singly: the median time at each value of each parameter. The "
        "band holds 80% of the points. Wrong answers are left out."
    )
    return figure, caption
