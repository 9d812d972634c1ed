"""From a point's rounds to its one result."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from scalesweep.analysis.intervals import across_rounds
from scalesweep.model.points import Allocation, Point
from scalesweep.model.rounds import Machine, Metric, Round, judge
from scalesweep.wording import label

NOISY_ROUNDS = 1.15
"""Rounds whose medians differ by more than this factor mark a point as noisy."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """One point of one sweep. Without a time, its numbers are NaN."""

    point: Point
    allocation: Allocation
    store: str
    """The path of its first round, or empty."""
    rounds: Sequence[Round]
    status: str
    message: str
    seconds: float = math.nan
    seconds_low: float = math.nan
    seconds_high: float = math.nan
    compile_seconds: float = math.nan
    return_seconds: float = math.nan
    warmup_seconds: float = math.nan
    cpu_ratio: float = math.nan
    peak_memory_mb: float = math.nan
    device_memory_mb: float = math.nan
    error: float = math.nan
    error_tolerance: float = math.nan
    flags: frozenset[str] = frozenset()
    metrics: dict[str, Metric] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.point.id

    @property
    def is_timed(self) -> bool:
        return self.status in ("ok", "inaccurate")

    @property
    def is_checked(self) -> bool:
        return not math.isnan(self.error)

    @property
    def machine(self) -> Machine:
        return self.rounds[0].machine

    @property
    def ran_on(self) -> str:
        machines = [found.machine for found in self.rounds] if self.is_timed else []
        return " + ".join(sorted({_hardware(machine) for machine in machines}))

    @cached_property
    def values(self) -> dict[str, Any]:
        """Its parameters, each as one table cell."""
        return {name: label(value) for name, value in self.point.parameters.items()}

    def __getitem__(self, parameter: str) -> Any:
        return self.values[parameter]


def status_of(rounds: Sequence[Round], tolerance: float | None) -> tuple[str, str]:
    """The worst round decides: a point that failed once is not one to rely on."""
    verdicts = [judge(found, tolerance) for found in rounds]
    return max(verdicts, key=lambda verdict: {"ok": 0, "inaccurate": 1}.get(verdict[0], 2))


def summarise(
    point: Point,
    allocation: Allocation,
    store: str,
    rounds: Sequence[Round],
    tolerance: float | None,
) -> Result:
    status, message = point.unmeasured or status_of(rounds, tolerance)
    known: dict[str, Any] = {"point": point, "allocation": allocation, "store": store}
    known |= {"rounds": rounds, "status": status, "message": message}
    if status not in ("ok", "inaccurate"):
        return Result(**known)
    medians, first = [found.seconds or math.nan for found in rounds], rounds[0]
    low, high = across_rounds(medians) if rounds[1:] else (first.seconds_low, first.seconds_high)
    seconds = statistics.median(medians)
    flags = {flag for found in rounds for flag in found.flags}
    if max(medians) > NOISY_ROUNDS * min(medians):
        flags.add("noisy")
    rates = {name: amount / seconds for name, amount in first.rates.items()}
    return Result(
        **known,
        seconds=seconds,
        seconds_low=low or math.nan,
        seconds_high=high or math.nan,
        compile_seconds=_typical([found.compile_seconds for found in rounds]),
        return_seconds=_typical([found.return_seconds for found in rounds]),
        warmup_seconds=_typical([found.warmup_seconds for found in rounds]),
        cpu_ratio=_typical([found.cpu_ratio for found in rounds]),
        peak_memory_mb=_worst([found.peak_memory_mb for found in rounds]),
        device_memory_mb=_worst([found.device_memory_mb for found in rounds]),
        error=_worst([found.error for found in rounds]),
        error_tolerance=_typical([r.tolerance for r in rounds]) if tolerance is None else tolerance,
        flags=frozenset(flags),
        metrics={**rates, **first.metrics},
    )


def _typical(values: Sequence[float | None]) -> float:
    return statistics.median([value for value in values if value is not None] or [math.nan])


def _worst(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return math.nan if any(map(math.isnan, known)) else max(known, default=math.nan)


def _hardware(machine: Machine) -> str:
    if machine.simulated_devices:
        return f"{machine.devices} simulated devices on {machine.hardware}"
    return machine.hardware
