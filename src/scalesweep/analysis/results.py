"""One point's result, from its rounds."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Protocol, TypeVar

from scalesweep.analysis.columns import (
    MEASURED,
    OF_A_SERIES,
    RESULT_COLUMNS,
    TIME_COLUMN,
    Column,
    column_named,
    follows_the_time,
    metric_behind,
    metric_over,
    typical,
    value_of,
    worst,
)
from scalesweep.analysis.costs import Costs, costs_of
from scalesweep.analysis.kept_work import with_kept_work
from scalesweep.analysis.plain_answers import held_to_the_plain
from scalesweep.core.allocation import Allocation
from scalesweep.core.goals import SECONDS
from scalesweep.core.points import Point, magnitude_of
from scalesweep.core.report import WARM, Flaw, Machine, Metric, Status
from scalesweep.core.rounds import (
    BUSY,
    BY_THE_MEAN,
    FIRST_LOOK,
    GROWING,
    ONE_SLOW_CALL,
    PAUSES,
    STOPPED_EARLY,
    UNEVEN,
    Round,
    RoundsById,
    has_had_only_a_first_look,
    status_of,
)
from scalesweep.core.sweeps import Rules
from scalesweep.core.wording import label
from scalesweep.stats.ratios import Ratio
from scalesweep.stats.samples import across_rounds, keeps_rising
from scalesweep.stats.times import Times

NO_FAULT = (Status.OK, Status.SKIPPED, Status.PENDING)

WIDEST_TIME_INTERVAL = 9

UNREAL_GROWTH = 3
"""From the first turns to the last. The machine's own speed may change twofold."""
NOISY_ROUNDS = 1.15
"""Rounds whose medians differ by more than this factor mark a point as noisy."""


class Reason(Enum):
    """Why a point cannot win. present/reasons.py has a sentence for each."""

    NOT_MEASURED = auto()
    GIVEN_UP = auto()
    FAILED = auto()
    WRONG_ANSWER = auto()
    ANOTHER_ANSWER = auto()
    FLAWED = auto()
    OTHER_UNITS = auto()
    NO_TRUE_CLOCK = auto()
    NO_TIME = auto()
    NO_VALUE = auto()
    BEYOND_A_LIMIT = auto()
    UNFIT_ELSEWHERE = auto()
    NOT_ON_EVERY_INPUT = auto()


@dataclass(frozen=True, kw_only=True)
class Miss:
    """A limit that a point does not meet."""

    limit: str
    values: dict[str, Any]
    """The point's values in the columns that the limit names. NaN stands for one that it lacks."""
    shortfall: float
    """From 0 at the limit to 1, or infinite if it cannot be judged."""
    is_the_studys: bool = False
    is_occasional: bool = False
    """True if only some runs are beyond it."""


@dataclass(frozen=True)
class Exclusion:
    reason: Reason
    column: str = ""
    """The column in which it has no value, or whose units differ."""
    elsewhere: "PointResult | None" = None
    """The same setting's point that is at fault."""


@dataclass(frozen=True)
class Gain:
    """A point beside the same setting on the fewest cores."""

    speedup: Ratio
    efficiency: Ratio


