"""A sweep's `predict`: which of its points each forecast rests on."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from scalesweep.analysis.columns import CORE_HOURS, CORES, MEASURED, MEMORY
from scalesweep.analysis.results import (
    NO_FAULT,
    PointResult,
    grouped,
    magnitude,
    seconds,
    values_of,
)
from scalesweep.analysis.scaling import resources_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.conditions import holds, names_used
from scalesweep.core.goals import SECONDS, Goal
from scalesweep.core.points import Parameters, magnitude_of
from scalesweep.core.report import count_cores
from scalesweep.core.wording import assignments, label

if TYPE_CHECKING:  # Only a sweep that asks for a forecast waits for SciPy.
    from scalesweep.stats.forecasts.forecaster import TooFewPoints
    from scalesweep.stats.forecasts.outlook import Outlook

MOST_PROBLEMS = 12
"""The most problems that are forecast for a target that leaves parameters open."""
MOST_CONTENDERS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    asked: Parameters
    """The target, with the values that it left open as they were chosen."""
    results: list[PointResult]
    outlook: "Outlook | TooFewPoints"
    cores: float
    failed: Sequence[PointResult] = ()
    """The points of its setting that are wrong or did not run."""
    overtaken: "Prediction | None" = None
    """That of the setting that leads among the measured points, if it is another."""

    @property
    def seconds(self) -> float:
        return math.inf if isinstance(self.outlook, ValueError) else self.outlook.seconds.value


@lru_cache(maxsize=1)  # Its findings, figures and tables all ask.
def predictions(table: SweepTable) -> list[Prediction]:
    """The last gives the headline, so refusals come first."""
    all_targets = (each for asked in table.sweep.predict for each in predicted(table, asked))
    distinct = {repr(sorted(each.asked.items())): each for each in all_targets}.values()
    return sorted(distinct, key=lambda each: each.seconds < math.inf)


def _along_its_line(table: SweepTable, asked: Parameters) -> Parameters:
    """Where the size is zipped with the cores, either one gives the other."""
    counted = {table.roles.threads, table.roles.ranks}
    for axis in (axis for axis in table.sweep.axes if counted & {*axis} and table.timed[1:]):
        logs = {name: [math.log(magnitude(r, name)) for r in table.timed] for name in axis}
        logs = {n: v for n, v in logs.items() if n not in counted and min(v) < max(v)}
        if not logs:
            continue
        logs[CORES] = [math.log(result.cores) for result in table.timed]
        given = {name: magnitude_of(asked[name]) for name in logs if name in asked}
        if counts := _counts(asked, table):
            given[CORES] = _cores_with(counts, table.timed[-1], table)
        for known, value in list(given.items())[: len(set(logs[CORES])) > 1]:
            for name in (name for name in logs if name not in given):
                slope, intercept = statistics.linear_regression(logs[known], logs[name])
                asked = asked | {name: round(math.exp(intercept) * value**slope)}
    return asked


def _cores_with(counts: Parameters, example: PointResult, table: SweepTable) -> int:
    allocation = table.roles.allocation(example.point.parameters | counts)
    return allocation.cores(example.machine.nodes if example.rounds else 1)


def predicted(table: SweepTable, asked: Parameters) -> Iterator[Prediction]:
    """One for each problem that it leaves open, by the setting that is the best there."""
    roles, asked = table.roles, _along_its_line(table, asked)
    resource = next((e for e in resources_of(table.results, table.rules) if not e.is_of_gpus), None)
    hardware = [name for name in asked if name in (CORES, roles.threads, roles.ranks)]
    sizes = [
        name
        for name, value in asked.items()
        if name not in hardware
        and name not in table.sweep.study.settings
        and magnitude_of(value) > 0
    ]
    held_count = _held_count(table, asked)
    chosen = {
        name: label(value)
        for name, value in asked.items()
        if name not in [*hardware, *sizes] or name == held_count
    }
    results = [result for result in table.calm if values_of(result, chosen) == chosen]
    counts = resource.parameters if resource and hardware else ()
    free = [*asked, *(name for name in counts if name != held_count)]
    free += [name for axis in table.sweep.axes if set(axis) & set(free) for name in axis]
    if (size := table.sweep.size) and size not in free:
        largest = max((magnitude(result, size) for result in results), default=0)
        results = [result for result in results if magnitude(result, size) == largest]
    if not results:
        yield _refused(table, asked, chosen)
    problems = [name for name in table.problem_names if name not in free]
    settings = [name for name in table.setting_names if name not in free]
    target = {name: magnitude_of(asked[name]) for name in sizes}
    for problem in grouped(results, problems)[:MOST_PROBLEMS]:
        candidates = []
        for own in _contenders(grouped(problem, settings), sizes, table):
            held = values_of(own[0], [*problems, *settings])
            each = _prediction(table, held | asked, own, target, bool(hardware))
            candidates.append(replace(each, failed=_failed(table, held | chosen)))
        best = min(candidates, key=lambda each: each.seconds)
        is_overtaken = best is not candidates[0] and candidates[0].seconds < math.inf
        yield replace(best, overtaken=candidates[0] if is_overtaken else None)


def _held_count(table: SweepTable, asked: Parameters) -> str | None:
    """Where a split into ranks and threads is asked for, the law is in one of the two alone."""
    threads, ranks = table.roles.threads, table.roles.ranks
    are_zipped = any({threads, ranks} <= {*axis} for axis in table.sweep.axes)
    if CORES in asked or are_zipped or not {threads, ranks} <= {*table.varying}:
        return None
    assert threads and ranks
    if (threads in asked) != (ranks in asked):
        return ranks if threads in asked else threads
    if threads not in asked:
        return None
    is_measured = {n: any(r[n] == asked[n] for r in table.calm) for n in (threads, ranks)}
    return ranks if is_measured[ranks] and not is_measured[threads] else threads


def _contenders(
    settings: list[list[PointResult]], sizes: list[str], table: SweepTable
) -> list[list[PointResult]]:
    """The best at the largest point comes first. Only a time is forecast, to see who overtakes."""
    goal = table.sweep.goal
    overall = [
        r
        for each in table.decisions
        if goal.across and each.leader
        for r in each.settings[each.leader]
    ]

    def largest(results: list[PointResult]) -> PointResult:
        return max(results, key=lambda r: (_size(r, sizes), r.cores, -r.seconds))

    def tier(results: list[PointResult]) -> tuple[bool, float, bool]:
        within = not any(result.misses for result in results)
        last = largest(results)
        return within, _size(last, sizes), last in overall

    def cost(results: list[PointResult]) -> float:
        size = _size(largest(results), sizes)
        at_the_top = [r for r in results if _size(r, sizes) == size]
        return min((table.cost(r) for r in at_the_top if r.has(table.objective)), default=math.inf)

    top = max(map(tier, settings))
    ranked = sorted((each for each in settings if tier(each) == top), key=cost)
    return ranked[: MOST_CONTENDERS if table.objective.is_time else 1]


def _size(result: PointResult, sizes: list[str]) -> float:
    return math.prod(magnitude(result, name) for name in sizes)


def _failed(table: SweepTable, held: Parameters) -> list[PointResult]:
    faulty = (r for r in table.results if r.status not in NO_FAULT)
    return [r for r in faulty if values_of(r, held) == held and not r.was_given_up]


def _refused(table: SweepTable, asked: Parameters, chosen: Parameters) -> Prediction:
    from scalesweep.stats.forecasts.forecaster import TooFewPoints

    which = chosen and f" with {assignments(chosen)}"
    lack = TooFewPoints(f"there is no correct point{which or ''} to go by", [])
    return Prediction(asked=asked, results=[], outlook=lack, cores=math.nan)


def _cores_of_a_node(result: PointResult) -> float:
    """Hyperthreads do not count, unless the point has used them."""
    machine = result.machine
    physical = count_cores(machine.topology)
    share = physical / len(machine.topology) if physical else 1
    return max(share * (machine.logical_cpus or 0), result.cores)


def _prediction(
    table: SweepTable,
    asked: Parameters,
    results: list[PointResult],
    target: dict[str, float],
    names_cores: bool,
) -> Prediction:
    from scalesweep.stats.forecasts.forecaster import TooFewPoints
    from scalesweep.stats.forecasts.outlook import Observation, Outlook

    count = asked.get(CORES) or _cores_with(_counts(asked, table), results[-1], table)
    sizes, target = list(target), target | ({CORES: count} if names_cores else {})
    # Of several splits into ranks and threads, the fastest counts.
    by_place = {
        (*(magnitude(r, name) for name in sizes), r.cores): r
        for r in sorted(results, key=seconds, reverse=True)
    }
    used = [by_place[place] for place in sorted(by_place)]
    observed = [
        Observation(
            place={name: r.cores if name == CORES else magnitude(r, name) for name in target},
            seconds=r.seconds,
            megabytes=MEASURED[MEMORY].of(r.times),
            nodes=r.machine.nodes,
        )
        for r in used
    ]
    node_cores = max(map(_cores_of_a_node, used))
    try:
        outlook: Outlook | TooFewPoints = Outlook(observed, target, CORES, node_cores)
    except TooFewPoints as lack:
        outlook = lack
    return Prediction(asked=asked, results=used, outlook=outlook, cores=count)


def _counts(asked: Parameters, table: SweepTable) -> Parameters:
    return {n: value for n, value in asked.items() if n in (table.roles.threads, table.roles.ranks)}


def broken_limits(prediction: Prediction, outlook: "Outlook", goal: Goal) -> list[str]:
    """The sweep's limits that the forecast itself is beyond."""
    values = {SECONDS: prediction.seconds, CORE_HOURS: prediction.seconds * prediction.cores / 3600}
    values |= {MEMORY: outlook.memory.value} if outlook.memory else {}
    limits = (each for each in goal.limits if names_used(each) <= values.keys())
    return [limit for limit in limits if not holds(limit, values)]
