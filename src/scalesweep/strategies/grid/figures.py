"""Which figures a grid gets. The first is the one that shows its verdict."""

from collections.abc import Iterator

from scalesweep.analysis.hardware import resources
from scalesweep.analysis.table import SweepTable
from scalesweep.present.figures import evidence, scaling, settings, times
from scalesweep.present.figures.goals import goal_figures
from scalesweep.present.figures.suites import change_figure
from scalesweep.present.findings.base import Analysis
from scalesweep.present.findings.influence import Influence
from scalesweep.present.findings.suites import SuiteChanges
from scalesweep.present.style import Drawing
from scalesweep.present.view import SweepView

FEW_POINTS = 12


def figures(analysis: Analysis, view: SweepView) -> Iterator[Drawing]:
    table = analysis.table
    of_times = times.time_figures(table, view)
    strong, weak = scaling.strong_figures(table, view), scaling.weak_figures(table, view)
    trade_offs = evidence.pareto_figures(table, view)
    influences = (
        drawing
        for found in analysis.of(Influence)
        for drawing in settings.influence_figures(table, view, found.problem, found.shares)
    )
    # Each of these runs once, so that one which is moved ahead is left out later.
    if table.sweep.predict:
        from scalesweep.present.figures.forecasts import forecast_figures

        yield from forecast_figures(table, view)
    yield from goal_figures(analysis, view)
    yield from weak
    yield from (change_figure(found, table) for found in analysis.of(SuiteChanges) if found.changes)
    if _is_about_scaling(table):
        yield from strong
    if table.limits_for(table.results):
        yield from trade_offs
    is_a_crowd = len(table.problems) == 1 and len(table.timed) > FEW_POINTS
    if is_a_crowd or not times.shows_each_point(table):
        yield from influences
    further = (d for each in table.objectives[1:] for d in times.time_figures(table, view, each))
    for drawings in (of_times, further, strong, influences, trade_offs):
        yield from drawings


def _is_about_scaling(table: SweepTable) -> bool:
    return any(
        set(table.setting_names) <= set(resource.parameters)
        and len(set(map(resource.count, table.ok))) > 2
        for resource in resources(table)
    )
