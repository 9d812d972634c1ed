"""A sweep's `predict`: which of its points each forecast rests on."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from scalesweep.model.points import Parameters
from scalesweep.tables.hardware import cores
from scalesweep.tables.results import PointResult
from scalesweep.tables.sizes import magnitude, magnitude_of, size_name
from scalesweep.tables.table import SweepTable, grouped, seconds, values_of
from scalesweep.tables.values import CORES, MEASURED, MEMORY
from scalesweep.wording import label

if TYPE_CHECKING:  # Only a sweep that asks for a forecast waits for SciPy.
    from scalesweep.stats.forecasts.forecaster import TooFewPoints
    from scalesweep.stats.forecasts.outlook import Outlook

MOST_PROBLEMS = 12
"""For one target, where it leaves other parameters open."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    asked: Parameters
    """With the values that it left open, as they were chosen."""
    results: list[PointResult]
    outlook: "Outlook | TooFewPoints"
    cores: float


@lru_cache(maxsize=1)  # Its findings, figures and tables all ask.
def predictions(table: SweepTable) -> list[Prediction]:
    found = (each for asked in table.sweep.predict for each in predicted(table, asked))
    return list({repr(sorted(each.asked.items())): each for each in found}.values())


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
    """One for each problem that it leaves open, by the best setting at the largest point."""
    roles, resource, asked = table.roles, cores(table), _along_its_line(table, asked)
    hardware = [name for name in asked if name in (CORES, roles.threads, roles.ranks)]
    sizes = [
        name
        for name, value in asked.items()
        if name not in hardware
        and name not in table.sweep.study.settings
        and magnitude_of(value) > 0
    ]
    chosen = {
        name: label(value) for name, value in asked.items() if name not in [*hardware, *sizes]
    }
    results = [result for result in table.calm if values_of(result, chosen) == chosen]
    free = [*asked, *(resource.parameters if resource and hardware else ())]
    free += [name for axis in table.sweep.axes if set(axis) & set(free) for name in axis]
    if (size := size_name(table)) and size not in free:
        largest = max((magnitude(result, size) for result in results), default=0)
        results = [result for result in results if magnitude(result, size) == largest]
    problems = [name for name in table.problem_names if name not in free]
    settings = [name for name in table.setting_names if name not in free]
    for problem in grouped(results, problems)[:MOST_PROBLEMS] or [[]]:
        own = max(grouped(problem, settings), key=lambda each: _merit(each, sizes), default=[])
        held = values_of(own[0], [*problems, *settings]) if own else {}
        target = {name: magnitude_of(asked[name]) for name in sizes}
        yield _prediction(table, held | asked, own, target, bool(hardware))


def _merit(results: list[PointResult], sizes: list[str]) -> tuple[Any, ...]:
    def extent(result: PointResult) -> tuple[float, int]:
        return math.prod(magnitude(result, name) for name in sizes), result.cores

    within = not any(result.misses for result in results)
    size, _ = extent(max(results, key=extent))
    return within, size, -min(r.seconds for r in results if extent(r)[0] == size)


def _prediction(
    table: SweepTable,
    asked: Parameters,
    results: list[PointResult],
    target: dict[str, float],
    names_cores: bool,
) -> Prediction:
    from scalesweep.stats.forecasts.forecaster import TooFewPoints
    from scalesweep.stats.forecasts.outlook import Observation, Outlook

    example = (results or table.results)[-1]
    count = asked.get(CORES) or _cores_with(_counts(asked, table), example, table)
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
    node_cores = max((max(r.machine.logical_cpus or 0, r.cores) for r in used), default=math.inf)
    try:
        outlook: Outlook | TooFewPoints = Outlook(observed, target, CORES, node_cores)
    except TooFewPoints as lack:
        outlook = lack
    return Prediction(asked=asked, results=used, outlook=outlook, cores=count)


def _counts(asked: Parameters, table: SweepTable) -> Parameters:
    return {n: value for n, value in asked.items() if n in (table.roles.threads, table.roles.ranks)}
