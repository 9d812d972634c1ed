"""A comparison, for the terminal, as a page and as Markdown."""

import math

from scalesweep.analysis.change import (
    BUSY_MACHINE,
    NOTHING_CHANGED,
    Change,
    tally,
    used_no_changed_file,
)
from scalesweep.core.wording import aligned, number
from scalesweep.present.cells import PageTable, TableCell, cell
from scalesweep.present.html import render
from scalesweep.present.quoting import for_markdown, markdown_table

HEADINGS = ["point", "verdict", "old", "new", "new / old", "interval", "notes"]
MOST_MARKDOWN_ROWS = 200
"""A comment on a pull request holds about 65,000 characters."""


def change_grid(changes: list[Change]) -> PageTable:
    """What is wrong comes first, and then what is slower."""
    rows = [
        [
            TableCell(change.title),
            TableCell(
                change.outcome, tone="bad" if change.fault else "poor" * change.is_regression
            ),
            TableCell(change.values[0]) if change.values else cell(change.old_seconds, "s"),
            TableCell(change.values[1]) if change.values else cell(change.new_seconds, "s"),
            cell(change.ratio),
            TableCell(
                "" if math.isnan(change.low) else f"{number(change.low)} to {number(change.high)}"
            ),
            TableCell(" ".join(change.notes)),
        ]
        for change in sorted(changes, key=lambda change: change.place)
    ]
    return PageTable(HEADINGS, rows, parameters=HEADINGS[:1], aliases={"new": "time"})


def _remarks(changes: list[Change]) -> list[str]:
    remarks = (remark for change in changes for remark in change.remarks)
    return [remark for remark in dict.fromkeys(remarks) if remark != BUSY_MACHINE]


def _headline(changes: list[Change]) -> str:
    was_busy = any(BUSY_MACHINE in change.remarks for change in changes)
    opening = [NOTHING_CHANGED] * used_no_changed_file(changes)
    return " ".join([*opening, tally(changes), *[BUSY_MACHINE] * was_busy])


def comparison_page(
    old: str, new: str, changes: list[Change], margin: float, side_by_side: bool = False
) -> str:
    return render(
        "comparison.html",
        old=old,
        new=new,
        grid=change_grid(changes),
        tally=_headline(changes),
        remarks=_remarks(changes),
        margin=margin,
        side_by_side=side_by_side,
    )


def comparison_text(changes: list[Change]) -> str:
    rows = [[entry.text for entry in row] for row in change_grid(changes).rows]
    table = aligned([HEADINGS, *rows])
    return "\n".join([_headline(changes), "", table, "", *_remarks(changes)]).rstrip()


def comparison_markdown(old: str, new: str, changes: list[Change], margin: float) -> str:
    rows = [[entry.text for entry in row] for row in change_grid(changes).rows]
    paragraphs = [
        f"### scalesweep: {_headline(changes)}",
        for_markdown(f"From {old} to {new}. Times within {margin:.0%} count as the same."),
        markdown_table(HEADINGS, rows[:MOST_MARKDOWN_ROWS]),
        *map(for_markdown, _remarks(changes)),
    ]
    if left_out := len(rows[MOST_MARKDOWN_ROWS:]):
        paragraphs.append(f"The page has {left_out:,} more points.")
    return "\n\n".join(paragraphs) + "\n"
