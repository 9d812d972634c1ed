"""Error against time, where a sweep trades one for the other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.evidence import (
    Finding,
    grouped,
    is_number,
    lead,
    problem_names,
    seconds,
    sentence,
    values_of,
)
from scalesweep.analysis.ranking import limits_for, setting_names
from scalesweep.analysis.table import Row, Table
from scalesweep.wording import assignments, duration, listing


@dataclass(frozen=True)
class TradeOff:
    rows: list[Row]
    error: str
    """The column that holds the error."""
    varied: list[str]
    held: list[str]

    @property
    def front(self) -> list[Row]:
        """The points that no other beats on both time and error, fastest first."""
        front: list[Row] = []
        for row in sorted(self.rows, key=lambda row: (seconds(row), row[self.error])):
            if not front or row[self.error] < front[-1][self.error]:
                front.append(row)
        return front


def trade_offs(table: Table) -> Iterator[TradeOff]:
    held = [name for name in problem_names(table) if name != "dtype"]
    varied = setting_names(table) + ["dtype"] * ("dtype" in table.varying)
    for rows in grouped(table.timed, held):
        limits = limits_for(table, rows)
        if limits or "dtype" in varied or any(row["status"] == "inaccurate" for row in rows):
            error = next(iter(limits), "error")
            known = [row for row in rows if is_number(row.get(error)) and math.isfinite(row[error])]
            if len(known) > 1:
                yield TradeOff(known, error, varied, held)


def pareto_fronts(table: Table) -> Iterator[Finding]:
    for trade in trade_offs(table):
        steps = [
            f"{assignments(values_of(row, trade.varied))} ({duration(seconds(row))}, "
            f"{row[trade.error]:.2g}" + (", inaccurate)" if row["status"] != "ok" else ")")
            for row in trade.front
        ]
        text = f"nothing beats these on both time and {trade.error}: {listing(steps, 6, '; ')}."
        data = {
            "held": values_of(trade.rows[0], trade.held),
            "error": trade.error,
            "front": [r["id"] for r in trade.front],
        }
        yield Finding("pareto", sentence(lead(trade.rows[0], trade.held), text), data)
