"""Which settings matter, in a grid that varies several."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.sizes import magnitude
from scalesweep.analysis.table import SweepTable, grouped, values_of
from scalesweep.core.report import Status
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import sentence, what_matters


def main_problem(table: SweepTable) -> list[PointResult]:
    """The largest that has a correct point, or without a size the one that takes longest."""
    size = table.sweep.size

    def weight(problem: list[PointResult]) -> tuple[bool, float, float]:
        times = [result.seconds for result in problem if result.status == Status.OK]
        return bool(times), magnitude(problem[0], size) if size else 0, min(times, default=0)

    return max(table.problems, key=weight)


@dataclass(frozen=True, eq=False, kw_only=True)
class Influence(Finding, kind="importance"):
    """Each axis's main effect: how much of the variance of log cost its values account for."""

    problem: list[PointResult]
    shares: dict[str, float]
    """Of the differences in time, by axis, the largest first."""

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        axes, problem, held = table.setting_axes, main_problem(table), table.problem_names
        ranked = [result for result in problem if result.standing]
        differ = any(r.standing and r.standing.verdict == "slower" for r in ranked)
        if len(axes) < 2 or not differ or len(ranked) <= len(axes) + 1 or table.pending:
            return
        effects = {name: _between_groups(grouped(ranked, axis)) for name, axis in axes.items()}
        if total := sum(effects.values()):
            shares = {n: effects[n] / total for n in sorted(effects, key=lambda n: -effects[n])}
            data = {"problem": values_of(problem[0], held), "importance": shares}
            text = sentence(problem[0], held, what_matters(shares, table))
            yield cls(text, data, weight=1.2, problem=problem, shares=shares)


def _between_groups(groups: list[list[PointResult]]) -> float:
    means = [
        statistics.fmean(math.log(r.standing.relative.value) for r in group if r.standing)
        for group in groups
    ]
    sizes = [len(group) for group in groups]
    overall = statistics.fmean(means, sizes)
    return statistics.fmean([(mean - overall) ** 2 for mean in means], sizes)
