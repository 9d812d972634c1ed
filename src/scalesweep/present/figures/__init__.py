"""The figures of a sweep: its strategy's, and then those that any may have."""

from collections.abc import Iterator
from itertools import islice

from scalesweep.analysis.ceilings import Share
from scalesweep.analysis.table import SweepTable
from scalesweep.core.sweeps import Presentation
from scalesweep.present.figures import chosen, evidence, flames
from scalesweep.present.findings.base import Analysis
from scalesweep.present.findings.hotspots import Hotspots
from scalesweep.present.style import Drawing
from scalesweep.present.view import SweepView

MOST_FLAME_GRAPHS = 3


def main_figures(analysis: Analysis, view: SweepView, asked: Presentation) -> Iterator[Drawing]:
    table = analysis.table
    if table.timed:
        own = table.sweep.strategy.figures(analysis, view)
        yield from islice(own, 1)
        yield from chosen.column_figures(table, view, asked.plot)
        yield from chosen.phase_figures(table, view, asked.phases)
        yield from own
    profiled = [each for each in analysis.findings if isinstance(each, Hotspots) and each.profiles]
    for found in profiled[:MOST_FLAME_GRAPHS]:
        yield flames.flame_figure(table, view, found)


def last_figures(table: SweepTable, view: SweepView, shares: list[Share]) -> Iterator[Drawing]:
    yield from evidence.roofline(table, view, shares)
    yield from evidence.mesh_figures(table)
