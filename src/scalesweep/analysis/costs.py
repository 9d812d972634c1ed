"""Any objective as a cost, which is raced and ranked as a time is. The lowest is the best."""

import math
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace

from scalesweep.analysis.values import CORE_HOURS, ERROR, MEASURED, ours_named, own_name, value_of
from scalesweep.core.goals import TIME, Objective, Risk
from scalesweep.core.points import is_number
from scalesweep.core.rounds import BUSY, PairedRatio, Round, Transcript
from scalesweep.core.sweeps import Rules
from scalesweep.stats.ratios import Ratio, ratio_apart, time_ratio
from scalesweep.stats.timelines import Timeline
from scalesweep.stats.times import Times
from scalesweep.stats.totals import total_ratio

FAR_IF_STEADY = 1.25
"""For memory, which processes repeat to a few percent."""
_A_RATE = re.compile(r"/s\b|per_s|ps\b|^rate |throughput|bandwidth|speed", re.IGNORECASE)
"""In a column's name or its unit."""


class Costs(Times):
    """Of a quantity that each round gives once. Those of one heat are compared with each other."""

    def __init__(self, times: Times, objective: Objective) -> None:
        super().__init__(times.id, times.rounds, times.cores)
        self.objective, self.value = objective, value_of(objective.column, times)
        self.by_the_mean, self.paired_ratios = False, {}
        self._by_heat: dict[str, tuple[float, bool]] = {}
        self.values: list[float] = []

    def _observe(self, values: list[float]) -> None:
        self.values, self.is_positive = values, min(values) > 0
        self.of_each_round = [self._as_a_cost(v) for v in values] if self.is_positive else []

    def _as_a_cost(self, value: float) -> float:
        return 1 / value if self.objective.is_maximized else value

    @property
    def cost(self) -> float:
        return float(-self.value if self.objective.is_maximized else self.value)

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
        sign, mapped = -1 if self.objective.is_maximized else 1, Times(self.id, self.rounds)
        mapped.of_each_round = [math.exp(sign * value / scale) for value in self.values]
        mapped.paired_ratios, mapped.is_busy = {}, self.is_busy
        return mapped


class _OfEachRound(Costs):
    def __init__(self, times: Times, objective: Objective) -> None:
        super().__init__(times, objective)
        ours = ours_named(objective.column, first := times.rounds[0])
        name, is_steady = own_name(objective.column, first), bool(ours and MEASURED[ours].is_steady)

        def value_in(found: Round) -> float | None:
            value = MEASURED[ours].in_a_round(found) if ours else found.metrics.get(name)
            return value if is_number(value) and math.isfinite(value) else None  # type: ignore

        rounds = self.rounds if is_steady else self.counted
        seen = [(found, value) for found in rounds if (value := value_in(found)) is not None]
        self._observe([value for _, value in seen] or [self.value])
        is_given = objective.column in first.parameters or ours == "cores"
        may_be_exact = len(seen) > 1 and ours in (None, ERROR)
        self.is_exact = is_given or (may_be_exact and len(set(self.values)) == 1)
        self.is_busy &= not (is_steady or self.is_exact)
        if is_steady and ours != ERROR:
            self.far = FAR_IF_STEADY
        elif self.is_positive and not is_steady:
            costs = ((found, self._as_a_cost(value)) for found, value in seen)
            self._by_heat = {r.heat: (cost, BUSY in r.flags) for r, cost in costs if r.heat}