@dataclass(frozen=True, kw_only=True, eq=False)
class PointResult:
    """One point of one sweep. Without a time, its numbers are NaN."""

    point: Point
    rules: Rules
    allocation: Allocation
    rounds: Sequence[Round]
    times: Times
    """The rounds that count. In a search, a finalist's first does not, as it may be lucky."""
    status: Status
    message: str
    store: str = ""
    """The path of its first round."""
    place: int = 0
    """The place of its revision among those of its sweep."""
    spelled_out: frozenset[str] = frozenset()
    """Parameters whose cells are JSON, because their plain values look alike."""
    seconds: float = math.nan
    """The time that every sentence, figure and table gives. See `levels.levelled`."""
    drift: float = 1.0
    """That time over the one that its turns imply, which may lie outside its samples."""
    gain: Gain | None = None
    misses: Sequence[Miss] = ()
    exclusion: Exclusion | None = None
    """Set if it cannot win, whatever its rivals and its setting's other points do."""

    @property
    def id(self) -> str:
        return self.point.id

    @property
    def is_timed(self) -> bool:
        return self.status in (Status.OK, Status.INACCURATE)

    @property
    def is_sound(self) -> bool:
        """True if it is correct and its time is real."""
        return self.status == Status.OK and not self.flaw

    @property
    def machine(self) -> Machine:
        return self.rounds[0].machine

    @property
    def cores(self) -> int:
        return self.allocation.cores(self.machine.nodes if self.rounds else 1)

    @property
    def ran_on(self) -> str:
        machines = [round_.machine for round_ in self.rounds] if self.is_timed else []
        return " + ".join(sorted({_hardware(machine) for machine in machines}))

    @property
    def was_given_up(self) -> bool:
        """True if a search stopped it as far behind, which is no fault of the point's."""
        return self.status == Status.TIMEOUT and any(STOPPED_EARLY in r.flags for r in self.rounds)

    @property
    def median_seconds(self) -> float:
        return typical(round_.seconds for round_ in self.times.counted)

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

    @property
    def is_checked(self) -> bool:
        return not math.isnan(self.error)

    @property
    def is_a_quantity(self) -> bool:
        """True for a benchmark whose result is its metric `value`, and not its time."""
        return any(each.is_a_quantity for each in self.rounds)

    def column(self, name: str) -> Column:
        return column_named(name, self.rules, self.rounds[0] if self.is_timed else None)

    def value(self, name: str) -> Any:
        """What its row has in a measured column, a metric or a parameter, or else NaN."""
        if name == SECONDS or not self.is_timed:
            return self.seconds
        if name in OF_A_SERIES:
            return getattr(self.gain, name).value if self.gain else math.nan
        value, power = value_of(name, self.times), follows_the_time(name, self.rounds[0])
        return value * (self.seconds / self.times.seconds) ** power if power else value

    def has(self, column: Column) -> bool:
        return not math.isnan(column.of(self))

    def cost(self, column: Column) -> float:
        """Its value with the sign by which the lowest is the best."""
        return column.sign * column.of(self)

    def costs(self, column: Column) -> Times:
        if column not in self._costs:
            self._costs[column] = costs_of(self.times, column, self.rules.reading)
        return self._costs[column]

    @cached_property
    def _costs(self) -> dict[Column, Times]:
        return {}

    @cached_property
    def error(self) -> float:
        return worst(each.error for each in self.rounds) if self.is_timed else math.nan

    @property
    def error_tolerance(self) -> float:
        if not self.is_timed or self.rules.tolerance is None:
            return typical(each.tolerance for each in self.rounds if self.is_timed)
        return self.rules.tolerance

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(_flags(self.times) if self.is_timed else ())

    @cached_property
    def flaw(self) -> tuple[Flaw, str] | None:
        """Why it cannot be ranked though it ran, with the name of what is at fault."""
        rounds = self.rounds if self.is_timed else []
        flaws = {flaw: name for each in reversed(rounds) for flaw, name in each.flaws.items()}
        if 2 * sum(Flaw.BACKGROUND in each.flaws for each in rounds) < len(rounds):
            flaws.pop(Flaw.BACKGROUND, None)  # On a busy machine a helper may be slow to end.
        if GROWING in self.flags and _growth(self.times.counted) > UNREAL_GROWTH:
            flaws[Flaw.GROWING] = ""
        allowed = WARM if self.rules.allow_warm else ()
        return next(((f, flaws[f]) for f in Flaw if f in flaws and f not in allowed), None)

    @cached_property
    def wall_seconds(self) -> float | None:
        """A call by the wall clock, if the point is timed by a clock of its own."""
        walls = [r.call_wall_seconds for r in self.times.counted if r.own_clock]
        return typical(walls) if any(walls) else None

    def printed_units(self, column: str) -> set[str]:
        name = metric_behind(column, self.rounds[0]) or ""
        printouts = filter(None, (each.printout for each in self.rounds))
        return {word for each in printouts for word in each.printed_units.get(name, ())}

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        if not self.is_timed:
            return {}
        rates = {name: amount / self.seconds for name, amount in self.rounds[0].rates.items()}
        names = dict.fromkeys(name for each in self.rounds for name in each.metrics)
        return rates | {name: metric_over(self.rounds, name) for name in names}

    @cached_property
    def time_range(self) -> tuple[float, float]:
        """The 95% interval of its time. After one round, it is that of the samples' median."""
        counted = self.times.counted
        if not self.is_timed or (self.times.by_the_mean and not counted[1:]):
            return math.nan, math.nan
        low, high = counted[0].seconds_low or math.nan, counted[0].seconds_high or math.nan
        low, high = across_rounds(self.times.of_each_round) if counted[1:] else (low, high)
        return min(low, self.seconds), max(high, self.seconds)

    def interval(self, column: Column = TIME_COLUMN) -> tuple[float, float] | None:
        """The 95% interval of its value, if its rounds give one that says anything."""
        if not self.has(column) or column.name in {*RESULT_COLUMNS} - MEASURED.keys():
            return None
        costs, value = self.costs(column), column.of(self)
        if not isinstance(costs, Costs):
            low, high = self.time_range if costs.counted[1:] else (0, 0)
        elif costs.is_positive and costs.values[1:]:
            low, high = (value, value) if costs.is_exact else across_rounds(costs.values)
        else:
            return None
        return (min(low, value), max(high, value)) if high < WIDEST_TIME_INTERVAL * low else None


