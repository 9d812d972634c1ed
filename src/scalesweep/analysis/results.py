"""From a point's rounds to its one result."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from scalesweep.analysis.costs import costs_of, has_a_value
from scalesweep.analysis.decision import Standing, times_of
from scalesweep.analysis.limits import Miss
from scalesweep.analysis.values import metric_over, typical, worst
from scalesweep.core.allocation import Allocation
from scalesweep.core.points import Point
from scalesweep.core.report import SLOW_FIRST_CALL, Machine, Metric, Status
from scalesweep.core.rounds import (
    BUSY,
    BY_THE_MEAN,
    GROWING,
    ONE_SLOW_CALL,
    PAUSES,
    STOPPED_EARLY,
    UNEVEN,
    Round,
)
from scalesweep.core.sweeps import Rules
from scalesweep.core.wording import label
from scalesweep.stats.samples import across_rounds, keeps_rising
from scalesweep.stats.times import Times

NO_FAULT = (Status.OK, Status.SKIPPED, Status.PENDING)
WIDEST_TIME_INTERVAL = 9
NOISY_ROUNDS = 1.15
"""Rounds whose medians differ by more than this factor mark a point as noisy."""


@dataclass(frozen=True, kw_only=True, eq=False)
class PointResult:
    """One point of one sweep. Without a time, its numbers are NaN."""

    point: Point
    place: int = 0
    """Of its revision, among those of its sweep."""
    spelled_out: frozenset[str] = frozenset()
    """Parameters whose cells are JSON, because their plain values look alike."""
    allocation: Allocation
    store: str
    """The path of its first round, or empty."""
    rounds: Sequence[Round]
    was_screened: bool = False
    """Its first round only chose it for a search's final, and may have been lucky."""
    status: Status
    message: str
    rules: Rules
    misses: Sequence[Miss] = ()
    """The limits that it is beyond."""
    gives_another_answer: bool = False
    """Than the base revision does. It keeps its status, but is never recommended."""
    standing: Standing | None = None
    """None where it is not ranked."""
    seconds: float = math.nan
    seconds_low: float = math.nan
    seconds_high: float = math.nan
    mean_seconds: float = math.nan
    compile_seconds: float = math.nan
    return_seconds: float = math.nan
    error: float = math.nan
    error_tolerance: float = math.nan
    flags: frozenset[str] = frozenset()
    warnings: dict[str, str] = field(default_factory=dict)
    """A sentence for each flag that says why its time may mislead."""
    metrics: dict[str, Metric] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.point.id

    @property
    def is_timed(self) -> bool:
        return self.status in (Status.OK, Status.INACCURATE)

    @property
    def is_checked(self) -> bool:
        return not math.isnan(self.error)

    @property
    def machine(self) -> Machine:
        return self.rounds[0].machine

    @property
    def cores(self) -> int:
        return self.allocation.cores(self.machine.nodes if self.rounds else 1)

    @property
    def ran_on(self) -> str:
        machines = [found.machine for found in self.rounds] if self.is_timed else []
        return " + ".join(sorted({_hardware(machine) for machine in machines}))

    @property
    def was_given_up(self) -> bool:
        """By a search, as far behind the leader. That is no fault of the point's."""
        return self.status == Status.TIMEOUT and any(STOPPED_EARLY in r.flags for r in self.rounds)

    @property
    def timed_rounds(self) -> Sequence[Round]:
        return self.rounds[1:] if self.was_screened and self.rounds[1:] else self.rounds

    @cached_property
    def times(self) -> Times:
        return times_of(self.id, self.allocation, self.timed_rounds)

    @cached_property
    def costs(self) -> Times:
        """By its sweep's first objective. Only for one that `has_a_cost`."""
        return costs_of(self.times, self.rules.goal.objective, self.rules)

    @property
    def has_a_cost(self) -> bool:
        return self.is_timed and has_a_value(self.times, self.rules.goal.objective)

    @property
    def median_seconds(self) -> float:
        return typical(found.seconds for found in self.times.counted)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Of its time, if its rounds give one that says anything."""
        has_rounds = self.is_timed and len(self.times.counted) > 1
        if has_rounds and self.seconds_high < WIDEST_TIME_INTERVAL * self.seconds_low:
            return self.seconds_low, self.seconds_high
        return None

    @cached_property
    def values(self) -> dict[str, Any]:
        """Its parameters, each as one table cell."""
        return {
            name: json.dumps(value, ensure_ascii=False)
            if name in self.spelled_out
            else label(value)
            for name, value in self.point.parameters.items()
        }

    def __getitem__(self, parameter: str) -> Any:
        return self.values[parameter]


def with_times(result: PointResult, tolerance: float | None) -> PointResult:
    rounds, times = result.rounds, result.times
    low, high = _interval(times)
    rates = {name: amount / times.seconds for name, amount in rounds[0].rates.items()}
    names = dict.fromkeys(name for found in rounds for name in found.metrics)
    return replace(
        result,
        seconds=times.seconds,
        seconds_low=low,
        seconds_high=high,
        mean_seconds=typical([found.mean_seconds for found in times.counted]),
        return_seconds=typical([found.return_seconds for found in times.counted]),
        compile_seconds=typical(r.compile_seconds for r in rounds if not r.reused_compiled),
        error=worst([found.error for found in rounds]),
        error_tolerance=typical([r.tolerance for r in rounds]) if tolerance is None else tolerance,
        flags=frozenset(_flags(times)),
        metrics=rates | {name: metric_over(rounds, name) for name in names},
    )


def _interval(times: Times) -> tuple[float, float]:
    """Of a single round it is that of the samples' median, which only summary.csv gives."""
    if times.counted[1:]:
        return across_rounds(times.of_each_round)
    (found,) = times.counted
    if times.by_the_mean:
        return math.nan, math.nan
    return found.seconds_low or math.nan, found.seconds_high or math.nan


def _flags(times: Times) -> set[str]:
    """What is said of the kernel must show in half of its rounds: once may be the machine."""
    counts = Counter(flag for found in times.counted for flag in found.flags)
    often = {flag for flag, count in counts.items() if 2 * count >= len(times.counted)}
    flags = {flag for flag in counts if flag in often or flag != GROWING}
    flags -= {BUSY, SLOW_FIRST_CALL, *BY_THE_MEAN}
    if times.by_the_mean:
        flags -= {ONE_SLOW_CALL}
        flags |= often & BY_THE_MEAN or {
            PAUSES if counts[PAUSES] or counts[ONE_SLOW_CALL] else UNEVEN
        }
    if times.counted[1:] and keeps_rising(
        [turn.seconds for r in times.counted for turn in r.turns]
    ):
        flags.add(GROWING)
    if max(times.of_each_round) > NOISY_ROUNDS * min(times.of_each_round):
        flags.add("noisy")
    return flags | {BUSY} if times.is_busy else flags


def _hardware(machine: Machine) -> str:
    if machine.simulated_devices:
        return f"{machine.devices} simulated devices on {machine.hardware}"
    return machine.hardware
