"""A search's progress, and which settings it shows to matter."""

from collections.abc import Iterator

import numpy as np

from scalesweep.analysis.influence import Influence, influences_in_a_search
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.present.axes import value_axis
from scalesweep.present.figures.goals import goal_figures
from scalesweep.present.figures.settings import influence_figures
from scalesweep.present.marks import mark_each
from scalesweep.present.style import NEUTRAL, PALETTE, Drawing, legend, shortened, small_panels
from scalesweep.present.view import SweepView

MOST_PANELS = 4


def search_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    searches = influences_in_a_search(table)
    yield from goal_figures(table, view)
    yield from _progress(table, view, searches)
    yield from influence_figures(table, view, searches[-1])


def _progress(table: SweepTable, view: SweepView, searches: list[Influence]) -> Iterator[Drawing]:
    searches = [each for each in searches if any(r.id in each.scores for r in each.problem)]
    if not (searches := searches[-MOST_PANELS:]):
        return
    won = {decision.winner for decision in table.decisions}
    figure, all_axes = small_panels(len(searches))
    for axes, search in zip(all_axes, searches, strict=True):
        places = {r: at for at, r in enumerate(search.problem, 1) if r.id in search.scores}
        x, y = list(places.values()), np.array([_value(r, search, table) for r in places])
        best = np.maximum if table.objective.is_maximized else np.minimum
        axes.plot(x, y, ".", color=PALETTE[0], label="a correct setting", rasterized=len(x) > 200)
        axes.step(x, best.accumulate(y), where="post", color=NEUTRAL, label="best so far")
        for result, place, value in zip(places, x, y, strict=True):
            if result in won:
                axes.plot(place, value, "*", ms=11, color=PALETTE[3], label="won the final")
        mark_each(axes, places, x, y)
        axes.set_xlabel("settings tried")
        axes.set_title(shortened(view._named(search.problem[0], table.group_names)))
        axes.locator_params("x", integer=True)
        value_axis(axes, "y", *view._axis(table.objective))
    legend(figure)
    yield figure, "The search's first round of each setting. Fresh rounds then chose the winner."


def _value(result: PointResult, search: Influence, table: SweepTable) -> float:
    """A time goes by the chain of ratios, which cancels the machine's changes of speed."""
    if table.objective.is_time:
        return float(np.exp(search.scores[result.id]))
    return table.objective.of(result)
