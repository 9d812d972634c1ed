"""Which points are beyond the limits of their sweep or of their study."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from scalesweep.analysis.values import ours_named, own_name, value_of, worst
from scalesweep.core import conditions
from scalesweep.core.goals import PERCENTILES, Goal
from scalesweep.core.points import is_number
from scalesweep.core.sweeps import Rules
from scalesweep.stats.ratios import time_ratio
from scalesweep.stats.times import Times

OF_A_SERIES = ("speedup", "efficiency")
"""They hold a point against the same setting on the fewest cores."""


@dataclass(frozen=True, kw_only=True)
class Miss:
    limit: str
    values: dict[str, Any]
    """Of the columns that it names. NaN stands for one that the point lacks."""
    shortfall: float
    """From 0 at the limit to 1, or infinite if it cannot be judged."""
    is_the_studys: bool = False
    is_occasional: bool = False
    """The usual values are within it."""

    @property
    def lacking(self) -> list[str]:
        return [name for name, value in self.values.items() if value != value]


def misses_of(times: Times, rules: Rules, rivals: Sequence[Times] = ()) -> list[Miss]:
    """`rivals` are the correct points of its problem."""
    if not (rules.limits or rules.goal.limits):
        return []
    values = {name: value_of(name, times) for name in rules.goal.limited}
    if unknown := [name for name in OF_A_SERIES if name in values and not is_number(values[name])]:
        scaling = _scaling(times, rules, rivals)
        values |= {name: scaling[name] for name in unknown}
    found = (
        _miss(limit, values, times.seconds) or _occasional_miss(limit, values, times, rules)
        for limit in rules.goal.limits
    )
    return [*filter(None, found), *_of_the_study(times, rules)]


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
    if ours_named(column, first) or (name := own_name(column, first)) not in first.metrics:
        return []
    values: list[Any] = []
    for found in times.counted:
        printed = found.transcripts.get(found.id)
        runs = reading.in_each_run(name, printed) if reading and printed else []
        values += runs or [found.metrics.get(name)]
    ordered = sorted(filter(is_number, values))
    return [*{ordered[len(ordered) // 10], ordered[-1 - len(ordered) // 10]}] if ordered else []


def _of_the_study(times: Times, rules: Rules) -> Iterator[Miss]:
    """Every round must meet them."""
    for name, most in rules.limits.items():
        given: list[Any] = [found.metrics.get(name) for found in times.rounds]
        value = worst(each if is_number(each) else math.nan for each in given)
        if value > most or (math.isnan(value) and rules.trades_accuracy):
            gap = (value - most) / (abs(value) + abs(most)) if value < math.inf else math.inf
            yield Miss(
                limit=f"{name} ≤ {most:g}", values={name: value}, shortfall=gap, is_the_studys=True
            )


def _scaling(times: Times, rules: Rules, rivals: Sequence[Times]) -> dict[str, float]:
    def setting(each: Times) -> list[Any]:
        parameters = each.rounds[0].parameters
        return [parameters[name] for name in rules.settings if name not in rules.hardware]

    series = [times, *(each for each in rivals if setting(each) == setting(times))]
    base = min(series, key=lambda each: (each.cores, each.seconds))
    speedup = 1.0 if base.id == times.id else time_ratio(base, times, rules.risk).value
    return {"speedup": speedup, "efficiency": speedup * base.cores / times.cores}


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
    """So it need not spend minutes on the calls that a percentile takes."""
    return any(_fails_at_any_percentile(limit, usual_seconds) for limit in goal.limits)
