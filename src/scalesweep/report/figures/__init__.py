"""Which figures a sweep gets. The first is the one that shows its verdict."""

from collections.abc import Iterator, Sequence

from scalesweep.analysis.explored import Coverage, Found
from scalesweep.analysis.findings import Finding
from scalesweep.findings.ceilings import Share
from scalesweep.findings.fastest import limits_for
from scalesweep.findings.hotspots import Hotspots
from scalesweep.findings.influence import Influence
from scalesweep.report.figures import evidence, exploring, flames, scaling, settings, times
from scalesweep.report.style import Drawing
from scalesweep.report.view import SweepView
from scalesweep.strategies.revisions import figures as histories
from scalesweep.strategies.revisions.findings import Difference
from scalesweep.tables.hardware import resources
from scalesweep.tables.table import SweepTable

MOST_FLAME_GRAPHS = 3
FEW_POINTS = 12


def main_figures(
    table: SweepTable, view: SweepView, findings: Sequence[Finding]
) -> Iterator[Drawing]:
    if not table.timed:
        return
    if revisions := table.sweep.revisions:
        steps = [f for f in findings if isinstance(f, Difference) and f.link.differs_in]
        yield from histories.history_figures(table, view, revisions, steps)
    elif table.sweep.find:
        yield from exploring.find_figures(
            table, view, [f for f in findings if isinstance(f, Found)]
        )
    elif table.sweep.search:
        searches = [found for found in findings if isinstance(found, Coverage)]
        yield from exploring.progress_figures(table, view, searches)
        for found in searches[-1:]:
            yield from settings.influence_figures(
                table, view, Influence(found.results, found.shares)
            )
    else:
        yield from _of_a_grid(table, view, findings)
    for profiled in [found for found in findings if isinstance(found, Hotspots)][
        :MOST_FLAME_GRAPHS
    ]:
        yield flames.flame_figure(table, view, profiled)


def _of_a_grid(
    table: SweepTable, view: SweepView, findings: Sequence[Finding]
) -> Iterator[Drawing]:
    of_times = times.time_figures(table, view)
    strong, weak = scaling.strong_figures(table, view), scaling.weak_figures(table, view)
    trade_offs = evidence.pareto_figures(table, view)
    influences = (
        drawing
        for found in findings
        if isinstance(found, Influence)
        for drawing in settings.influence_figures(table, view, found)
    )
    # Each of these runs once, so that one which is moved ahead is left out later.
    yield from weak
    if _is_about_scaling(table):
        yield from strong
    if limits_for(table, table.results):
        yield from trade_offs
    is_a_crowd = len(table.problems) == 1 and len(table.timed) > FEW_POINTS
    if is_a_crowd or not times.shows_each_point(table):
        yield from influences
    for drawings in (of_times, strong, influences, trade_offs):
        yield from drawings


def _is_about_scaling(table: SweepTable) -> bool:
    return any(
        set(table.setting_names) <= set(resource.parameters)
        and len(set(map(resource.count, table.ok))) > 2
        for resource in resources(table)
    )


def last_figures(table: SweepTable, view: SweepView, shares: list[Share]) -> Iterator[Drawing]:
    yield from evidence.roofline(table, view, shares)
    yield from evidence.mesh_figures(table)
