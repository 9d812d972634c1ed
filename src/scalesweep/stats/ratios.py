"""The one test of whether two times differ, for races, reports and `compare` alike.

The unit of replication is the process, so each round, or each heat, gives one number.
docs/method.md has the reasons for the constants.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scalesweep.model.rounds import BUSY, PAUSES, PairedRatio, Round
from scalesweep.stats.intervals import t_quantile

LEAST_SCATTER = 0.005
"""Rounds that agree better than this do so by luck."""
USUAL_SCATTER = 0.015
"""Between processes. It only sets how much less a heat with unsteady turns weighs."""
GROSS_SIDE_BY_SIDE = 1.5
GROSS_APART = 3.0
"""Factors by which identical processes are taken never to differ, with turns and without."""
STEADY_TURNS = 8
ENOUGH_HEATS = 3

Outcome = Literal["faster", "slower", "same", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Ratio:
    """One time over another."""

    value: float
    low: float
    high: float
    rounds: int
    side_by_side: bool
    """It rests on turns, the two points' own or those with a shared rival."""
    busy: bool = False

    def times(self, factor: float) -> "Ratio":
        return replace(
            self, value=factor * self.value, low=factor * self.low, high=factor * self.high
        )

    def outcome(self, precision: float) -> Outcome:
        margin = 1 + precision
        if self.low >= 1 / margin and self.high <= margin:
            return "same"
        if self.low > 1 and self.value > margin:
            return "slower"
        if self.high < 1 and self.value < 1 / margin:
            return "faster"
        return "inconclusive"


SAME_TIME = Ratio(value=1.0, low=1.0, high=1.0, rounds=1, side_by_side=True)
"""Of a point to itself."""


@dataclass(frozen=True)
class _Leg:
    """Independent measurements of the logarithm of one time or ratio."""

    logs: list[float]
    weights: list[float]
    gross: float
    """How far, at the most, all of them together could be off."""
    busy: bool

    @property
    def mean(self) -> float:
        return statistics.fmean(self.logs, self.weights)

    @property
    def variance(self) -> float:
        """Of the mean, by Hartung and Knapp's rule, which for equal weights is Student's."""
        count, mean = len(self.logs), self.mean
        squares = [(value - mean) ** 2 for value in self.logs]
        return max(statistics.fmean(squares, self.weights) / (count - 1), LEAST_SCATTER**2 / count)


class Times:
    """A point's rounds, ready to be compared with another's."""

    def __init__(self, point_id: str, rounds: Sequence[Round], cores: int = 1) -> None:
        self.id, self.rounds, self.cores = point_id, rounds, cores
        self.paired_ratios: dict[str, dict[str, PairedRatio]] = {}
        """By rival and heat."""
        for found in rounds:
            for rival, paired_ratio in found.rivals.items():
                self.paired_ratios.setdefault(rival, {})[found.heat] = paired_ratio

    def alone(self) -> _Leg:
        rounds, busy = calm_rounds(self.rounds)
        # A kernel that pauses now and then costs its mean, whatever its median says.
        pauses = any(PAUSES in found.flags for found in rounds)
        times = [found.mean_seconds if pauses else found.seconds for found in rounds]
        logs = [math.log(time or math.nan) for time in times]
        return _Leg(logs, [1.0] * len(logs), math.log(GROSS_APART), busy=busy)


def calm_rounds(rounds: Sequence[Round]) -> tuple[Sequence[Round], bool]:
    """The rounds to go by, and whether the machine was too busy to leave enough calm ones."""
    calm = [found for found in rounds if BUSY not in found.flags]
    return (calm, False) if _are_enough(len(calm), len(rounds)) else (rounds, True)


