"""Error against time, where a sweep trades one for the other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, grouped, values_of
from scalesweep.core.goals import TIME
from scalesweep.core.points import is_number
from scalesweep.core.report import Status
from scalesweep.core.wording import duration, listing
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import named, sentence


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


def _strain(results: list[PointResult], limits: dict[str, float], name: str) -> float:
    """The limit that binds is the one that a point comes nearest to, or passes furthest."""
    values: list[Any] = [result.metrics.get(name) for result in results]
    worst: float = max((v for v in values if is_number(v) and math.isfinite(v)), default=0)
    return worst / (limits[name] or math.ulp(0))


def trade_offs(table: SweepTable) -> Iterator[TradeOff]:
    """Where nobody has asked for one."""
    if table.sweep.goal.objectives != [TIME]:
        return
    number_types = [name for name in table.varying if name == table.roles.number_type]
    held = [name for name in table.problem_names if name not in number_types]
    for results in grouped(table.timed, held):
        limits = table.limits_for(results)
        if limits or number_types or any(result.status == Status.INACCURATE for result in results):
            measure = max(limits, key=partial(_strain, results, limits), default="error")
            found: dict[PointResult, Any] = {
                r: r.error if measure == "error" else r.metrics.get(measure) for r in results
            }
            errors = {r: e for r, e in found.items() if is_number(e) and math.isfinite(e)}
            if len(errors) > 1 and any(result.status == Status.OK for result in errors):
                yield TradeOff(errors, measure, table.setting_names + number_types, held)


class Pareto(Finding, kind="pareto"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        for found in trade_offs(analysis.table):
            front, steps = found.front, []
            for result in front:
                costs = f"{duration(result.seconds)}, {found.errors[result]:.2g}"
                costs += ", beyond the limits" * bool(result.misses)
                steps.append(f"{named(result, found.varied)} ({costs})")
            best = listing(steps, 6, "; ")
            text = f"no correct point beats these on both time and {found.measure}: {best}."
            data = {
                "held": values_of(front[0], found.held),
                "error": found.measure,
                "front": [result.id for result in front],
            }
            yield cls(sentence(front[0], found.held, text), data, weight=2.8 if front[1:] else 0)
