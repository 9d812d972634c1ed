"""Changes: the time over revisions, and a suite's ratios between two settings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scalesweep.analysis.change import Change, Kind
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.terms import RevisionTerms
from scalesweep.present.axes import log_axis, value_axis
from scalesweep.present.changes import verdict_on
from scalesweep.present.findings.history import revisions_of
from scalesweep.present.findings.suites import sides_of
from scalesweep.present.marks import mark, mark_each
from scalesweep.present.style import NEUTRAL, PALETTE, Drawing, only_some, panels, shortened
from scalesweep.present.view import SweepView
from scalesweep.present.words import times

MOST_PANELS = 6
MOST_NAMED_STEPS = 4


def history_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    """Problems that have a step come first."""
    revisions = revisions_of(table)
    steps = [
        step
        for each in table.histories
        for step in each.pairs.values()
        if step.differs_in and step.new
    ]
    stepped = {step.result for step in steps}
    timed = [each for each in table.problems if any(r.has(table.objective) for r in each)]
    problems = sorted(timed, key=stepped.isdisjoint)[:MOST_PANELS]
    if not problems:
        return
    figure, all_axes = panels(len(problems), columns=1, size=(5.6, 2.6))
    for axes, problem in zip(all_axes, problems, strict=True):
        _draw_times(axes, problem, table, revisions)
        if revisions.is_range:
            _mark_steps(axes, [step for step in steps if step.result in problem], revisions)
        axes.set_title(shortened(view._named(problem[0], table.problem_names)))
        value_axis(axes, "y", *view._axis(table.objective))
    caption = (
        f"The {table.objective.noun} at each revision. Bars are 95% intervals of the ratio to the "
        "first. A hollow marker is a wrong answer, and a cross a revision that did not run."
    )
    yield figure, caption + only_some(problems, table.problems)


def _draw_times(
    axes: Any, problem: list[PointResult], table: SweepTable, revisions: RevisionTerms
) -> None:
    timed = [result for result in problem if result.has(table.objective)]
    x, y = [result.place for result in timed], np.array(list(map(table.objective.of, timed)))
    bars = np.array([_bar(result, timed[0], table) for result in timed]).T * abs(y)
    axes.errorbar(x, y, bars, color=NEUTRAL, marker="o", ls="-" if revisions.is_range else "")
    wrong = [result for result in timed if result.status != Status.OK]
    places, times = [r.place for r in wrong], list(map(table.objective.of, wrong))
    axes.plot(places, times, "o", color=NEUTRAL, mfc="white", zorder=3)
    failed = [result.place for result in problem if not result.is_timed]
    axes.plot(
        failed, [0.05] * len(failed), "x", color=PALETTE[3], transform=axes.get_xaxis_transform()
    )
    axes.set_xlim(-0.5, len(revisions.listed) - 0.5)
    mark_each(axes, timed, x, y)
    for result in problem:
        if not result.is_timed:
            mark(axes, result, (result.place, 0.05), transform=axes.get_xaxis_transform())
    if revisions.is_range:
        axes.set_xlabel(f"commits after {revisions.listed[0].name}")
        axes.locator_params("x", integer=True)
    else:
        names = [shortened(revision.name, 16) for revision in revisions.listed]
        axes.set_xticks(range(len(names)), names, rotation=0 if len(names) < 6 else 90)


def _bar(result: PointResult, base: PointResult, table: SweepTable) -> tuple[float, float]:
    """Below and above, as shares of its time."""
    if result.id == base.id:
        return 0.0, 0.0
    ratio = table.ratio(result, base)
    ratio = ratio.turned() if table.objective.is_maximized else ratio
    if not (ratio.has_interval and ratio.is_a_factor):
        return 0.0, 0.0
    return 1 - ratio.low / ratio.value, ratio.high / ratio.value - 1


def _mark_steps(axes: Any, steps: list[Change], revisions: RevisionTerms) -> None:
    for index, step in enumerate(steps):
        revision, ratio = revisions.listed[step.result.place], step.ratio
        axes.axvline(step.result.place - 0.5, color=PALETTE[0], lw=1, zorder=1)
        if index < MOST_NAMED_STEPS:
            size = times(ratio) if ratio and step.differs_in == ["time"] else verdict_on(step)
            is_late = step.result.place > len(revisions.listed) / 2
            axes.annotate(
                f" {shortened(revision.subject, 36)}: {size} ",
                (step.result.place - 0.5, 0.93 - 0.08 * index),
                xycoords=axes.get_xaxis_transform(),
                ha="right" if is_late else "left",
                size="small",
                bbox={"color": "white", "pad": 0},
                color=PALETTE[0],
            )


MOST_ROWS = 20


def change_figures(changes: list[Change], table: SweepTable) -> Iterator[Drawing]:
    """A suite's benchmarks differ too much in time for one axis, so their ratios are drawn."""
    sound = [each for each in changes if each.kind >= Kind.WORSE]
    ratios = {each: each.ratio for each in sound if each.ratio}
    largest = sorted(ratios, key=lambda change: -change.size)[:MOST_ROWS]
    if not (rows := sorted(largest, key=lambda change: -ratios[change].value)):
        return
    figure, (axes,) = panels(size=(5.2, 0.7 + 0.22 * len(rows)))
    axes.axvline(1, color=NEUTRAL, lw=0.8)
    for place, change in enumerate(rows):
        ratio, colour = ratios[change], PALETTE[0] if change.deciding else NEUTRAL
        axes.plot([ratio.low, ratio.high], [place, place], color=colour)
        axes.plot(ratio.value, place, "o", color=colour)
        mark(axes, change.result, (ratio.value, place))
    names = (" ".join(str(row.result[name]) for name in table.problem_names) for row in rows)
    axes.set_yticks(range(len(rows)), [shortened(name, 40) for name in names])
    setting, plain = sides_of(changes, table)
    what = ("1/" if table.objective.is_maximized else "") + table.objective.noun
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"{what} over that of {shortened(plain)}")
    log_axis(axes, "x")
    which = "The largest changes" if len(ratios) > len(rows) else "Each change"
    yield (
        figure,
        (
            f"{which} with {setting}. Bars are 95% intervals over the rounds. A grey one is not "
            f"shown to differ.{only_some(rows, changes, 'benchmarks')}"
        ),
    )
