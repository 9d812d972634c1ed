"""How time changes with cores: strong and weak scaling, and the size from which threads pay."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from scalesweep.findings.growth import elements, size_name
from scalesweep.model.rounds import BUSY
from scalesweep.stats.ratios import Ratio
from scalesweep.tables.hardware import (
    Resource,
    calm_groups,
    cores,
    fastest_by_count,
    gain,
    resources,
    series,
    weak_series,
)
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, grouped, seconds

GOOD_EFFICIENCY = 0.7


@dataclass(frozen=True, kw_only=True)
class StrongScaling:
    series: list[PointResult]
    held: list[str]
    noun: str
    counts: list[int]
    ratios: list[Ratio]
    """The first time over each."""
    gains: bool
    loses: bool
    """Whether the largest count is clearly faster, or slower, than the smallest."""

    @property
    def speedups(self) -> list[float]:
        return [ratio.value for ratio in self.ratios]

    @property
    def efficiencies(self) -> list[float]:
        pairs = zip(self.speedups, self.counts, strict=True)
        return [speedup * self.counts[0] / count for speedup, count in pairs]

    @property
    def serial_share(self) -> float | None:
        """Fits time = serial + parallel / count by relative least squares, to three or more."""
        if len(self.counts) < 3:
            return None
        design = np.stack([np.ones(len(self.counts)), 1 / np.array(self.counts)], axis=1)
        serial, parallel = nnls(design * np.array(self.speedups)[:, None], np.ones(len(design)))[0]
        return float(serial / (serial + parallel))


@dataclass(frozen=True)
class ScalingUnknown:
    pass


@dataclass(frozen=True)
class ScalingWithheld:
    """Other work takes more from a point on many cores than from one on few."""

    busy: list[PointResult]


@dataclass(frozen=True, kw_only=True)
class WeakScaling:
    series: list[PointResult]
    held: list[str]
    noun: str
    counts: list[int]
    ratios: list[Ratio]
    power: int

    @property
    def efficiencies(self) -> list[float]:
        return [ratio.value for ratio in self.ratios]


@dataclass(frozen=True, kw_only=True)
class BestSplit:
    best: PointResult
    second: PointResult
    ratio: Ratio
    """The second's time over the best's."""
    names: list[str]


@dataclass(frozen=True)
class ThreadPair:
    """The fewest threads, and the best of the larger counts, at one size."""

    few: PointResult
    many: PointResult
    speedup: Ratio


@dataclass(frozen=True, kw_only=True)
class ThreadThreshold:
    pairs: list[ThreadPair]
    size: str
    held: list[str]
    hurting: list[ThreadPair]
    helps_from: ThreadPair | None


def strong_scaling(table: SweepTable) -> Iterator[StrongScaling | ScalingUnknown | ScalingWithheld]:
    """The longest-running problem first."""
    found = [
        StrongScaling(
            series=line,
            held=table.others(*resource.parameters),
            noun=resource.noun,
            counts=[resource.count(result) for result in line],
            ratios=_speedups(table, line),
            gains=table.is_faster(line[-1], line[0]),
            loses=table.is_faster(line[0], line[-1]),
        )
        for resource in resources(table)
        for line in series(table, resource)
    ]
    yield from sorted(found, key=lambda scaling: -scaling.series[0].seconds)
    busy = [result for result in table.ok if BUSY in result.flags]
    if busy and resources(table):
        yield ScalingWithheld(busy)
    elif not found and table.ok and not any(weak_scaling(table)):
        yield ScalingUnknown()


def _speedups(table: SweepTable, line: list[PointResult]) -> list[Ratio]:
    return [gain(table, line[0], result) for result in line]


def largest_efficient(counts: list[int], efficiencies: list[float]) -> int:
    return max(n for n, share in zip(counts, efficiencies, strict=True) if share >= GOOD_EFFICIENCY)


def weak_scaling(table: SweepTable) -> Iterator[WeakScaling]:
    for resource in resources(table):
        for weak in weak_series(table, resource):
            line = fastest_by_count(weak.results, resource)
            yield WeakScaling(
                series=line,
                held=weak.held,
                noun=resource.noun,
                counts=[resource.count(result) for result in line],
                ratios=_speedups(table, line),
                power=weak.power,
            )


def best_splits(table: SweepTable) -> Iterator[BestSplit]:
    """For each count of cores that was split into ranks and threads in several ways."""
    resource = cores(table)
    if resource is None or len(resource.parameters) < 2:
        return
    for results in calm_groups(table, *resource.parameters):
        for best in reversed(fastest_by_count(results, resource)):
            others = [r for r in results if r.cores == best.cores and r is not best]
            if others:
                second = min(others, key=seconds)
                yield BestSplit(
                    best=best,
                    second=second,
                    ratio=table.ratio(second, best),
                    names=resource.parameters,
                )


def thread_threshold(table: SweepTable) -> Iterator[ThreadThreshold]:
    size, name = size_name(table), table.roles.threads
    if size is None or name not in table.varying:
        return
    held, threads = (
        table.others(name, size),
        Resource([name], "thread", lambda r: r.allocation.threads),
    )
    by_fewest = {line[0]: min(line[1:], key=seconds) for line in series(table, threads)}
    for ladder in grouped(by_fewest, held):
        if len(ladder) > 1:
            ladder.sort(key=lambda result: elements(table, result))
            pairs = [
                ThreadPair(few, by_fewest[few], table.ratio(few, by_fewest[few])) for few in ladder
            ]
            yield _threshold(table, pairs, size, held)


def _threshold(
    table: SweepTable, pairs: list[ThreadPair], size: str, held: list[str]
) -> ThreadThreshold:
    helps_from = None
    for pair in reversed(pairs):
        if not table.is_faster(pair.many, pair.few):
            break
        helps_from = pair
    return ThreadThreshold(
        pairs=pairs,
        size=size,
        held=held,
        hurting=[pair for pair in pairs if table.is_faster(pair.few, pair.many)],
        helps_from=helps_from,
    )
