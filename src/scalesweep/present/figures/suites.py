"""A suite's benchmarks differ too much in time for one axis, so their ratios are drawn."""

from scalesweep.analysis.table import SweepTable
from scalesweep.present.axes import log_axis
from scalesweep.present.findings.suites import SuiteChanges
from scalesweep.present.marks import mark
from scalesweep.present.style import NEUTRAL, PALETTE, Drawing, panels, shortened

MOST_ROWS = 20


def change_figure(found: SuiteChanges, table: SweepTable) -> Drawing:
    largest = sorted(found.changes, key=lambda change: -change.size)[:MOST_ROWS]
    rows = sorted(largest, key=lambda change: -change.ratio.value)
    figure, (axes,) = panels(size=(5.2, 0.7 + 0.22 * len(rows)))
    axes.axvline(1, color=NEUTRAL, lw=0.8)
    for place, change in enumerate(rows):
        colour = PALETTE[0] if change.outcome in ("slower", "faster") else NEUTRAL
        axes.plot([change.ratio.low, change.ratio.high], [place, place], color=colour)
        axes.plot(change.ratio.value, place, "o", color=colour)
        mark(axes, change.result, (change.ratio.value, place))
    names = (" ".join(str(row.result[name]) for name in table.problem_names) for row in rows)
    axes.set_yticks(range(len(rows)), [shortened(name, 40) for name in names])
    what = ("1/" if table.objective.is_maximized else "") + table.objective.name
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"{what} over that of {shortened(found.plain)}")
    log_axis(axes, "x")
    which = f"The {len(rows)} largest changes" if found.changes[len(rows) :] else "Each change"
    return figure, (
        f"{which} with {found.setting}. Bars are 95% intervals over the rounds. A grey one is not "
        "shown to differ."
    )
