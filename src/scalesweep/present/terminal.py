"""The table with a row for each sweep. The page opens with it, and the terminal ends with it."""

import json
import shutil
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from scalesweep.core.wording import aligned
from scalesweep.present.answers import NO_FORECAST, NO_WINNER, Answer

HEADINGS = ["sweep", "use", "gain", "how sure", "warning"]
_NARROWEST = 10


@dataclass(frozen=True, kw_only=True)
class OverviewRow:
    sweep: str
    """The sweep's label."""
    use: str
    gain: str
    sureness: str
    warning: str
    remark: str
    """The whole verdict, if the row could mislead without it."""
    is_bad_news: bool
    why: str = ""
    """What the profiles say of the gap."""

    @classmethod
    def of(cls, sweep: str, answer: Answer) -> "OverviewRow":
        return cls(
            sweep=sweep,
            use=answer.use,
            gain=answer.gain,
            sureness=answer.sureness,
            warning=", ".join(answer.warnings),
            remark=answer.headline
            if answer.caveats or answer.use in (NO_WINNER, NO_FORECAST)
            else "",
            is_bad_news=answer.is_bad_news,
        )

    @property
    def cells(self) -> list[str]:
        return [self.sweep, self.use, self.gain, self.sureness, self.warning]


def overview_text(rows: Sequence[OverviewRow], width: int | None) -> str:
    """Without a width each row stays on one line, where a log can be searched for it."""
    cells = [[" ".join(text.split()) for text in row.cells] for row in rows]
    columns = [column for column in zip(HEADINGS, *cells, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    while width and sum(widths) + 2 * len(widths) > width and max(widths) > _NARROWEST:
        widths[widths.index(max(widths))] -= 1
    lines: list[Sequence[str]] = []
    for row in zip(*columns, strict=True):
        wrapped = (textwrap.wrap(text, most) for text, most in zip(row, widths, strict=True))
        lines += zip_longest(*wrapped, fillvalue="")
    return aligned(lines)


def for_the_terminal(findings: Path, page: Path) -> list[str]:
    """What qualifies the answers, and then the table that the page opens with."""
    stored = json.loads(findings.read_bytes())
    rows = [OverviewRow(**row) for row in stored["answers"]]
    *notes, tally = stored["headlines"][len(rows) :]
    notes += [f"{row.sweep}: {row.remark}" for row in rows if row.remark]
    notes += [f"{row.sweep}: {row.why}" for row in rows if row.why]
    width = shutil.get_terminal_size((110, 0)).columns if sys.stderr.isatty() else None
    if width:
        notes = [
            textwrap.fill(note, min(width, 110), subsequent_indent="    ", break_on_hyphens=False)
            for note in notes
        ]
    return [*notes, tally, f"Report: {page.absolute()}", "", overview_text(rows, width)]
