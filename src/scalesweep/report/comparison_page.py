"""A comparison of two results folders, for the terminal and as a page."""

import math
from dataclasses import replace

from scalesweep.analysis.comparison import ONE_ROUND, TOO_WIDE, Change, tally
from scalesweep.report.cells import Cell, Grid, cell
from scalesweep.report.html import render
from scalesweep.wording import aligned, number

HEADINGS = ["point", "verdict", "old", "new", "new / old", "interval", "notes"]


def change_grid(changes: list[Change]) -> Grid:
    """Regressions first."""
    rows = [
        [
            Cell(change.title),
            Cell(change.verdict),
            cell(change.old_seconds, "s"),
            cell(change.new_seconds, "s"),
            cell(change.ratio),
            Cell(
                "" if math.isnan(change.low) else f"{number(change.low)} to {number(change.high)}"
            ),
            Cell(" ".join(change.notes)),
        ]
        for change in sorted(changes, key=lambda change: not change.is_regression)
    ]
    return Grid(HEADINGS, rows)


def comparison_page(old: str, new: str, changes: list[Change], margin: float) -> str:
    return render(
        "comparison.html",
        old=old,
        new=new,
        grid=change_grid(changes),
        tally=tally(changes),
        margin=margin,
    )


def comparison_text(changes: list[Change]) -> str:
    """Each remedy is given once, below the table."""
    remedies = [
        text for text in (ONE_ROUND, TOO_WIDE) if any(text in change.notes for change in changes)
    ]
    brief = [
        replace(change, notes=[n for n in change.notes if n not in remedies]) for change in changes
    ]
    rows = [[entry.text for entry in row] for row in change_grid(brief).rows]
    return "\n".join([aligned([HEADINGS, *rows]), "", tally(changes), *remedies])
