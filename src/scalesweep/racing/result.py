"""What a race returns."""

import base64
import io
import os
from functools import cached_property
from typing import TYPE_CHECKING

from scalesweep.racing.display import Display
from scalesweep.racing.folder import RaceFolder
from scalesweep.racing.verdict import RaceWords
from scalesweep.targets.command.keys import VARIANT

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class RaceResult:
    """It prints as a table, and a notebook shows it with its figure."""

    def __init__(self, folder: RaceFolder) -> None:
        self._folder, self._words = folder, RaceWords(folder.table)

    @property
    def best(self) -> str | None:
        """The fastest at the largest problem, of those that are right at all of them."""
        best = self._words.best
        return None if best is None else str(best.point.parameters[VARIANT])

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each point, with the columns of summary.csv."""
        import pandas as pd

        return pd.DataFrame(self._folder.rows())

    def figure(self) -> "Figure":
        """A new Matplotlib figure of the times."""
        from scalesweep.racing.figure import race_figure

        return race_figure(self._folder.table)

    def save(self, directory: str | os.PathLike[str]) -> None:
        """Writes a workflow folder, in which Snakemake goes on from these rounds."""
        self._folder.save(directory)

    def __repr__(self) -> str:
        return self._display.as_text()

    def _repr_html_(self) -> str:
        from scalesweep.present.markup import render

        picture = ""
        if self._folder.table.timed:
            self.figure().savefig(file := io.BytesIO(), format="png", dpi=110)
            picture = base64.b64encode(file.getvalue()).decode()
        return render("race.html", display=self._display, picture=picture)

    @cached_property
    def _display(self) -> Display:
        return Display(self._words)