class _OfEachRun(_OfEachRound):
    """A program prints it in every run, so it is paired turn by turn."""

    def __init__(self, times: Times, objective: Objective, rules: Rules) -> None:
        super().__init__(times, objective)
        self._name, self._reading = own_name(objective.column, times.rounds[0]), rules.reading
        self._timelines: dict[str, Timeline] = {}
        printed: list[float] = []
        for found in self.rounds:
            printed += (own := self._printed(found.transcripts[found.id]))
            if (timeline := self._timeline(own, found.transcripts[found.id])) is None:
                continue
            self._timelines[found.heat] = timeline
            for rival, transcript in found.transcripts.items():
                theirs = rival != self.id and self._timeline(self._printed(transcript), transcript)
                if theirs and rival in found.rivals:
                    paired = timeline.paired_ratio(theirs)
                    self.paired_ratios.setdefault(rival, {})[found.heat] = paired
        self.is_exact = len(printed) > 1 and len(set(printed)) == 1
        self.is_busy = times.is_busy and not self.is_exact

    def _printed(self, transcript: Transcript) -> list[float]:
        return self._reading.in_each_run(self._name, transcript) if self._reading else []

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

    def __init__(self, times: Times, objective: Objective) -> None:
        super().__init__(times, objective)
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
    """One setting on several inputs. Rates add up as their times do, to the harmonic mean.

    What has no meaningful sum, such as a memory or a score, is given as the mean.
    """

    def __init__(
        self, parts: Sequence[Times], objective: Objective, rules: Rules, is_positive: bool
    ) -> None:
        fewest = min(parts, key=lambda part: len(part.rounds))
        Times.__init__(self, parts[0].id, fewest.rounds, max(part.cores for part in parts))
        self.parts, self.objective, self.is_positive = parts, objective, is_positive
        self.is_busy = any(part.is_busy for part in parts)
        self.is_exact = all(part.is_exact for part in parts)
        column, ours = objective.column, ours_named(objective.column, self.rounds[0])
        spelt = f"{column} {rules.units.get(column, '')}"
        self.is_a_rate = objective.is_maximized and (
            isinstance(parts[0], _LikeTheTime) or bool(_A_RATE.search(spelt))
        )
        combine: Callable[[Sequence[float]], float] = math.fsum
        self.noun = "total"
        if self.is_a_rate:
            combine, self.noun = _harmonic_mean, "harmonic mean"
        elif objective.is_maximized or (ours and MEASURED[ours].is_steady):
            combine, self.noun = statistics.fmean, "mean"
        each = [part.values if isinstance(part, Costs) else part.of_each_round for part in parts]
        self.values = list(map(combine, zip(*each, strict=False)))
        self.value = combine([p.value if isinstance(p, Costs) else p.seconds for p in parts])

    def weights_beside(self, other: "Total") -> list[tuple[list[float], bool]]:
        """Of each input's ratio in the whole: a value for each round, and whether it is exact."""
        if self.objective.is_maximized and not self.is_a_rate:
            return [([1 / cost for cost in p.of_each_round], p.is_exact) for p in self.parts]
        return [(part.of_each_round, part.is_exact) for part in other.parts]


def _harmonic_mean(rates: Sequence[float]) -> float:
    return statistics.harmonic_mean(rates) if min(rates) > 0 else min(rates)


def has_a_value(times: Times, objective: Objective) -> bool:
    if objective == TIME:
        return True
    return is_number(value := value_of(objective.column, times)) and math.isfinite(value)


def costs_of(times: Times, objective: Objective, rules: Rules) -> Times:
    """Only for a point that `has_a_value`."""
    if objective == TIME:
        return times
    first, column = times.rounds[0], objective.column
    ours, name = ours_named(column, first), own_name(column, first)
    is_a_rate = not ours and name not in first.metrics and first.rates.get(name, 0) > 0
    if is_a_rate if objective.is_maximized else ours == CORE_HOURS:
        return _LikeTheTime(times, objective)
    if rules.reading and not ours and name in rules.reading.columns:
        return _OfEachRun(times, objective, rules)
    return _OfEachRound(times, objective)


def cost_ratio(one: Times, other: Times, risk: Risk, is_apart: bool = False) -> Ratio:
    """`is_apart` is for two runs, whose heats were not the same."""
    if not (isinstance(one, Costs) and isinstance(other, Costs)):
        return (ratio_apart if is_apart else time_ratio)(one, other, risk)
    are_positive = one.is_positive and other.is_positive
    scale = max(map(abs, [*one.values, *other.values, one.value, other.value])) or 1.0
    if one.is_exact and other.is_exact:
        value = math.exp((one.cost - other.cost) / scale)
        if are_positive:
            value = one._as_a_cost(one.value) / other._as_a_cost(other.value)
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
