"""Any objective as a cost, which is raced and ranked as a time is. The lowest is the best."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scalesweep.analysis.columns import (
    CORES,
    ERROR,
    MEASURED,
    AddsUp,
    Column,
    follows_the_time,
    metric_behind,
    value_of,
)
from scalesweep.core.goals import Risk
from scalesweep.core.points import is_number
from scalesweep.core.rounds import BUSY, PairedRatio, Round, Transcript
from scalesweep.core.sweeps import Reading
from scalesweep.stats.ratios import Ratio, ratio_apart, time_ratio, total_ratio
from scalesweep.stats.timelines import Timeline
from scalesweep.stats.times import Times

ROUNDING = 1e-6
"""Exact values that are no whole numbers are equal within this share."""
FAR_IF_STEADY = 1.25
"""The factor that needs no second round in memory, which processes repeat to a few percent."""


class Costs(Times):
    """A point's values in a column other than time. Those of one heat are compared."""

    def __init__(self, times: Times, column: Column) -> None:
        super().__init__(times.id, times.rounds, times.cores)
        self.column, self.value = column, value_of(column.name, times)
        self.by_the_mean, self.paired_ratios = False, {}
        self._by_heat: dict[str, tuple[float, bool]] = {}
        self.values: list[float] = []

    def _observe(self, values: list[float]) -> None:
        self.values, self.is_positive = values, min(values) > 0
        self.of_each_round = [self._as_a_cost(v) for v in values] if self.is_positive else []

    def _as_a_cost(self, value: float) -> float:
        return 1 / value if self.column.is_maximized else value

    @property
    def cost(self) -> float:
        return float(self.column.sign * self.value)

    def beside(self, other: Times) -> dict[str, PairedRatio]:
        theirs = other._by_heat if isinstance(other, Costs) else {}
        return {
            heat: PairedRatio(
                ratio=cost / theirs[heat][0], turns=1, busy=busy or theirs[heat][1], by_means=False
            )
            for heat, (cost, busy) in self._by_heat.items()
            if heat in theirs
        }

    def on_a_scale(self, scale: float) -> Times:
        """A difference of that size counts as a factor of e."""
        sign, mapped = self.column.sign, Times(self.id, self.rounds)
        mapped.of_each_round = [math.exp(sign * value / scale) for value in self.values]
        mapped.paired_ratios, mapped.is_busy = {}, self.is_busy
        return mapped


class _OfEachRound(Costs):
    def __init__(self, times: Times, column: Column) -> None:
        super().__init__(times, column)
        first, ours = times.rounds[0], MEASURED.get(column.name)
        name, is_steady = metric_behind(column.name, first), bool(ours and ours.is_steady)

        def value_in(round_: Round) -> Any:
            value = ours.in_a_round(round_) if ours else round_.metrics.get(name or "")
            return value if is_number(value) and math.isfinite(value) else None  # type: ignore

        rounds = self.rounds if is_steady else self.counted
        seen = [(round_, value) for round_ in rounds if (value := value_in(round_)) is not None]
        self._observe([value for _, value in seen] or [self.value])
        is_given = column.name in first.parameters or column.name == CORES
        may_be_exact = len(seen) > 1 and (not ours or column.name == ERROR)
        self.is_exact = is_given or (may_be_exact and len(set(self.values)) == 1)
        self.is_busy &= not (is_steady or self.is_exact)
        if is_steady and column.name != ERROR:
            self.far = FAR_IF_STEADY
        elif self.is_positive and not is_steady:
            costs = ((round_, self._as_a_cost(value)) for round_, value in seen)
            self._by_heat = {r.heat: (cost, BUSY in r.flags) for r, cost in costs if r.heat}


class _OfEachRun(_OfEachRound):
    """A program prints it in every run, so it is paired turn by turn."""

    def __init__(self, times: Times, column: Column, reading: Reading, name: str) -> None:
        super().__init__(times, column)
        self._name, self._reading = name, reading
        self._timelines: dict[str, Timeline] = {}
        printed: list[float] = []
        for round_ in self.rounds:
            printed += (own := self._printed(round_.transcripts[round_.id]))
            if (timeline := self._timeline(own, round_.transcripts[round_.id])) is None:
                continue
            self._timelines[round_.heat] = timeline
            for rival, transcript in round_.transcripts.items():
                theirs = rival != self.id and self._timeline(self._printed(transcript), transcript)
                if theirs and rival in round_.rivals:
                    paired = timeline.paired_ratio(theirs)
                    self.paired_ratios.setdefault(rival, {})[round_.heat] = paired
        self.is_exact = len(printed) > 1 and len(set(printed)) == 1
        self.is_busy = times.is_busy and not self.is_exact

    def _printed(self, transcript: Transcript) -> list[float]:
        return self._reading.in_each_run(self._name, transcript, self.rounds[0].parameters)

    def _timeline(self, values: list[float], transcript: Transcript) -> Timeline | None:
        if not (values and transcript.shared and all(0 < value < math.inf for value in values)):
            return None
        timeline = Timeline()
        for value in values:
            timeline.add_turn([self._as_a_cost(value)])
        timeline.calm, timeline.shared = transcript.calm, transcript.shared
        return timeline

    def beside(self, other: Times) -> dict[str, PairedRatio]:
        theirs = other._timelines if isinstance(other, _OfEachRun) else {}
        shared = {
            h: own.paired_ratio(theirs[h]) for h, own in self._timelines.items() if h in theirs
        }
        return self.paired_ratios.get(other.id, {}) | shared


