"""The figures of a trade-off, and of a choice over many inputs."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from scalesweep.analysis.accuracy import WorkPrecision, work_precision
from scalesweep.analysis.columns import TIME_COLUMN
from scalesweep.analysis.decision import Decision
from scalesweep.analysis.table import SweepTable
from scalesweep.present.axes import PointLabels, log_axis, value_axis
from scalesweep.present.figures.times import MOST_SERIES, bars, hollow_markers, is_usable
from scalesweep.present.marks import mark, mark_each
from scalesweep.present.style import (
    MARKERS,
    NEUTRAL,
    PALETTE,
    Drawing,
    legend,
    only_some,
    shortened,
    small_panels,
)
from scalesweep.present.view import SweepView

MOST_PANELS = 4
MOST_LABELS = 10


def goal_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    every = list(work_precision(table))
    if diagrams := [each for each in every if len(each.methods) <= MOST_SERIES][-MOST_PANELS:]:
        figure, caption = _work_precision(diagrams, table, view)
        yield figure, caption + only_some(diagrams, every)
    fronts = [each for each in table.decisions if each.front][-MOST_PANELS:]
    for place in range(1, len(table.objectives)) if fronts else ():
        figure, caption = _fronts(fronts, place, table, view)
        yield figure, caption + only_some(fronts, table.decisions)
    overall = [each for each in table.decisions if each.inputs[1:] and len(each.standings) > 1]
    overall = [each for each in overall if all(map(each.behind_the_best, each.standings))]
    if overall and not fronts:
        figure, caption = _profiles(drawn := overall[-MOST_PANELS:], table, view)
        settings = max((each.standings for each in drawn), key=len)
        caption += only_some(range(MOST_SERIES), settings, "settings")
        yield figure, caption + only_some(drawn, table.decisions)


def _work_precision(diagrams: list[WorkPrecision], table: SweepTable, view: SweepView) -> Drawing:
    figure, all_axes = small_panels(len(diagrams))
    time, looks = TIME_COLUMN, dict[str, int]()
    for axes, diagram in zip(all_axes, diagrams, strict=True):
        for method in diagram.methods:
            label = shortened(view._named(method[0], diagram.method_names))
            index = looks.setdefault(label, len(looks)) % MOST_SERIES
            look: Any = {"color": PALETTE[index], "marker": MARKERS[index]}
            x, y = (
                np.array(list(map(diagram.error.of, method))),
                np.array(list(map(time.of, method))),
            )
            axes.errorbar(x, y, bars(method, time), label=label, **look)
            hollow = ~np.array(list(map(is_usable, method)))
            axes.plot(x[hollow], y[hollow], ls="", mfc="white", zorder=3, **look)
            mark_each(axes, method, x, y)
        if exact := [result for result in diagram.exact if is_usable(result)]:
            quickest = min(exact, key=time.of)
            name = shortened(view._named(quickest, diagram.method_names))
            axes.axhline(time.of(quickest), color=NEUTRAL, ls="--", label=f"no error: {name}")
        value_axis(axes, "x", *view._axis(diagram.error))
        value_axis(axes, "y", *view._axis(time))
        axes.set_title(shortened(view._named(diagram.methods[0][0], table.problem_names)))
    legend(figure)
    drawn = [result for diagram in diagrams for method in diagram.methods for result in method]
    caption = (
        f"Work and precision, as {view._label(diagrams[0].step)} changes. Lower left is better."
    )
    return figure, f"{caption} {hollow_markers(drawn)}".strip()


def _fronts(fronts: list[Decision], place: int, table: SweepTable, view: SweepView) -> Drawing:
    """The fronts in the first objective and one other."""
    figure, all_axes = small_panels(len(fronts))
    for axes, choice in zip(all_axes, fronts, strict=True):
        columns = choice.columns[0], choice.columns[place]
        at = {
            each: (choice.value(each, columns[0]), choice.value(each, columns[1]))
            for each in choice.contenders
        }
        front = sorted(choice.front, key=at.__getitem__)
        if beaten := [at[key] for key in at.keys() - set(front)]:
            look = {"color": NEUTRAL, "alpha": 0.5, "rasterized": len(beaten) > 200}
            axes.plot(*zip(*beaten, strict=True), ".", label="beaten", **look)
        line = "-" if len(table.objectives) == 2 else ""
        axes.plot(*zip(*map(at.__getitem__, front), strict=True), f"o{line}", label="the front")
        for key in at:
            mark(axes, key, at[key])
        labelled = front[:: -(-len(front) // MOST_LABELS)]
        PointLabels(
            axes,
            {shortened(view._named(r, table.setting_names), 28): at[r] for r in labelled},
        )
        axes.margins(0.15)
        value_axis(axes, "x", *view._axis(table.objective))
        value_axis(axes, "y", *view._axis(table.objectives[place]))
        axes.set_title(shortened(view._named(choice.first, table.group_names)))
    legend(figure)
    return figure, "The settings that nothing beats on all counts."


def _profiles(decisions: list[Decision], table: SweepTable, view: SweepView) -> Drawing:
    """Performance profiles, as Dolan and Moré (2002) draw them."""
    figure, all_axes = small_panels(len(decisions))
    looks: dict[str, int] = {}
    for axes, overall in zip(all_axes, decisions, strict=True):
        records = {
            each: overall.behind_the_best(each) for each in islice(overall.standings, MOST_SERIES)
        }
        end = 1.2 * max(map(max, records.values()))
        for setting, behind in records.items():
            label = shortened(view._named(setting, table.setting_names))
            index, count = looks.setdefault(label, len(looks)) % len(PALETTE), len(behind)
            order = np.argsort(behind)
            x, y = np.array(behind)[order], np.arange(1, count + 1) / count
            look: Any = {"color": PALETTE[index], "label": label, "where": "post"}
            axes.step(
                [1, *x, end], [0, *y, 1], lw=2.4 if setting is overall.leader else 1.2, **look
            )
            mark_each(axes, [overall.settings[setting][at] for at in order], x, y)
        axes.set(xlabel="factor behind the best setting of an input", ylabel="share of the inputs")
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
        log_axis(axes, "x")
        axes.set_xlim(left=0.97)
        axes.set_title(shortened(view._named(overall.first, table.group_names)))
    legend(figure)
    return figure, (
        f"Performance profile of {table.objective.noun}. It is the share of the inputs on which a "
        "setting is within a factor of the best. The thick line leads over all of them."
    )
