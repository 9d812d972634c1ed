"""Time over revisions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.present.axes import value_axis
from scalesweep.present.findings.base import Analysis
from scalesweep.present.findings.history import StepFound
from scalesweep.present.marks import mark, mark_each
from scalesweep.present.style import NEUTRAL, PALETTE, Drawing, panels, shortened
from scalesweep.present.view import SweepView
from scalesweep.present.words import times
from scalesweep.strategies.revisions.pairs import Between, revisions_of
from scalesweep.strategies.revisions.strategy import Revisions

MOST_PANELS = 4
MOST_NAMED_STEPS = 4
_KINDS = {"answer": "another answer", "value": "another value", "limits": "across a limit"}


def figures(analysis: Analysis, view: SweepView) -> Iterator[Drawing]:
    """Problems that have a step come first."""
    table, revisions = analysis.table, revisions_of(analysis.table)
    steps = [each.between for each in analysis.findings if isinstance(each, StepFound)]
    stepped = {step.after for step in steps}
    problems = [problem for problem in table.problems if any(r.has_a_cost for r in problem)]
    problems = sorted(problems, key=stepped.isdisjoint)[:MOST_PANELS]
    if not problems:
        return
    figure, all_axes = panels(len(problems), columns=1, size=(5.6, 2.6))
    for axes, problem in zip(all_axes, problems, strict=True):
        _draw_times(axes, problem, table, revisions)
        if revisions.is_range:
            _mark_steps(axes, [step for step in steps if step.after in problem], revisions)
        axes.set_title(shortened(view._named(problem[0], table.problem_names)))
        value_axis(axes, "y", *view._axis(table.objective))
    caption = (
        f"The {table.objective.name} at each revision. Bars are 95% intervals of the ratio to the "
        "first. A hollow marker is a wrong answer, and a cross a revision that did not run."
    )
    yield figure, caption


def _draw_times(
    axes: Any, problem: list[PointResult], table: SweepTable, revisions: Revisions
) -> None:
    timed = [result for result in problem if result.has_a_cost]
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


def _mark_steps(axes: Any, steps: list[Between], revisions: Revisions) -> None:
    for index, step in enumerate(steps):
        revision, ratio = revisions.listed[step.link.after], step.link.ratio
        axes.axvline(step.link.after - 0.5, color=PALETTE[0], lw=1, zorder=1)
        if index < MOST_NAMED_STEPS:
            kinds = (_KINDS[kind] for kind in step.link.differs_in if kind in _KINDS)
            size = next(kinds, step.after.status)
            if ratio and "time" in step.link.differs_in:
                size = times(ratio)
            is_late = step.link.after > len(revisions.listed) / 2
            axes.annotate(
                f" {shortened(revision.subject, 36)}: {size} ",
                (step.link.after - 0.5, 0.93 - 0.08 * index),
                xycoords=axes.get_xaxis_transform(),
                ha="right" if is_late else "left",
                size="small",
                bbox={"color": "white", "pad": 0},
                color=PALETTE[0],
            )
