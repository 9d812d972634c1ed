"""The columns of a result: each one's unit, its direction, how it adds up, and its value.

A new measured quantity is one line in `MEASURED`. It can then be an objective or a limit.
"""

import math
import statistics
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Any, Literal, Protocol

from scalesweep.core.conditions import bounds
from scalesweep.core.goals import PERCENTILES, SECONDS, Goal
from scalesweep.core.points import is_number
from scalesweep.core.report import COLLECTIVE_BYTES, QUANTITY, Metric
from scalesweep.core.rounds import Round
from scalesweep.core.sweeps import PREFIX, Rules
from scalesweep.core.wording import SECONDS_IN, amount, label
from scalesweep.stats.samples import percentile
from scalesweep.stats.times import Times

CORES, CORE_HOURS, MEMORY, ERROR = "cores", "core_hours", "peak_memory_mb", "error"
OF_A_SERIES = "speedup", "efficiency"
"""These hold a point against the same setting on the fewest cores."""
LEADING = ("sweep", "study", "id", "store", "status", "message")
MAIN = (SECONDS, "seconds_low", "seconds_high", "compile_seconds", MEMORY, ERROR)
DETAIL = (
    *("error_tolerance", "return_seconds", "warmup_seconds", "cpu_ratio", "device_memory_mb"),
    *("measured_rounds", "sample_count", "timing_flags", "ran_on", "verdict"),
    *("relative", "relative_low", "relative_high", "mean_seconds", CORES, *OF_A_SERIES, CORE_HOURS),
    *("machine", "within_limits", "on_front", "cpu_seconds", *PERCENTILES, "excluded"),
)
RESULT_COLUMNS = (*LEADING, *MAIN, *DETAIL)
"""Those of every sweep. No parameter may have such a name, and a metric gets `METRIC` before it."""
METRIC = "metric_"
RATE_ENDING = "_per_second"
"""The one thing that a name says of its column."""
_MEMORY_UNITS = "MB", "bytes"
Direction = Literal["less", "more"]


class AddsUp(StrEnum):
    """How a column's values on several inputs come to one."""

    TOTAL = "total"
    MEAN = "mean"
    HARMONIC_MEAN = "harmonic mean"

    def of(self, values: Sequence[float]) -> float:
        if self is AddsUp.HARMONIC_MEAN:
            return statistics.harmonic_mean(values) if min(values) > 0 else min(values)
        return math.fsum(values) if self is AddsUp.TOTAL else statistics.fmean(values)


class HasColumns(Protocol):
    def value(self, name: str) -> Any: ...


@dataclass(frozen=True)
class Column:
    name: str
    unit: str = ""
    better: Direction | None = None
    """None if nothing declares which way is the good one."""
    adds_up: AddsUp = AddsUp.TOTAL

    @property
    def is_maximized(self) -> bool:
        return self.better == "more"

    @property
    def sign(self) -> int:
        """The factor that makes the best value the lowest."""
        return -1 if self.is_maximized else 1

    @property
    def is_time(self) -> bool:
        return self.name == SECONDS and not self.is_maximized

    @property
    def scales(self) -> bool:
        """True if more cores are meant to improve it in proportion, as they do a time or a rate."""
        return self.is_maximized or (self.unit in SECONDS_IN and self.name != "cpu_seconds")

    @property
    def noun(self) -> str:
        return "time" if self.name == SECONDS else self.name

    def of(self, result: HasColumns) -> float:
        """A point's value, or NaN if that is no finite number."""
        value = result.value(self.name)
        return value if is_number(value) and math.isfinite(value) else math.nan

    def shown(self, value: float) -> str:
        return "" if math.isnan(value) else amount(value, self.unit)


TIME_COLUMN = Column(SECONDS, "s", "less")


def typical(values: Iterable[float | None]) -> float:
    return statistics.median([value for value in values if value is not None] or [math.nan])


def worst(values: Iterable[float | None]) -> float:
    known = [value for value in values if value is not None]
    return math.nan if any(map(math.isnan, known)) else max(known, default=math.nan)


@dataclass(frozen=True)
class Measured:
    """A quantity that scalesweep measures itself. Less of each is better."""

    unit: str
    in_a_round: Callable[[Round], float | None]
    of_a_point: Callable[[Times], float] | None = None
    """The default is the median of its calm rounds."""
    is_steady: bool = False
    """True if the machine's speed does not move it. Its worst round then counts."""

    def of(self, times: Times) -> float:
        if self.of_a_point:
            return self.of_a_point(times)
        if self.is_steady:
            return worst(map(self.in_a_round, times.rounds))
        return typical(map(self.in_a_round, times.counted))


def _cpu_seconds(round_: Round) -> float | None:
    """A pool's processes are still alive, so their time is not yet in their parent's."""
    if not (usage := round_.usage) or not usage.calls:
        return None
    elsewhere = (
        round_.threads.in_other_processes if round_.threads and not round_.transcripts else 0
    )
    return (usage.cpu_seconds + elsewhere * usage.wall_seconds) / usage.calls


def _percentile(share: float, least_calls: int) -> Measured:
    def among(rounds: Sequence[Round]) -> float:
        groups = [(round_.single_calls, round_.single_call_count) for round_ in rounds]
        is_enough = sum(count for _, count in groups) >= least_calls
        return percentile(groups, share) if is_enough else math.nan

    return Measured("s", lambda round_: among([round_]), lambda times: among(times.counted))


