"""Which settings matter, in a grid that varies several."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.findings.growth import magnitude, size_name
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, grouped
from scalesweep.worker.report import Status


@dataclass(frozen=True)
class Influence:
    results: list[PointResult]
    """Of one problem."""
    shares: dict[str, float]
    """Of the differences in time, by axis, the largest first."""


def setting_axes(table: SweepTable) -> dict[str, list[str]]:
    """Zipped parameters move together, so they count as one."""
    axes = ([name for name in axis if name in table.setting_names] for axis in table.sweep.axes)
    return {" with ".join(axis): axis for axis in axes if axis}


def main_problem(table: SweepTable) -> list[PointResult]:
    """The largest that has a correct point, or without a size the one that takes longest."""
    size = size_name(table)

    def weight(problem: list[PointResult]) -> tuple[bool, float, float]:
        times = [result.seconds for result in problem if result.status == Status.OK]
        return bool(times), magnitude(problem[0], size) if size else 0, min(times, default=0)

    return max(table.problems, key=weight)


def influences(table: SweepTable) -> Iterator[Influence]:
    """Each axis's main effect: how much of the variance of log time its values account for."""
    axes, problem = setting_axes(table), main_problem(table)
    ranked = [result for result in problem if result.standing]
    differ = any(r.standing and r.standing.verdict == "slower" for r in ranked)
    if len(axes) < 2 or not differ or len(ranked) <= len(axes) + 1 or table.pending:
        return
    effects = {name: _between_groups(grouped(ranked, axis)) for name, axis in axes.items()}
    if total := sum(effects.values()):
        ordered = sorted(effects, key=lambda name: -effects[name])
        yield Influence(problem, {name: effects[name] / total for name in ordered})


def _between_groups(groups: list[list[PointResult]]) -> float:
    means = [statistics.fmean(math.log(r.seconds) for r in group) for group in groups]
    sizes = [len(group) for group in groups]
    overall = statistics.fmean(means, sizes)
    return statistics.fmean([(mean - overall) ** 2 for mean in means], sizes)
