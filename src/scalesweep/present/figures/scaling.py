"""Speed-up and efficiency against cores."""

from collections.abc import Iterator

import numpy as np

from scalesweep.analysis.scaling import Series
from scalesweep.analysis.table import SweepTable
from scalesweep.present.axes import log_axis
from scalesweep.present.marks import mark_each
from scalesweep.present.style import MARKERS, NEUTRAL, PALETTE, Drawing, legend, panels, shortened
from scalesweep.present.view import SweepView

MOST_DRAWN_SERIES = 8

_WIDEST_LINEAR_RANGE = 8
"""The largest factor between counts that still gets a linear axis."""


def scaling_figures(table: SweepTable, view: SweepView, is_weak: bool) -> Iterator[Drawing]:
    """One for the cores, and one for the GPUs."""
    for on_gpus in (False, True):
        alike = [
            s for s in table.series if bool(s.power) == is_weak and s.resource.is_of_gpus == on_gpus
        ]
        if alike:
            yield _figure(alike, view, is_weak)


def _figure(alike: list[Series], view: SweepView, is_weak: bool) -> Drawing:
    figure, (axes,) = panels(size=(5.2, 2.9))
    drawn, resource, column = alike[:MOST_DRAWN_SERIES], alike[0].resource, alike[0].column
    for series, marker, colour in zip(drawn, MARKERS, PALETTE, strict=False):
        ratios = [gain.efficiency if is_weak else gain.speedup for gain in series.gains]
        y = np.array([ratio.value for ratio in ratios])
        ends = np.array([[r.low, r.high] if r.has_interval else [r.value] * 2 for r in ratios]).T
        label = shortened(view._named(series.line[0], series.held))
        axes.errorbar(
            series.counts, y, abs(ends - y), marker=marker, color=colour, capsize=2, label=label
        )
        mark_each(axes, series.line, series.counts, y)
    counts = sorted({count for series in drawn for count in series.counts})
    is_wide, by = (
        counts[-1] > _WIDEST_LINEAR_RANGE * counts[0],
        f" in {column.name}" * (not column.is_time),
    )
    if is_wide:
        log_axis(axes, "x")
    shown = counts[:: -(-len(counts) // 10)]
    axes.set_xticks(shown, [f"{count:,}" for count in shown])
    axes.set_xlabel(view._label("GPUs" if resource.is_of_gpus else "cores"))
    if is_weak:
        axes.axhline(1, color=NEUTRAL, linestyle=":", label="ideal")
        axes.set(ylabel=view._label("efficiency"), ylim=(0, max(1.1, axes.get_ylim()[1])))
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
        caption = f"Weak scaling: the efficiency{by} at equal work per {resource.noun}."
    else:
        for first in {series.counts[0] for series in drawn}:
            ideal = np.array([first, counts[-1]])
            axes.plot(ideal, ideal / first, color=NEUTRAL, linestyle=":", label="ideal")
        axes.set_ylabel(view._label("speedup", "speed-up"))
        if is_wide:
            log_axis(axes, "y")
        else:
            axes.set_ylim(0, None)
        caption = f"Strong scaling: the speed-up{by} over the fewest {resource.noun}s."
    legend(figure)
    more = f" The {len(drawn)} longest of {len(alike):,} series are drawn." * (drawn != alike)
    return figure, f"{caption} Bars are 95% intervals.{more}"
