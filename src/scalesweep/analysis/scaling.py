"""How time changes with cores: strong and weak scaling, and the size from which threads pay."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from scalesweep.analysis.growth import elements, size_name
from scalesweep.analysis.results import Result
from scalesweep.analysis.table import Table, grouped, seconds
from scalesweep.model.rounds import BUSY


@dataclass(frozen=True)
class Resource:
    """A swept parameter that adds hardware."""

    parameter: str
    noun: str
    count: Callable[[Result], int]


@dataclass(frozen=True, kw_only=True)
class StrongScaling:
    series: list[Result]
    held: list[str]
    noun: str
    counts: list[int]
    speedups: list[float]
    gains: bool
    loses: bool
    """Whether the largest count is clearly faster, or slower, than the smallest."""

    @property
    def efficiencies(self) -> list[float]:
        pairs = zip(self.speedups, self.counts, strict=True)
        return [speedup * self.counts[0] / count for speedup, count in pairs]

    @property
    def serial_share(self) -> float:
        """Fits time = serial + parallel / count by relative least squares."""
        design = np.stack([np.ones(len(self.counts)), 1 / np.array(self.counts)], axis=1)
        serial, parallel = nnls(design * np.array(self.speedups)[:, None], np.ones(len(design)))[0]
        return float(serial / (serial + parallel))


@dataclass(frozen=True)
class ScalingUnknown:
    pass


@dataclass(frozen=True)
class ScalingWithheld:
    """Other work takes more from a point on many cores than from one on few."""

    busy: list[Result]


@dataclass(frozen=True, kw_only=True)
class WeakScaling:
    series: list[Result]
    held: list[str]
    noun: str
    counts: list[int]
    efficiencies: list[float]


@dataclass(frozen=True)
class ThreadPair:
    """The fewest threads, and the best of the larger counts, at one size."""

    few: Result
    many: Result
    speedup: float


@dataclass(frozen=True, kw_only=True)
class ThreadThreshold:
    pairs: list[ThreadPair]
    size: str
    held: list[str]
    hurting: list[ThreadPair]
    helps_from: ThreadPair | None


def _threads(table: Table) -> Resource:
    return Resource(table.roles.threads, "thread", lambda result: result.allocation.threads)


def resources(table: Table) -> list[Resource]:
    """Simulated devices add no hardware."""
    roles, found = table.roles, [_threads(table)]
    if any(result.machine.gpus for result in table.ok):
        found.append(Resource(roles.layout or "", "GPU", lambda result: result.machine.gpus or 1))
    else:
        found.append(Resource(roles.processes or "", "node", lambda result: result.machine.nodes))
    swept = [resource for resource in found if resource.parameter in table.varying]
    return [resource for resource in swept if len(set(map(resource.count, table.ok))) > 1]


def series(table: Table, resource: Resource) -> Iterator[list[Result]]:
    """Points that differ in that parameter alone: the fastest at each count, in order."""
    for results in grouped(table.ok, table.others(resource.parameter)):
        if any(BUSY in result.flags for result in results):
            continue
        best = {resource.count(r): r for r in sorted(results, key=seconds, reverse=True)}
        if len(best) > 1:
            yield [best[count] for count in sorted(best)]


def strong_scaling(table: Table) -> Iterator[StrongScaling | ScalingUnknown | ScalingWithheld]:
    """The longest-running problem first."""
    found = [
        StrongScaling(
            series=line,
            held=table.others(resource.parameter),
            noun=resource.noun,
            counts=[resource.count(result) for result in line],
            speedups=_speedups(table, line),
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
    elif not found and table.ok:
        yield ScalingUnknown()


def _speedups(table: Table, line: list[Result]) -> list[float]:
    return [1.0, *(table.ratio(line[0], result).value for result in line[1:])]


def weak_scaling(table: Table) -> Iterator[WeakScaling]:
    for resource in resources(table):
        axis = next(axis for axis in table.sweep.axes if resource.parameter in axis)
        if size_name(table) not in axis:
            continue
        held = table.others(*axis)
        for results in grouped(table.calm, held):
            line = sorted(results, key=resource.count)
            counts = [resource.count(result) for result in line]
            loads = [elements(table, result) / resource.count(result) for result in line]
            if counts[0] < counts[-1] and math.isclose(min(loads), max(loads), rel_tol=0.1):
                yield WeakScaling(
                    series=line,
                    held=held,
                    noun=resource.noun,
                    counts=counts,
                    efficiencies=_speedups(table, line),
                )


def thread_threshold(table: Table) -> Iterator[ThreadThreshold]:
    size, threads = size_name(table), _threads(table)
    if size is None or threads.parameter not in table.varying:
        return
    held = table.others(threads.parameter, size)
    by_fewest = {line[0]: min(line[1:], key=seconds) for line in series(table, threads)}
    for ladder in grouped(by_fewest, held):
        if len(ladder) > 1:
            ladder.sort(key=lambda result: elements(table, result))
            pairs = [
                ThreadPair(few, by_fewest[few], table.ratio(few, by_fewest[few]).value)
                for few in ladder
            ]
            yield _threshold(table, pairs, size, held)


def _threshold(
    table: Table, pairs: list[ThreadPair], size: str, held: list[str]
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
