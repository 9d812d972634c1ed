"""Speed-up and efficiency against cores."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scalesweep.analysis.hardware import (
    Resource,
    fastest_by_count,
    gain,
    resources,
    series,
    weak_efficiency,
    weak_series,
)
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.present.axes import log_axis
from scalesweep.present.marks import mark_each
from scalesweep.present.style import MARKERS, NEUTRAL, PALETTE, Drawing, legend, panels, shortened
from scalesweep.present.view import SweepView

MOST_LINES = 8
_WIDEST_LINEAR_RANGE = 8
"""As a factor. An interval may be open at one end."""


def strong_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    for resource in resources(table):
        if lines := sorted(series(table, resource), key=lambda line: -line[0].seconds):
            held = table.others(*resource.parameters)
            figure, axes, counts = _plot(table, view, resource, lines, held)
            for first in {resource.count(line[0]) for line in lines[:MOST_LINES]}:
                ideal = np.array([first, counts[-1]])
                axes.plot(ideal, ideal / first, color=NEUTRAL, linestyle=":", label="ideal")
            axes.set_ylabel(view._label("speedup", "speed-up"))
            if counts[-1] > _WIDEST_LINEAR_RANGE * counts[0]:
                log_axis(axes, "y")
            else:
                axes.set_ylim(0, None)
            legend(figure)
            caption = f"Strong scaling: the speed-up{_by(table)} over the fewest {resource.noun}s."
            yield figure, f"{caption} {_reading(lines)}"


def weak_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    for resource in resources(table):
        if found := list(weak_series(table, resource)):
            lines = [fastest_by_count(table, weak.results, resource) for weak in found]
            figure, axes, _ = _plot(table, view, resource, lines, found[0].held, is_weak=True)
            axes.axhline(1, color=NEUTRAL, linestyle=":", label="ideal")
            axes.set(ylabel=view._label("efficiency"), ylim=(0, max(1.1, axes.get_ylim()[1])))
            axes.yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
            legend(figure)
            caption = f"Weak scaling: the efficiency{_by(table)} at equal work per {resource.noun}."
            yield figure, f"{caption} {_reading(lines)}"


def _by(table: SweepTable) -> str:
    objective = table.for_scaling.objective
    return "" if objective.is_time else f" in {objective.name}"


def _reading(lines: list[list[PointResult]]) -> str:
    more = f" The {MOST_LINES} longest of {len(lines):,} series are drawn."
    return "Bars are 95% intervals." + (more if lines[MOST_LINES:] else "")


def _plot(
    table: SweepTable,
    view: SweepView,
    resource: Resource,
    lines: list[list[PointResult]],
    held: Sequence[str],
    is_weak: bool = False,
) -> tuple[Any, Any, list[int]]:
    """Each line's first time over its others."""
    figure, (axes,) = panels(size=(5.2, 2.9))
    for line, marker, colour in zip(lines[:MOST_LINES], MARKERS, PALETTE, strict=False):
        x, ratios = list(map(resource.count, line)), [gain(table, line[0], r) for r in line]
        if is_weak:
            ratios = [weak_efficiency(table, line[0], r, resource.count(r) / x[0]) for r in line]
        y = np.array([ratio.value for ratio in ratios])
        ends = np.array([[r.low, r.high] if r.has_interval else [r.value] * 2 for r in ratios]).T
        label = shortened(view._named(line[0], held))
        axes.errorbar(x, y, abs(ends - y), marker=marker, color=colour, capsize=2, label=label)
        mark_each(axes, line, x, y)
    counts = sorted({resource.count(result) for line in lines[:MOST_LINES] for result in line})
    if counts[-1] > _WIDEST_LINEAR_RANGE * counts[0]:
        log_axis(axes, "x")
    shown = counts[:: -(-len(counts) // 10)]
    axes.set_xticks(shown, [f"{count:,}" for count in shown])
    usual = "GPUs" if resource.noun == "GPU" else "cores"
    axes.set_xlabel(view._label(usual))
    return figure, axes, counts
