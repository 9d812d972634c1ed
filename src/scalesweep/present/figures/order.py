"""Which figures a sweep gets, and in which order."""

from collections.abc import Iterator
from itertools import islice

from scalesweep.analysis.ceilings import Share
from scalesweep.analysis.influence import influence_in_a_grid
from scalesweep.analysis.matching import changes_from_the_plain
from scalesweep.analysis.table import SweepTable
from scalesweep.core.sweeps import Presentation
from scalesweep.core.terms import FindTerms, RevisionTerms, SearchTerms
from scalesweep.present.figures.chosen import column_figures, phase_figures
from scalesweep.present.figures.edges import edge_figures
from scalesweep.present.figures.evidence import mesh_figures, pareto_figures, roofline
from scalesweep.present.figures.goals import goal_figures
from scalesweep.present.figures.history import change_figures, history_figures
from scalesweep.present.figures.scaling import scaling_figures
from scalesweep.present.figures.settings import influence_figures, search_figures
from scalesweep.present.figures.times import shows_each_point, time_figures
from scalesweep.present.findings.plotted import leading_columns
from scalesweep.present.style import Drawing
from scalesweep.present.view import SweepView

FEW_POINTS = 12


def main_figures(table: SweepTable, view: SweepView, asked: Presentation) -> Iterator[Drawing]:
    """The first is the one that shows the verdict."""
    if table.timed:
        own = _BY_STRATEGY.get(table.sweep.strategy.key, _grid_figures)(table, view)
        is_about_results = table.sweep.strategy.key not in _BY_STRATEGY and not table.sweep.predict
        results = leading_columns(table, asked.plot) if is_about_results else []
        yield from islice(own, 0 if results and results[0] not in table.objectives else 1)
        yield from column_figures(table, view, [*(each.name for each in results), *asked.plot])
        yield from phase_figures(table, view, asked.phases)
        yield from own


def _grid_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    # Each of these runs once, so that one which is moved ahead is left out later.
    of_times, strong = time_figures(table, view), scaling_figures(table, view, is_weak=False)
    trades, influences = (
        pareto_figures(table, view),
        influence_figures(table, view, influence_in_a_grid(table)),
    )
    if table.sweep.predict:
        from scalesweep.present.figures.forecasts import forecast_figures

        yield from forecast_figures(table, view)
    yield from goal_figures(table, view)
    yield from scaling_figures(table, view, is_weak=True)
    for changes in changes_from_the_plain(table):
        yield from change_figures(changes, table)
    if any(
        s.counts[2:] and {*table.setting_names} <= {*s.resource.parameters} for s in table.series
    ):
        yield from strong
    if table.limits_for(table.results):
        yield from trades
    if (len(table.problems) == 1 and len(table.timed) > FEW_POINTS) or not shows_each_point(table):
        yield from influences
    further = (d for each in table.objectives[1:] for d in time_figures(table, view, each))
    for drawings in (of_times, further, strong, influences, trades):
        yield from drawings


_BY_STRATEGY = {
    FindTerms.key: edge_figures,
    SearchTerms.key: search_figures,
    RevisionTerms.key: history_figures,
}


def last_figures(table: SweepTable, view: SweepView, shares: list[Share]) -> Iterator[Drawing]:
    yield from roofline(table, view, shares)
    yield from mesh_figures(table)