def time_ratio(one: Times, other: Times, risk: float) -> Ratio:
    """The interval misses the true ratio with a chance of `risk`."""
    most = min(len(one.rounds), len(other.rounds))
    direct = _direct_paired_ratios(one, other)
    link = _shared_rival(one, other) if len(direct) < ENOUGH_HEATS else None
    linked = min(map(len, link)) if link else 0
    # A single paired_ratio shows no scatter, where two through a third rival do.
    if _are_enough(len(direct), most) and not len(direct) < 2 <= linked:
        ratio = _combine(_leg(direct), None, risk, side_by_side=True)
    elif link and _are_enough(linked, most):
        ratio = _combine(_leg(link[0]), _leg(link[1]), risk, side_by_side=True)
    else:
        ratio = ratio_apart(one, other, risk)
    if ratio.busy and one.cores != other.cores:
        # A neighbour on one core can stall a parallel kernel without limit, and turns do not
        # cancel that. So the point with more cores may really be any amount faster.
        if one.cores > other.cores:
            return replace(ratio, low=0.0, high=max(ratio.high, ratio.value * GROSS_APART))
        return replace(ratio, low=min(ratio.low, ratio.value / GROSS_APART), high=math.inf)
    return ratio


def ratio_apart(one: Times, other: Times, risk: float) -> Ratio:
    """From the points' own times alone, as for two runs, whose heats were not the same."""
    return _combine(one.alone(), other.alone(), risk, side_by_side=False)


def _are_enough(count: int, out_of: int) -> bool:
    return count >= max(1, min(ENOUGH_HEATS, out_of / 2))


def _direct_paired_ratios(one: Times, other: Times) -> list[PairedRatio]:
    """A reference stores nothing, so each side may know of heats that the other does not."""
    theirs = other.paired_ratios.get(one.id, {})
    turned = {
        heat: replace(paired_ratio, ratio=1 / paired_ratio.ratio)
        for heat, paired_ratio in theirs.items()
    }
    return list((turned | one.paired_ratios.get(other.id, {})).values())


def _shared_rival(one: Times, other: Times) -> tuple[list[PairedRatio], list[PairedRatio]] | None:
    """The paired_ratios of each with the rival that both have met most often."""
    links = [
        (list(one.paired_ratios[rival].values()), list(other.paired_ratios[rival].values()))
        for rival in sorted(one.paired_ratios.keys() & other.paired_ratios.keys())
    ]
    return max(links, key=lambda link: min(map(len, link)), default=None)


def _leg(paired_ratios: list[PairedRatio]) -> _Leg:
    calm = [paired_ratio for paired_ratio in paired_ratios if not paired_ratio.busy]
    used = calm if _are_enough(len(calm), len(paired_ratios)) else paired_ratios
    steady = all(m.turns >= STEADY_TURNS and not m.busy and not m.by_means for m in used)
    widened = math.log(GROSS_SIDE_BY_SIDE) + min(paired_ratio.doubt for paired_ratio in used)
    gross = min(widened if steady else math.inf, math.log(GROSS_APART))
    weights = [1 / (USUAL_SCATTER**2 + (paired_ratio.doubt / 2) ** 2) for paired_ratio in used]
    return _Leg(
        [math.log(paired_ratio.ratio) for paired_ratio in used], weights, gross, used is not calm
    )


def _combine(above: _Leg, below: _Leg | None, risk: float, side_by_side: bool) -> Ratio:
    """Student's interval, or Welch's for two legs, but never wider than the gross bound."""
    legs = [above, below] if below else [above]
    offsets = below.logs if below else [0.0]
    centre = above.mean - (below.mean if below else 0.0)
    gross = max(leg.gross for leg in legs)
    low, high = min(above.logs) - max(offsets) - gross, max(above.logs) - min(offsets) + gross
    rounds = min(len(leg.logs) for leg in legs)
    if rounds > 1:
        variance = sum(leg.variance for leg in legs)
        freedom = variance**2 / sum(leg.variance**2 / (len(leg.logs) - 1) for leg in legs)
        half = t_quantile(1 - risk, freedom) * math.sqrt(variance)
        low, high = max(low, centre - half), min(high, centre + half)
    return Ratio(
        value=math.exp(centre),
        low=math.exp(low),
        high=math.exp(high),
        rounds=rounds,
        side_by_side=side_by_side,
        busy=any(leg.busy for leg in legs),
    )
