"""Error against time, where a sweep trades one for the other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scalesweep.findings.fastest import limits_for
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, grouped, is_number
from scalesweep.worker.report import Status


@dataclass(frozen=True)
class TradeOff:
    errors: dict[PointResult, float]
    measure: str
    """The metric that holds the error, or `error` for the check's own."""
    varied: list[str]
    held: list[str]

    @property
    def front(self) -> list[PointResult]:
        """The correct points that no other beats on both time and error, fastest first."""
        front: list[PointResult] = []
        correct = [result for result in self.errors if result.status == Status.OK]
        for result in sorted(correct, key=lambda r: (r.seconds, self.errors[r])):
            if not front or self.errors[result] < self.errors[front[-1]]:
                front.append(result)
        return front


def trade_offs(table: SweepTable) -> Iterator[TradeOff]:
    number_types = [name for name in table.varying if name == table.roles.number_type]
    held = [name for name in table.problem_names if name not in number_types]
    for results in grouped(table.timed, held):
        limits = limits_for(table, results)
        if limits or number_types or any(result.status == Status.INACCURATE for result in results):
            measure = next(iter(limits), "error")
            found: dict[PointResult, Any] = {
                r: r.error if measure == "error" else r.metrics.get(measure) for r in results
            }
            errors = {r: e for r, e in found.items() if is_number(e) and math.isfinite(e)}
            if len(errors) > 1 and any(result.status == Status.OK for result in errors):
                yield TradeOff(errors, measure, table.setting_names + number_types, held)
