"""Which points cannot win: those that failed, are wrong, lack a value or are beyond a limit."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from scalesweep.analysis.columns import (
    OF_A_SERIES,
    Column,
    column_of_a_metric,
    metric_behind,
    worst,
)
from scalesweep.analysis.levels import levelled
from scalesweep.analysis.results import Exclusion, Miss, PointResult, Reason, grouped, seconds
from scalesweep.analysis.scaling import with_gains
from scalesweep.core import conditions
from scalesweep.core.goals import PERCENTILES, Goal, Objective
from scalesweep.core.points import is_number
from scalesweep.core.report import QUANTITY, Status
from scalesweep.core.sweeps import Rules
from scalesweep.stats.times import Times

CONTRADICTING, CLOCK_SLACK = 1.5, 0.01
"""The factor between two clocks, and the seconds beyond that."""
_REVERSED = 1.1


def assessed(results: Sequence[PointResult], rules: Rules) -> list[PointResult]:
    """The results with their times, gains and exclusions, from which every decision starts."""
    return with_exclusions(with_gains(levelled(results), rules))


def with_exclusions(results: Sequence[PointResult]) -> list[PointResult]:
    def judged(result: PointResult) -> PointResult:
        misses = _misses(result) if result.is_timed else []
        exclusion = result.exclusion or _exclusion(result, misses)
        return replace(result, misses=misses, exclusion=exclusion) if exclusion else result

    return list(map(judged, results))


def _exclusion(result: PointResult, misses: list[Miss]) -> Exclusion | None:
    if result.status in (Status.SKIPPED, Status.PENDING):
        return Exclusion(Reason.NOT_MEASURED)
    if result.status == Status.INACCURATE:
        return Exclusion(Reason.WRONG_ANSWER)
    if result.status != Status.OK:
        return Exclusion(Reason.GIVEN_UP if result.was_given_up else Reason.FAILED)
    if result.flaw:
        return Exclusion(Reason.FLAWED)
    if is_left_unranked(result):
        return Exclusion(Reason.NO_TIME)
    if misses:
        for name in (name for name, value in misses[0].values.items() if value != value):
            return Exclusion(Reason.NO_VALUE, name)
        return Exclusion(Reason.BEYOND_A_LIMIT)
    for objective in result.rules.goal.objectives:
        if objective.column in OF_A_SERIES or not result.has(Column(objective.column)):
            return Exclusion(Reason.NO_VALUE, objective.column)
    return None


def column_in_other_units(results: Sequence[PointResult], columns: Iterable[str]) -> str:
    """The first of the columns whose numbers were printed with units that differ."""
    if not (reading := results[0].rules.reading):
        return ""
    for column in columns:
        if reading.are_other_units(set().union(*(r.printed_units(column) for r in results))):
            return column
    return ""


def is_no_time(result: PointResult) -> bool:
    """True if its own clock shows far more than the wall clock allows."""
    wall = result.wall_seconds
    return wall is not None and result.times.seconds > CONTRADICTING * wall + CLOCK_SLACK


def has_a_false_clock(results: Sequence[PointResult]) -> bool:
    """True if a clock that cannot be a time reverses the order of the leader and a rival."""
    walls = {result: result.wall_seconds or result.seconds for result in results}
    for inputs in (
        grouped(results, results[0].rules.goal.across) if any(map(is_no_time, results)) else ()
    ):
        leader = min(inputs, key=seconds)
        quicker = [r for r in inputs if walls[leader] > _REVERSED * walls[r] + CLOCK_SLACK / 5]
        if quicker and any(map(is_no_time, [leader, *quicker])):
            return True
    return False


def is_left_unranked(result: PointResult) -> bool:
    """True for a benchmark without a time, unless the sweep's objective is its value."""
    if not result.is_a_quantity:
        return False
    return result.rules.goal.objective != Objective(QUANTITY, result.column(QUANTITY).is_maximized)


def _misses(result: PointResult) -> list[Miss]:
    times, rules = result.times, result.rules
    if not (rules.limits or rules.goal.limits):
        return []
    values = {name: result.value(name) for name in rules.goal.limited}
    misses = (
        _miss(limit, values, result.seconds) or _occasional_miss(limit, values, times, rules)
        for limit in rules.goal.limits
    )
    return [*filter(None, misses), *_of_the_study(times, rules)]


def _miss(limit: str, known: dict[str, Any], usual_seconds: float) -> Miss | None:
    values = {name: known[name] for name in sorted(conditions.names_used(limit))}
    if any(value != value for value in values.values()):
        if _fails_at_any_percentile(limit, usual_seconds):
            at_least = dict.fromkeys(values, usual_seconds)
            shortfall = conditions.shortfall(limit, at_least)
            return Miss(limit=limit, values={"seconds": usual_seconds}, shortfall=shortfall)
        return Miss(limit=limit, values=values, shortfall=math.inf)
    with suppress(ValueError):
        if conditions.holds(limit, values):
            return None
        return Miss(limit=limit, values=values, shortfall=conditions.shortfall(limit, values))
    return Miss(limit=limit, values=values, shortfall=math.inf)


def _occasional_miss(limit: str, usual: dict[str, Any], times: Times, rules: Rules) -> Miss | None:
    """A study's metric or a printed value must meet it in nine runs of ten."""
    names = sorted(conditions.names_used(limit))
    for ends in product(*(_ends(name, times, rules) or [usual[name]] for name in names)):
        if miss := _miss(limit, dict(zip(names, ends, strict=True)), times.seconds):
            return replace(miss, is_occasional=True)
    return None


def _ends(column: str, times: Times, rules: Rules) -> list[float]:
    first, reading = times.rounds[0], rules.reading
    if (name := metric_behind(column, first) or "") not in first.metrics:
        return []
    values: list[Any] = []
    for round_ in times.counted:
        printed = round_.transcripts.get(round_.id)
        runs = reading.in_each_run(name, printed, round_.parameters) if reading and printed else []
        values += runs or [round_.metrics.get(name)]
    ordered = sorted(filter(is_number, values))
    return [*{ordered[len(ordered) // 10], ordered[-1 - len(ordered) // 10]}] if ordered else []


def _of_the_study(times: Times, rules: Rules) -> Iterator[Miss]:
    """The study's limits that any round is beyond."""
    for name, most in rules.limits.items():
        given: list[Any] = [round_.metrics.get(name) for round_ in times.rounds]
        value = worst(each if is_number(each) else math.nan for each in given)
        if value > most or (math.isnan(value) and rules.trades_accuracy):
            gap = (value - most) / (abs(value) + abs(most)) if value < math.inf else math.inf
            yield Miss(
                limit=f"{name} ≤ {most:g}",
                values={column_of_a_metric(name, times.rounds[0].parameters): value},
                shortfall=gap,
                is_the_studys=True,
            )


def _fails_at_any_percentile(limit: str, usual_seconds: float) -> bool:
    """The slowest few calls take longer than the usual one. Half of that allows for noise."""
    names = conditions.names_used(limit)
    with suppress(ValueError):
        return names <= PERCENTILES.keys() and not any(
            conditions.holds(limit, dict.fromkeys(names, seconds))
            for seconds in (usual_seconds / 2, math.inf)
        )
    return False


def is_hopeless(goal: Goal, usual_seconds: float) -> bool:
    """True if a point is too slow for a limit on a percentile, and so need not spend its calls."""
    return any(_fails_at_any_percentile(limit, usual_seconds) for limit in goal.limits)
