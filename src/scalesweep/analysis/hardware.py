"""The hardware that a sweep varies, and each point's speed-up on it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.sizes import elements
from scalesweep.analysis.table import SweepTable, grouped
from scalesweep.core.rounds import BUSY
from scalesweep.stats.ratios import SAME_TIME, Ratio


@dataclass(frozen=True)
class Resource:
    """Swept parameters that add hardware."""

    parameters: list[str]
    noun: str
    count: Callable[[PointResult], int]


@dataclass(frozen=True, kw_only=True)
class WeakSeries:
    results: list[PointResult]
    held: list[str]
    power: int
    """The work is taken to be the size to this power."""


@dataclass(frozen=True)
class Speedup:
    value: float
    efficiency: float
    ratio: Ratio = SAME_TIME
    """The time on the fewest cores over its own. The two above are multiples of it."""

    @property
    def with_interval(self) -> Ratio:
        return self.ratio.times(self.value / self.ratio.value)


def cores(table: SweepTable) -> Resource | None:
    """A node's processes share its threads, so they add cores only by adding nodes."""
    roles, spans_nodes = table.roles, any(result.machine.nodes > 1 for result in table.ok)
    names = [roles.ranks, roles.threads, roles.processes if spans_nodes else None]
    swept = [name for name in names if name is not None and name in table.varying]
    noun = "core" if roles.ranks or spans_nodes else "thread"
    return Resource(swept, noun, lambda result: result.cores) if swept else None


def resources(table: SweepTable) -> list[Resource]:
    """Simulated devices add no hardware."""
    found, layout = list(filter(None, [cores(table)])), table.roles.layout
    if layout is not None and layout in table.varying and any(r.machine.gpus for r in table.ok):
        found.append(Resource([layout], "GPU", lambda result: result.machine.gpus or 1))
    return [resource for resource in found if len(set(map(resource.count, table.ok))) > 1]


def calm_groups(table: SweepTable, *varied: str) -> Iterator[list[PointResult]]:
    for results in grouped(table.ok, table.others(*varied)):
        if not any(BUSY in result.flags for result in results):
            yield results


def series(table: SweepTable, resource: Resource) -> Iterator[list[PointResult]]:
    """Points that differ in that hardware alone: the fastest at each count, in order."""
    for results in calm_groups(table, *resource.parameters):
        if len(line := fastest_by_count(table, results, resource)) > 1:
            yield line


def fastest_by_count(
    table: SweepTable, results: list[PointResult], resource: Resource
) -> list[PointResult]:
    best = {resource.count(r): r for r in sorted(results, key=table.for_scaling.cost, reverse=True)}
    return [best[count] for count in sorted(best)]


def weak_series(table: SweepTable, resource: Resource) -> Iterator[WeakSeries]:
    """Where the size is zipped with the hardware, and the work for each unit stays the same."""
    axis = next((axis for axis in table.sweep.axes if table.sweep.size in axis), [])
    if set(axis).isdisjoint(resource.parameters):
        return
    for results in calm_groups(table, *axis):
        line = sorted(results, key=resource.count)
        if resource.count(line[0]) == resource.count(line[-1]):
            continue
        # Unless the study counts its elements, the size may be the side of a square or a cube.
        for power in (1,) if line[0].rounds[0].elements else (1, 2, 3):
            loads = [elements(table, result) ** power / resource.count(result) for result in line]
            if math.isclose(min(loads), max(loads), rel_tol=0.1):
                yield WeakSeries(results=line, held=table.others(*axis), power=power)
                break


def gain(table: SweepTable, base: PointResult, result: PointResult) -> Ratio:
    return SAME_TIME if result is base else table.for_scaling.ratio(base, result)


def weak_efficiency(
    table: SweepTable, base: PointResult, result: PointResult, growth: float
) -> Ratio:
    """A time should stay as it is, and a rate should grow with the hardware."""
    return gain(table, base, result).times(
        1 / growth if table.for_scaling.objective.is_maximized else 1
    )


@lru_cache(maxsize=1)  # Each of a sweep's tables and figures asks.
def speedups(table: SweepTable) -> dict[PointResult, Speedup]:
    """Over the fastest point on the fewest cores. In weak scaling, for the work done."""
    found: dict[PointResult, Speedup] = {}
    if (resource := cores(table)) is None:
        return found
    for results in calm_groups(table, *resource.parameters):
        base = fastest_by_count(table, results, resource)[0]
        for result in results if len(results) > 1 else ():
            ratio = gain(table, base, result)
            found[result] = Speedup(ratio.value, ratio.value * base.cores / result.cores, ratio)
    for weak in weak_series(table, resource):
        base = fastest_by_count(table, weak.results, resource)[0]
        for result in weak.results:
            ratio = weak_efficiency(table, base, result, result.cores / base.cores)
            found[result] = Speedup(ratio.value * result.cores / base.cores, ratio.value, ratio)
    return found
