"""The value of any column, from a point's rounds. A new quantity is a line in `MEASURED`."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from scalesweep.core.goals import PERCENTILES, SECONDS
from scalesweep.core.report import Metric
from scalesweep.core.rounds import Round
from scalesweep.core.wording import label
from scalesweep.stats.samples import percentile
from scalesweep.stats.times import Times

PREFIX = "scalesweep_"
"""A column of ours gets it where a study's parameter or metric has taken the name."""


def typical(values: Iterable[float | None]) -> float:
    return statistics.median([value for value in values if value is not None] or [math.nan])


def worst(values: Iterable[float | None]) -> float:
    known = [value for value in values if value is not None]
    return math.nan if any(map(math.isnan, known)) else max(known, default=math.nan)


@dataclass(frozen=True)
class Measured:
    in_a_round: Callable[[Round], float | None]
    of_a_point: Callable[[Times], float] | None = None
    """The default is the median of its calm rounds."""
    is_steady: bool = False
    """The machine's speed does not move it, and its worst round counts."""
    is_reserved: bool = True
    """Otherwise a parameter or a metric may take its name."""

    def of(self, times: Times) -> float:
        if self.of_a_point:
            return self.of_a_point(times)
        if self.is_steady:
            return worst(map(self.in_a_round, times.rounds))
        return typical(map(self.in_a_round, times.counted))


def _cpu_seconds(found: Round) -> float | None:
    """A pool's processes are still alive, so their time is not yet in their parent's."""
    if not (usage := found.usage) or not usage.calls:
        return None
    elsewhere = found.threads.in_other_processes if found.threads and not found.transcripts else 0
    return (usage.cpu_seconds + elsewhere * usage.wall_seconds) / usage.calls


def _percentile(share: float, least_calls: int) -> Measured:
    def among(rounds: Sequence[Round]) -> float:
        groups = [(found.single_calls, found.single_call_count) for found in rounds]
        is_enough = sum(count for _, count in groups) >= least_calls
        return percentile(groups, share) if is_enough else math.nan

    return Measured(lambda found: among([found]), lambda t: among(t.counted), is_reserved=False)


def _cores(times: Times) -> int:
    return times.cores - times.rounds[0].machine.gpus


CORES, CORE_HOURS, MEMORY, ERROR = "cores", "core_hours", "peak_memory_mb", "error"
MEASURED = {
    SECONDS: Measured(lambda found: found.cost, lambda times: times.seconds),
    MEMORY: Measured(lambda found: found.peak_memory_mb, is_steady=True),
    ERROR: Measured(lambda found: found.error, is_steady=True),
    "device_memory_mb": Measured(lambda found: found.device_memory_mb, is_steady=True),
    "compile_seconds": Measured(
        lambda found: None if found.reused_compiled else found.compile_seconds,
        lambda times: typical(r.compile_seconds for r in times.rounds if not r.reused_compiled),
    ),
    "return_seconds": Measured(lambda found: found.return_seconds),
    "warmup_seconds": Measured(lambda found: found.warmup_seconds),
    "cpu_ratio": Measured(lambda found: found.cpu_ratio),
    "mean_seconds": Measured(lambda found: found.mean_seconds, is_reserved=False),
    "cpu_seconds": Measured(_cpu_seconds, is_reserved=False),
    **{name: _percentile(*terms) for name, terms in PERCENTILES.items()},
    CORES: Measured(lambda _: None, _cores, is_reserved=False),
    CORE_HOURS: Measured(lambda _: None, lambda t: _cores(t) * t.seconds / 3600, is_reserved=False),
}


def metric_over(rounds: Sequence[Round], name: str) -> Metric:
    """The median of a number that varies from round to round, and else the first value."""
    values = [found.metrics[name] for found in rounds if name in found.metrics]
    numbers = [value for value in values if isinstance(value, int | float)]
    if len(set(numbers)) < 2:
        return values[0]
    return math.nan if any(map(math.isnan, numbers)) else statistics.median(numbers)


def ours_named(column: str, found: Round) -> str | None:
    """Its key in `MEASURED`, unless it is the study's own column."""
    is_taken = column in found.parameters or column in found.metrics or column in found.rates
    if (ours := MEASURED.get(name := column.removeprefix(PREFIX))) is None:
        return None
    return name if (ours.is_reserved and name == column) or not is_taken else None


def own_name(column: str, found: Round) -> str:
    """Of the metric or the rate behind a column."""
    return column if column in found.metrics | found.rates else column.removeprefix("metric_")


def value_of(column: str, times: Times) -> Any:
    """NaN if the point has none."""
    first = times.rounds[0]
    if ours := ours_named(column, first):
        return MEASURED[ours].of(times)
    if column in first.parameters:
        return label(first.parameters[column])
    if (name := own_name(column, first)) in first.metrics:
        value = metric_over(times.rounds, name)
        return math.nan if value is None else value
    return first.rates.get(name, math.nan) / times.seconds
