"""Series of points on more and more hardware, with each one's speed-up and efficiency."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from scalesweep.analysis.columns import TIME_COLUMN, Column
from scalesweep.analysis.levels import ratio_of
from scalesweep.analysis.results import Gain, PointResult, elements, grouped, varying_among
from scalesweep.core.sweeps import Rules
from scalesweep.stats.ratios import GOOD_EFFICIENCY, Ratio


@dataclass(frozen=True)
class Resource:
    """Swept parameters that add hardware."""

    parameters: list[str]
    noun: str
    count: Callable[[PointResult], int]
    is_of_gpus: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Series:
    """Correct points that differ in their hardware alone, or in a size that grows with it."""

    results: list[PointResult]
    held: list[str]
    """The other parameters that the sweep varies."""
    resource: Resource
    column: Column
    """What its speed goes by: the objective if that scales, and otherwise the time."""
    size: str = ""
    power: int = 0
    """In weak scaling, the work is that parameter to this power. Zero in strong scaling."""

    @cached_property
    def line(self) -> list[PointResult]:
        """The fastest at each count, in order. The first is the base."""
        return fastest_by_count(self.results, self.resource, self.column)

    @property
    def counts(self) -> list[int]:
        return list(map(self.resource.count, self.line))

    @cached_property
    def gains(self) -> list[Gain]:
        return list(map(self.gain, self.line))

    def ratio(self, result: PointResult) -> Ratio:
        """The base's cost over the point's."""
        return ratio_of([self.line[0]], [result], self.column, result.rules.risk)

    def gain(self, result: PointResult) -> Gain:
        """In weak scaling a time should stay as it is, and a rate should grow with the hardware."""
        growth = self.resource.count(result) / self.resource.count(self.line[0])
        speedup = self.ratio(result)
        if self.power and not self.column.is_maximized:
            speedup = speedup.times(growth)
        return Gain(speedup, speedup.times(1 / growth))

    @property
    def largest_efficient(self) -> int:
        pairs = zip(self.counts, self.gains, strict=True)
        return max(count for count, gain in pairs if gain.efficiency.value >= GOOD_EFFICIENCY)

    @property
    def serial_share(self) -> float | None:
        """From time = serial + parallel / count, by relative least squares on three counts."""
        if len(self.counts) < 3:
            return None
        import numpy as np
        from scipy.optimize import nnls

        design = np.stack([np.ones(len(self.counts)), 1 / np.array(self.counts)], axis=1)
        speedups = np.array([gain.speedup.value for gain in self.gains])
        serial, parallel = nnls(design * speedups[:, None], np.ones(len(design)))[0]
        return float(serial / (serial + parallel))


def fastest_by_count(
    results: Sequence[PointResult], resource: Resource, column: Column
) -> list[PointResult]:
    slowest_first = sorted(results, key=lambda result: -result.cost(column))
    fastest = {resource.count(result): result for result in slowest_first}
    return [fastest[count] for count in sorted(fastest)]


def resources_of(results: Sequence[PointResult], rules: Rules) -> list[Resource]:
    """A node's processes share its threads, and simulated devices add no hardware."""
    roles, varying = rules.roles, varying_among(results, rules.swept)
    machines = [result.machine for result in results if result.is_sound]
    spans_nodes, resources = any(machine.nodes > 1 for machine in machines), []
    names = [roles.ranks, roles.threads, roles.processes if spans_nodes else None]
    if swept := [name for name in names if name and name in varying]:
        noun = "core" if roles.ranks or spans_nodes else "thread"
        resources.append(Resource(swept, noun, lambda result: result.cores))
    if roles.layout and roles.layout in varying and any(machine.gpus for machine in machines):
        resources.append(Resource([roles.layout], "GPU", lambda r: r.allocation.gpus or 1, True))
    return resources


def series_in(results: Sequence[PointResult], rules: Rules) -> list[Series]:
    """All series without a busy point. One has a single count if its other points have failed."""
    if not (resources := resources_of(results, rules)):
        return []
    correct = [result for result in results if result.is_sound]
    column = correct[0].column(rules.goal.objective.column) if correct else TIME_COLUMN
    if not (column.scales and all(column.of(result) > 0 for result in correct)):
        column = TIME_COLUMN
    varying, series = varying_among(results, rules.swept), list[Series]()

    def along(names: list[str], resource: Resource) -> Iterator[Series]:
        held = [name for name in varying if name not in names]
        for group in grouped(results, held):
            own = [result for result in group if result.is_sound]
            is_calm = not any(result.times.is_busy for result in own)
            if own and is_calm and len(set(map(resource.count, group))) > 1:
                yield Series(results=own, held=held, resource=resource, column=column)

    for resource in resources:
        series += along(resource.parameters, resource)
        for axis in (axis for axis in rules.axes if set(axis) & set(resource.parameters)):
            others = [n for n in axis if n not in {*rules.settings, *resource.parameters}]
            sizes = [name for name in others if rules.size in (None, name)]
            zipped = along(axis, resource) if sizes else ()
            series += filter(None, (_as_weak_scaling(each, sizes) for each in zipped))
    return series


def _as_weak_scaling(series: Series, sizes: list[str]) -> Series | None:
    """The series, if one of these parameters keeps the work for each unit of hardware the same."""
    # Unless the study counts its elements, a size may be the side of a square or a cube.
    powers = (1,) if series.results[0].rounds[0].elements else (1, 2, 3)
    for size, power in product(sizes, powers):
        loads = [elements(r, size) ** power / series.resource.count(r) for r in series.results]
        if all(math.isclose(load, max(loads), rel_tol=0.1) for load in loads):
            return replace(series, size=size, power=power)
    return None


def with_gains(results: Sequence[PointResult], rules: Rules) -> list[PointResult]:
    """The same results, each with its speed-up and efficiency if the sweep varies the cores."""
    of_cores = (each for each in series_in(results, rules) if not each.resource.is_of_gpus)
    gains = {result: series.gain(result) for series in of_cores for result in series.results}
    return [replace(r, gain=gains[r]) if r in gains else r for r in results]