class _LikeTheTime(Costs):
    """A rate, or the core-hours: the time by a constant factor."""

    def __init__(self, times: Times, column: Column) -> None:
        super().__init__(times, column)
        self.factor, self.by_the_mean = (
            self._as_a_cost(self.value) / times.seconds,
            times.by_the_mean,
        )
        self._observe([self._as_a_cost(self.factor * each) for each in times.of_each_round])
        self.paired_ratios = {
            rival: {heat: each.times(self.factor) for heat, each in by_heat.items()}
            for rival, by_heat in times.paired_ratios.items()
        }

    def beside(self, other: Times) -> dict[str, PairedRatio]:
        by_heat = self.paired_ratios.get(other.id, {})
        return {heat: each.times(1 / other.factor) for heat, each in by_heat.items()}


class Total(Costs):
    """The costs of one setting on several inputs, added up as its column says."""

    def __init__(self, parts: Sequence[Times], column: Column) -> None:
        fewest = min(parts, key=lambda part: len(part.rounds))
        Times.__init__(self, parts[0].id, fewest.rounds, max(part.cores for part in parts))
        self.parts, self.column = parts, column
        self.is_positive = all(part.is_positive for part in parts)
        self.is_busy = any(part.is_busy for part in parts)
        self.is_exact = all(part.is_exact for part in parts)
        each = [part.values if isinstance(part, Costs) else part.of_each_round for part in parts]
        self.values = list(map(column.adds_up.of, zip(*each, strict=False)))
        self.value = column.adds_up.of(
            [p.value if isinstance(p, Costs) else p.seconds for p in parts]
        )

    def weights_beside(self, other: "Total") -> list[tuple[list[float], bool]]:
        """Each input's weight in the ratio: a value for each round, and whether it is exact."""
        if self.column.is_maximized and self.column.adds_up is AddsUp.MEAN:
            return [([1 / cost for cost in p.of_each_round], p.is_exact) for p in self.parts]
        return [(part.of_each_round, part.is_exact) for part in other.parts]


def costs_of(times: Times, column: Column, reading: Reading | None) -> Times:
    """A point's costs in a column, which must have a finite number for it."""
    if column.is_time:
        return times
    first = times.rounds[0]
    if follows_the_time(column.name, first) == column.sign:
        return _LikeTheTime(times, column)
    if reading and (name := metric_behind(column.name, first)) in reading.columns:
        return _OfEachRun(times, column, reading, str(name))
    return _OfEachRound(times, column)


def cost_ratio(one: Times, other: Times, risk: Risk, is_apart: bool = False) -> Ratio:
    """One cost over the other. `is_apart` is for two runs, whose heats were not the same."""
    if not (isinstance(one, Costs) and isinstance(other, Costs)):
        return (ratio_apart if is_apart else time_ratio)(one, other, risk)
    are_positive = one.is_positive and other.is_positive
    scale = max(map(abs, [*one.values, *other.values, one.value, other.value])) or 1.0
    if one.is_exact and other.is_exact:
        value = math.exp((one.cost - other.cost) / scale)
        if are_positive:
            value = one._as_a_cost(one.value) / other._as_a_cost(other.value)
        is_whole = all(float(each.value).is_integer() for each in (one, other))
        value = 1.0 if abs(value - 1) < ROUNDING and not is_whole else value
        return _exactly(value, min(len(one.rounds), len(other.rounds)), are_positive)
    if not are_positive:
        ratio = ratio_apart(one.on_a_scale(scale), other.on_a_scale(scale), risk)
        return replace(ratio, is_a_factor=False, side_by_side=True)
    if isinstance(one, Total) and isinstance(other, Total):
        pairs = zip(one.parts, other.parts, strict=True)
        ratios = [cost_ratio(*pair, risk, is_apart) for pair in pairs]
        return total_ratio(ratios, one.weights_beside(other))
    ratio = (ratio_apart if is_apart else time_ratio)(one, other, risk)
    return replace(ratio, side_by_side=True) if one.far == FAR_IF_STEADY else ratio


def _exactly(value: float, rounds: int, is_a_factor: bool) -> Ratio:
    return Ratio(
        value=value,
        least=value,
        most=value,
        has_interval=True,
        rounds=rounds,
        side_by_side=True,
        is_exact=True,
        is_a_factor=is_a_factor,
    )
