"""A search's progress, and which settings it shows to matter."""

from collections.abc import Iterator

import numpy as np

from scalesweep.analysis.choices import choices
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.present.axes import value_axis
from scalesweep.present.figures.goals import goal_figures
from scalesweep.present.figures.settings import influence_figures
from scalesweep.present.findings.base import Analysis
from scalesweep.present.findings.searches import Coverage
from scalesweep.present.marks import mark_each
from scalesweep.present.style import NEUTRAL, PALETTE, Drawing, legend, shortened, small_panels
from scalesweep.present.view import SweepView

MOST_PANELS = 4


def figures(analysis: Analysis, view: SweepView) -> Iterator[Drawing]:
    table, searches = analysis.table, analysis.of(Coverage)
    yield from goal_figures(analysis, view)
    yield from _progress(table, view, searches)
    for found in searches[-1:]:
        yield from influence_figures(table, view, found.results, found.shares)


def _progress(table: SweepTable, view: SweepView, searches: list[Coverage]) -> Iterator[Drawing]:
    searches = [each for each in searches if any(r.id in each.scores for r in each.results)]
    if not (searches := searches[-MOST_PANELS:]):
        return
    leaders = ((each, each.ranking.leader) for each in choices(table))
    won = {result for each, key in leaders if key for result in each.results[key]}
    figure, all_axes = small_panels(len(searches))
    for axes, search in zip(all_axes, searches, strict=True):
        places = {r: at for at, r in enumerate(search.results, 1) if r.id in search.scores}
        x, y = list(places.values()), np.array([_value(r, search, table) for r in places])
        best = np.maximum if table.objective.is_maximized else np.minimum
        axes.plot(x, y, ".", color=PALETTE[0], label="a correct setting", rasterized=len(x) > 200)
        axes.step(x, best.accumulate(y), where="post", color=NEUTRAL, label="best so far")
        for result, place, value in zip(places, x, y, strict=True):
            if result in won:
                axes.plot(place, value, "*", ms=11, color=PALETTE[3], label="won the final")
        mark_each(axes, places, x, y)
        axes.set_xlabel("settings tried")
        axes.set_title(shortened(view._named(search.results[0], table.group_names)))
        axes.locator_params("x", integer=True)
        value_axis(axes, "y", *view._axis(table.objective))
    legend(figure)
    yield figure, "The search's first round of each setting. Fresh rounds then chose the winner."


def _value(result: PointResult, search: Coverage, table: SweepTable) -> float:
    """A time goes by the chain of ratios, which cancels the machine's changes of speed."""
    if table.objective.is_time:
        return float(np.exp(search.scores[result.id]))
    return table.objective.of(result)