def _cores(times: Times) -> int:
    return times.cores - times.rounds[0].machine.gpus


def _compile_seconds(round_: Round) -> float | None:
    return None if round_.reused_compiled else round_.compile_seconds


MEASURED = {
    SECONDS: Measured("s", attrgetter("cost"), attrgetter("seconds")),
    MEMORY: Measured("MB", attrgetter(MEMORY), is_steady=True),
    ERROR: Measured("", attrgetter(ERROR), is_steady=True),
    "device_memory_mb": Measured("MB", attrgetter("device_memory_mb"), is_steady=True),
    "compile_seconds": Measured(
        "s", _compile_seconds, lambda times: typical(map(_compile_seconds, times.rounds))
    ),
    "return_seconds": Measured("s", attrgetter("return_seconds")),
    "warmup_seconds": Measured("s", attrgetter("warmup_seconds")),
    "mean_seconds": Measured("s", attrgetter("mean_seconds")),
    "cpu_ratio": Measured("", attrgetter("cpu_ratio")),
    "cpu_seconds": Measured("s", _cpu_seconds),
    **{name: _percentile(*terms) for name, terms in PERCENTILES.items()},
    CORES: Measured("", lambda _: None, _cores),
    CORE_HOURS: Measured("", lambda _: None, lambda times: _cores(times) * times.seconds / 3600),
}
_UNITS = {"seconds_low": "s", "seconds_high": "s"} | {n: each.unit for n, each in MEASURED.items()}
_UNITS_OF_A_COMMAND = {"wall_seconds": "s", f"{PREFIX}wall_seconds": "s", "output_bytes": "B"}


def column_named(name: str, rules: Rules, example: Round | None = None) -> Column:
    """A column as its sweep and its study declare it. `example` is a round that has it."""
    own = metric_behind(name, example) if example else name
    unit = _UNITS.get(name) or rules.units.get(own or name, "B" * (name == COLLECTIVE_BYTES))
    if example and example.printout:
        unit = unit or example.printout.units.get(own or name, "")
    unit = unit or (_UNITS_OF_A_COMMAND.get(name, "") if rules.reading else "")
    unit = unit or "1/s" * name.endswith(RATE_ENDING)
    is_a_rate = unit.endswith("/s") or name.endswith(RATE_ENDING)
    is_a_rate |= bool(example and own in example.rates)
    asked = (each.is_maximized for each in rules.goal.objectives if each.column == name)
    better: Direction | None = next(
        ("more" if is_maximized else "less" for is_maximized in asked), None
    )
    if example and example.is_a_quantity and name == QUANTITY:
        # As in asv, less is better. One suite may track a score beside its memory.
        unit = str(example.metrics["unit"])
        better = "less" if unit in _MEMORY_UNITS else better or "less"
        unit = "" if unit == "unit" else unit
    elif is_a_rate:
        better = better or "more"
    elif name in MEASURED or unit in SECONDS_IN:
        better = better or "less"
    better = better or _direction_of_its_limits(name, rules.goal)
    if better == "more":
        return Column(name, unit, better, AddsUp.HARMONIC_MEAN if is_a_rate else AddsUp.MEAN)
    is_steady = name in MEASURED and MEASURED[name].is_steady
    return Column(name, unit, better, AddsUp.MEAN if is_steady else AddsUp.TOTAL)


def _direction_of_its_limits(name: str, goal: Goal) -> Direction | None:
    """Which way is better, going by a limit on one side alone."""
    has_a_floor, has_a_ceiling = bounds(goal.limits, name)
    if has_a_floor == has_a_ceiling:
        return None
    return "more" if has_a_floor else "less"


def metric_behind(column: str, example: Round) -> str | None:
    """The study's name for the metric or rate in a column. None for any other column."""
    if column in RESULT_COLUMNS or column in example.parameters:
        return None
    is_its_own = column in example.metrics or column in example.rates
    return column if is_its_own else column.removeprefix(METRIC)


def column_of_a_metric(name: str, parameters: Collection[str]) -> str:
    return METRIC + name if name in RESULT_COLUMNS or name in parameters else name


def column_of_a_parameter(name: str) -> str:
    """Its own name, unless an earlier release has allowed it that of a result column."""
    return f"parameter_{name}" if name in RESULT_COLUMNS else name


def metric_over(rounds: Sequence[Round], name: str) -> Metric:
    """The median of a number that varies from round to round, and else the first value."""
    values = [round_.metrics[name] for round_ in rounds if name in round_.metrics]
    numbers = [value for value in values if isinstance(value, int | float)]
    if len(set(numbers)) < 2:
        return values[0]
    return math.nan if any(map(math.isnan, numbers)) else statistics.median(numbers)


def value_of(column: str, times: Times) -> Any:
    """A column's value by a point's own rounds, or NaN if it has none."""
    first = times.rounds[0]
    if column in MEASURED:
        return MEASURED[column].of(times)
    if (name := metric_behind(column, first)) is None:
        return math.nan if column in RESULT_COLUMNS else label(first.parameters[column])
    if name in first.metrics:
        value = metric_over(times.rounds, name)
        return math.nan if value is None else value
    return first.rates.get(name, math.nan) / times.seconds


def follows_the_time(column: str, example: Round) -> int:
    """The power of the time to which a column is proportional: 1, -1 for a rate, or else 0."""
    name = metric_behind(column, example)
    if name not in example.metrics and example.rates.get(name or "", 0) > 0:
        return -1
    return int(column in (SECONDS, CORE_HOURS))
