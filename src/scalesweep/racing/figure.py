"""The figure of a race, which outlives the report's style and shows in a notebook."""

import io

from matplotlib.figure import Figure

from scalesweep.analysis.table import SweepTable
from scalesweep.present.figures.times import time_figures
from scalesweep.present.style import styled
from scalesweep.present.view import SweepView
from scalesweep.targets.command.keys import VARIANT


class NotebookFigure(Figure):
    """Jupyter shows a plain one only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def race_figure(table: SweepTable) -> Figure:
    names = dict.fromkeys(str(result[VARIANT]) for result in table.results)
    view = SweepView(table, {name: place for place, name in enumerate(names)})
    with styled():
        drawing = next(time_figures(table, view), None) if table.timed else None
    if drawing is None:
        raise ValueError("There are no times to draw. The result's table says why.")
    drawing[0].__class__ = NotebookFigure
    return drawing[0]
