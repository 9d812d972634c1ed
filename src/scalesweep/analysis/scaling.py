"""Series of points on more and more hardware."""

from dataclasses import dataclass

from scalesweep.analysis.hardware import (
    Resource,
    fastest_by_count,
    gain,
    resources,
    series,
    weak_efficiency,
    weak_series,
)
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.stats.ratios import GOOD_EFFICIENCY, Ratio


@dataclass(frozen=True, kw_only=True)
class ScalingSeries:
    results: list[PointResult]
    held: list[str]
    noun: str
    counts: list[int]
    ratios: list[Ratio]
    """The first cost over each. In weak scaling, that is the efficiency."""
    power: int = 0
    """In weak scaling, the work is taken to be the size to this power."""

    @property
    def efficiencies(self) -> list[float]:
        if self.power:
            return [ratio.value for ratio in self.ratios]
        pairs = zip(self.ratios, self.counts, strict=True)
        return [ratio.value * self.counts[0] / count for ratio, count in pairs]

    @property
    def largest_efficient(self) -> int:
        pairs = zip(self.counts, self.efficiencies, strict=True)
        return max(count for count, share in pairs if share >= GOOD_EFFICIENCY)


def strong_scaling(table: SweepTable) -> list[ScalingSeries]:
    """The longest-running problem first."""
    found = [
        _measured(table, resource, line, table.others(*resource.parameters))
        for resource in resources(table)
        for line in series(table, resource)
    ]
    return sorted(found, key=lambda each: -each.results[0].seconds)


def weak_scaling(table: SweepTable) -> list[ScalingSeries]:
    return [
        _measured(
            table, resource, fastest_by_count(table, weak.results, resource), weak.held, weak.power
        )
        for resource in resources(table)
        for weak in weak_series(table, resource)
    ]


def _measured(
    table: SweepTable, resource: Resource, line: list[PointResult], held: list[str], power: int = 0
) -> ScalingSeries:
    counts = [resource.count(result) for result in line]
    return ScalingSeries(
        results=line,
        held=held,
        noun=resource.noun,
        counts=counts,
        ratios=[
            weak_efficiency(table, line[0], result, count / counts[0])
            if power
            else gain(table, line[0], result)
            for result, count in zip(line, counts, strict=True)
        ],
        power=power,
    )
