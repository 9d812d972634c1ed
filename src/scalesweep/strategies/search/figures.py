"""A search's progress, and which settings it shows to matter."""

from collections.abc import Iterator

import numpy as np

from scalesweep.findings.base import Analysis
from scalesweep.report.figures.settings import influence_figures
from scalesweep.report.marks import mark_each
from scalesweep.report.style import (
    NEUTRAL,
    PALETTE,
    Drawing,
    legend,
    log_axis,
    shortened,
    small_panels,
)
from scalesweep.report.view import SweepView
from scalesweep.strategies.search.findings import Coverage
from scalesweep.strategies.search.screening import ranked_scores
from scalesweep.tables.table import SweepTable
from scalesweep.worker.report import Status

MOST_PANELS = 4


def figures(analysis: Analysis, view: SweepView) -> Iterator[Drawing]:
    table, searches = analysis.table, analysis.of(Coverage)
    yield from _progress(table, view, searches)
    for found in searches[-1:]:
        yield from influence_figures(table, view, found.results, found.shares)


def _progress(table: SweepTable, view: SweepView, searches: list[Coverage]) -> Iterator[Drawing]:
    searches = [each for each in searches if any(r.status == Status.OK for r in each.results)]
    if not (searches := searches[-MOST_PANELS:]):
        return
    figure, all_axes = small_panels(len(searches))
    for axes, search in zip(all_axes, searches, strict=True):
        scores = ranked_scores({r.id: r.rounds for r in search.results}, table.sweep.rules())
        places = {r: at for at, r in enumerate(search.results, 1) if r.id in scores}
        x, y = list(places.values()), np.exp([scores[result.id] for result in places])
        axes.plot(x, y, ".", color=PALETTE[0], label="a correct setting", rasterized=len(x) > 200)
        axes.step(x, np.minimum.accumulate(y), where="post", color=NEUTRAL, label="fastest so far")
        for result, place, seconds in zip(places, x, y, strict=True):
            if result.standing and result.standing.verdict == "best":
                axes.plot(place, seconds, "*", ms=11, color=PALETTE[3], label="won the final")
        mark_each(axes, places, x, y)
        axes.set(xlabel="settings tried", ylabel=view._label("seconds", "time per run"))
        axes.set_title(shortened(view._named(search.results[0], table.problem_names)))
        axes.locator_params("x", integer=True)
        log_axis(axes, "y", time=True)
    legend(figure)
    yield figure, "The search's first round of each setting. Fresh rounds then chose the winner."