def results_of(points: Iterable[Point], rounds: RoundsById, rules: Rules) -> list[PointResult]:
    """The results of one problem, each with its own time and not yet held to any other."""
    points, results = list(points), []
    read = with_kept_work(points, held_to_the_plain(points, rules.read(rounds), rules), rules)
    for point in points:
        own, allocation = read.get(point.id, []), rules.roles.allocation(point.parameters)
        status, message = point.unmeasured or (
            status_of(own, rules.tolerance) if own else (Status.PENDING, "")
        )
        machine = own[0].machine if own else Machine()
        counting = own[1:] if rules.screened and own[1:] else own
        times = Times(point.id, counting, cores=allocation.cores(machine.nodes) + machine.gpus)
        result = PointResult(
            point=point,
            rules=rules,
            allocation=allocation,
            rounds=own,
            times=times,
            status=status,
            message=message,
            seconds=times.seconds if status in (Status.OK, Status.INACCURATE) else math.nan,
        )
        results.append(result)
    return results


def _flags(times: Times) -> set[str]:
    """What is said of the kernel must show in half of its rounds: once may be the machine."""
    counts = Counter(flag for round_ in times.counted for flag in round_.flags)
    often = {flag for flag, count in counts.items() if 2 * count >= len(times.counted)}
    flags = {flag for flag in counts if flag in often or flag != GROWING}
    flags -= {BUSY, *BY_THE_MEAN}
    if not has_had_only_a_first_look(times.rounds):
        flags -= {FIRST_LOOK}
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


def _growth(rounds: Sequence[Round]) -> float:
    """Of the calm turns: within the usual round, or over all of them if that is more."""
    calm = ([turn.seconds for turn in round_.turns if not turn.disturbed] for round_ in rounds)
    each = [turns for turns in calm if turns]
    within = typical(min(turns[-2:]) / min(turns[:2]) for turns in each)
    so_far = [min(turns[-2:]) / min(each[0][:2]) for turns in each]
    # A leap in the last round alone is that of one slow process.
    return max(within, min(so_far[-1], so_far[-2] ** 2)) if each[1:] else within if each else 1


def _hardware(machine: Machine) -> str:
    if machine.simulated_devices:
        return f"{machine.devices} simulated devices on {machine.hardware}"
    return machine.hardware


Values = dict[str, Any]
"""Some of a point's parameters, each as one table cell."""


class _ByName(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...


Named = TypeVar("Named", bound=_ByName)


def grouped(points: Iterable[Named], names: Sequence[str]) -> list[list[Named]]:
    groups: dict[tuple[Any, ...], list[Named]] = {}
    for point in points:
        groups.setdefault(tuple(point[name] for name in names), []).append(point)
    return list(groups.values())


def values_of(point: _ByName, names: Iterable[str]) -> Values:
    return {name: point[name] for name in names}


def seconds(result: PointResult) -> float:
    return result.seconds


def varying_among(results: Sequence[PointResult], names: Iterable[str]) -> list[str]:
    return [name for name in names if len({result[name] for result in results}) > 1]


def magnitude(result: PointResult, name: str) -> float:
    return magnitude_of(result.point.parameters[name])


def elements(result: PointResult, size: str) -> float:
    """The size of its problem as one count: the study's own, or else from that parameter."""
    return result.rounds[0].elements or magnitude(result, size)
