"""The times themselves, drawn in the way that the sweep's shape allows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import seaborn

from scalesweep.analysis.evidence import grouped, others, seconds, values_of
from scalesweep.analysis.growth import magnitude, size_name
from scalesweep.analysis.table import Row, Table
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
    rest = sorted(others(table, along or ""), key=lambda name: name != "variant")
    series, split = rest[:1], rest[1:]
    fits = (
        len(grouped(table.timed, series)) <= MOST_SERIES
        and len(grouped(table.timed, split)) <= MOST_PANELS
    )
    if along and fits:
        yield _curves(table, view, along, series, split)
    elif len(table.timed) <= MOST_LABELLED_POINTS:
        yield _dots(table, view)
    else:
        yield _by_axis(table)


def _numeric_axis(table: Table) -> str | None:
    """A parameter whose values spread along a logarithmic axis, the size if it can be."""
    for name in filter(None, [size_name(table), *table.varying]):
        values = {row[name] for row in table.timed}
        places = sorted(magnitude(value) for value in values)
        usable = (
            name != "layout"
            and all(place > 0 for place in places)
            and len(set(places)) == len(values)
        )
        if (
            usable
            and len(values) >= 3
            and (places[-1] >= 2 * places[0] or len(values) > MOST_LABELLED_POINTS)
        ):
            return name
    return None


def _bars(rows: list[Row]) -> np.ndarray:
    return np.array(
        [[seconds(r) - r["seconds_low"], r["seconds_high"] - seconds(r)] for r in rows]
    ).T.clip(0)


def _curves(
    table: Table, view: SweepView, along: str, series: list[str], split: list[str]
) -> Drawing:
    groups = grouped(table.timed, split)
    figure, all_axes = panels(len(groups), sharex=True, sharey=True)
    labels = [assignments(values_of(rows[0], series)) for rows in grouped(table.timed, series)]
    for axes, group in zip(all_axes, groups, strict=True):
        for rows in grouped(sorted(group, key=lambda row: magnitude(row[along])), series):
            label = assignments(values_of(rows[0], series))
            index, x = labels.index(label), np.array([magnitude(row[along]) for row in rows])
            colour = view.colour(rows[0]) if series in ([], ["variant"]) else PALETTE[index]
            y, crowded = np.array([seconds(row) for row in rows]), len(rows) > 200
            axes.errorbar(
                x,
                y,
                _bars(rows),
                color=colour,
                marker="" if crowded else MARKERS[index],
                label=shortened(label),
                rasterized=crowded,
            )
            wrong = np.array([row["status"] != "ok" for row in rows])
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
    rows = table.timed
    figure, (axes,) = panels(size=(6.5, 0.6 + 0.27 * len(rows)))
    for place, row in enumerate(rows):
        colour = view.colour(row)
        fill: Any = colour if row["status"] == "ok" else "white"
        axes.errorbar(seconds(row), place, xerr=_bars([row]), color=colour, marker="o", mfc=fill)
        axes.annotate(
            duration(seconds(row)),
            (1.02, place),
            xycoords=axes.get_yaxis_transform(),
            va="center",
            size="small",
        )
    axes.set_yticks(
        range(len(rows)), [shortened(view.title(row), 60) or "the point" for row in rows]
    )
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="time per run")
    log_axis(axes, "x", time=True)
    return figure, f"Median time of each point, on a logarithmic axis. {_READING}"


def _by_axis(table: Table) -> Drawing:
    figure, all_axes = panels(len(table.varying), sharey=True)
    times = [seconds(row) for row in table.timed]
    for axes, name in zip(all_axes, table.varying, strict=True):
        labels = [str(row[name]) for row in table.timed]
        order = list(dict.fromkeys(labels))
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
        "band holds 80% of the points."
    )
    return figure, caption
