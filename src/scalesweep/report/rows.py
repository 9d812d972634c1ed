"""What leads from a mark to its point's row, and from there to its log."""

import os
from pathlib import Path
from urllib.parse import quote

from scalesweep.findings.phrases import named
from scalesweep.store.digests import digest
from scalesweep.store.format import log_name, store_name, study_folder
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable
from scalesweep.wording import duration
from scalesweep.worker.report import Status

MOST_LOG_LINKS = 1000
"""In a larger sweep only failures and marked points get one, which keeps the page small."""


class RowLinks:
    def __init__(self, table: SweepTable, title: str, page_folder: Path) -> None:
        self._table, self._page_folder = table, page_folder
        self._prefix = f"r{digest(title)[:6]}"
        self.anchors: dict[PointResult, str] = {}

    def link(self, result: PointResult) -> tuple[str, str]:
        anchor = self.anchors.setdefault(result, f"{self._prefix}-{len(self.anchors)}")
        facts = [duration(result.seconds)] if result.is_timed else []
        facts.append(status_shown(result))
        if result.standing:
            facts.append(result.standing.verdict)
        return anchor, f"{named(result, self._table.varying)}\n{', '.join(facts)}".strip()

    def log_of(self, result: PointResult) -> str:
        """The address of the log of its first round that failed, or else of its first."""
        is_wanted = result in self.anchors or result.status != Status.OK
        if not result.rounds or not (is_wanted or len(self._table.results) <= MOST_LOG_LINKS):
            return ""
        found = next(
            (found for found in result.rounds if found.status != Status.OK), result.rounds[0]
        )
        store = store_name(study_folder(found.study), result.id, found.round)
        results = Path(result.store).parents[2]
        return quote(os.path.relpath(results / log_name(store), self._page_folder))


def status_shown(result: PointResult) -> str:
    return "unchecked" if result.status == Status.OK and not result.is_checked else result.status
