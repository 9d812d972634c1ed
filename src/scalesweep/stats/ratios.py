"""The one test of whether two times differ, for races, reports and `compare` alike.

The unit of replication is the process, so each round, or each heat, gives one number.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scalesweep.core.goals import ENOUGH_ROUNDS, Risk
from scalesweep.core.rounds import PairedRatio
from scalesweep.stats.samples import t_quantile
from scalesweep.stats.times import FAR_APART, Times, are_enough

LEAST_SCATTER = 0.005
"""Rounds that agree better than this do so by luck."""
USUAL_SCATTER = 0.015
"""Between processes. It only sets how much less a heat with unsteady turns weighs."""
FAR_IN_TURNS = 2.0
"""The factor past which a gap needs no second round, with steady turns."""
STEADY_TURNS = 8
QUOTED_DOUBT = (1.13, 2.0)
"""The factor from a ratio to each end of its interval that is always good enough, and never."""
SHARE_OF_THE_GAP = 1 / 3
"""Between those, the doubt may be this share of the gap, both as logarithms."""
HOPEFUL_QUANTILE = 2.5
"""Less than an interval uses, since a few rounds may overstate the scatter."""
WIDEST_SHOWN = 100
"""From the ratio to either end."""
GOOD_EFFICIENCY = 0.7
FRESH_ROUNDS = TIE_IN_A_SUITE = 2

Outcome = Literal["faster", "slower", "same", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Ratio:
    """One time over another, or one cost over another."""

    value: float
    least: float
    most: float
    """What its outcome goes by. Only with `has_interval` are these measured, and shown."""
    has_interval: bool
    rounds: int
    scatter: float = 0.0
    """The standard deviation of its logarithm from round to round."""
    side_by_side: bool
    """It rests on turns, the two points' own or those with a shared rival."""
    busy: bool = False
    may_be_chance: bool = False
    """Among so many tests, some interval is likely to miss by this much."""
    farthest: float = math.inf
    """The largest gap in any heat, as a factor, where that may settle a tie without an interval."""
    is_exact: bool = False
    """Both sides gave the same value each time."""
    is_a_factor: bool = True
    """False if a side is zero or negative. Only its outcome then means anything."""
    mismatch: float = 1.0
    """The factor between what the turns gave and the quotient of the two values that are shown."""
    is_the_quotient: bool = True
    """False if it keeps the turns' value, since that quotient would say something else."""

    @property
    def low(self) -> float:
        return self.least if self.has_interval else math.nan

    @property
    def high(self) -> float:
        return self.most if self.has_interval else math.nan

    @property
    def gap(self) -> float:
        """The factor between its two sides, whichever is the larger."""
        return max(self.value, 1 / self.value)

    @property
    def tolerable_doubt(self) -> float:
        """The factor within which it is worth quoting. A large gain needs few digits."""
        least, most = QUOTED_DOUBT
        return min(max(least, self.gap**SHARE_OF_THE_GAP), most)

    def is_known_within(self, factor: float) -> bool:
        return self.high < factor**2 * self.low

    def could_narrow_to(self, factor: float, rounds: int) -> bool:
        """Whether that many rounds may bring each end of its interval within a factor of it."""
        return self.rounds < ENOUGH_ROUNDS or HOPEFUL_QUANTILE * self.scatter / math.sqrt(
            rounds
        ) < math.log(factor)

    def times(self, factor: float) -> "Ratio":
        return replace(
            self, value=factor * self.value, least=factor * self.least, most=factor * self.most
        )

    def moved_to(self, value: float) -> "Ratio":
        """With another estimate of the same ratio. Its interval widens to hold that."""
        return replace(self, value=value, least=min(self.least, value), most=max(self.most, value))

    @property
    def may_be_the_loads_doing(self) -> bool:
        """True if other work on the machine could have made it as large as it is, from any size."""
        return self.busy and self.least == 0

    def turned(self) -> "Ratio":
        most = 1 / self.least if self.least else math.inf
        return replace(self, value=1 / self.value, least=1 / self.most, most=most)

    def outcome(self, precision: float) -> Outcome:
        """Exact values, such as the sizes of two files, are the same only if they are equal."""
        margin = 1 if self.is_exact else 1 + precision
        if self.low >= 1 / margin and self.high <= margin:
            return "same"
        if self.farthest <= math.sqrt(margin):
            return "same"
        if self.may_be_chance:
            return "inconclusive"
        if self.least > 1 and self.value > margin:
            return "slower"
        if self.most < 1 and self.value < 1 / margin:
            return "faster"
        return "inconclusive"


SAME_TIME = Ratio(value=1.0, least=1.0, most=1.0, has_interval=True, rounds=1, side_by_side=True)
"""Of a point to itself."""


@dataclass(frozen=True, kw_only=True)
class _Leg:
    """Independent measurements of the logarithm of one time or ratio, the earliest first."""

    logs: list[float]
    weights: list[float]
    far: float
    """The logarithm of the gap that any one of them settles."""
    busy: bool

    def __getitem__(self, part: slice) -> "_Leg":
        return replace(self, logs=self.logs[part], weights=self.weights[part])

    @property
    def mean(self) -> float:
        return statistics.fmean(self.logs, self.weights)

    @property
    def variance(self) -> float:
        """Of the mean, by Hartung and Knapp's rule, which for equal weights is Student's."""
        count, mean = len(self.logs), self.mean
        squares = [(value - mean) ** 2 for value in self.logs]
        return max(statistics.fmean(squares, self.weights) / (count - 1), LEAST_SCATTER**2 / count)


def time_ratio(one: Times, other: Times, risk: Risk) -> Ratio:
    legs, side_by_side = _legs(one, other)
    return _ratio(one, other, legs, risk, side_by_side)


def ratio_apart(one: Times, other: Times, risk: Risk) -> Ratio:
    """From the points' own times alone, as for two runs, whose heats were not the same."""
    return _ratio(one, other, [_alone(one), _alone(other)], risk, side_by_side=False)


def is_confirmed(one: Times, other: Times, risk: Risk, precision: float) -> bool:
    """Whether the rounds after those that first showed a difference show it again by themselves."""
    legs, side_by_side = _legs(one, other)
    for count in range(1, min(len(leg.logs) for leg in legs) - FRESH_ROUNDS + 1):
        first = _combine([leg[:count] for leg in legs], risk, side_by_side).outcome(precision)
        if first in ("faster", "slower"):
            fresh = _combine([leg[count:] for leg in legs], Risk(), side_by_side)
            return fresh.outcome(precision / 2) == first
    return False


def _ratio(one: Times, other: Times, legs: list[_Leg], risk: Risk, side_by_side: bool) -> Ratio:
    """A neighbour can slow a parallel point without limit. Turns on equal cores cancel that."""
    ratio = _combine(legs, risk, side_by_side)
    if not ratio.busy or (side_by_side and one.cores == other.cores):
        return ratio
    is_unclear = one.is_busy == other.is_busy
    loses = one.cores >= other.cores if is_unclear else one.is_busy
    gains = one.cores <= other.cores if is_unclear else other.is_busy
    # On equal cores, the time that each has lost bounds what the load can have done to it.
    least = ratio.value / FAR_APART / (one.load_factor if loses else 1)
    most = ratio.value * FAR_APART * (other.load_factor if gains else 1)
    is_bounded = one.cores == other.cores
    return replace(
        ratio,
        least=0.0 if loses and not (is_bounded and least > 1) else min(ratio.least, least),
        most=math.inf if gains and not (is_bounded and most < 1) else max(ratio.most, most),
        has_interval=False,
    )


def _legs(one: Times, other: Times) -> tuple[list[_Leg], bool]:
    """The ratio is the first over the second, if there is one. With whether they are from turns."""
    most, by_means = min(len(one.rounds), len(other.rounds)), one.by_the_mean or other.by_the_mean
    direct = _direct_paired_ratios(one, other)
    link = _shared_rival(one, other) if len(direct) < ENOUGH_ROUNDS else None
    linked = min(map(len, link)) if link else 0
    # A single heat shows no scatter, where two through a third rival do.
    if are_enough(len(direct), most) and not len(direct) < 2 <= linked:
        return [_in_turns(direct, by_means)], True
    if link and are_enough(linked, most):
        return [_in_turns(side, by_means) for side in link], True
    return [_alone(one), _alone(other)], False


def _direct_paired_ratios(one: Times, other: Times) -> list[PairedRatio]:
    """A reference stores nothing, so each side may know of heats that the other does not."""
    theirs = {heat: each.turned() for heat, each in other.beside(one).items()}
    by_heat = theirs | one.beside(other)
    started = {found.heat: found.started for found in (*other.rounds, *one.rounds)}
    return [by_heat[heat] for heat in sorted(by_heat, key=started.__getitem__)]


def _shared_rival(one: Times, other: Times) -> tuple[list[PairedRatio], list[PairedRatio]] | None:
    """The paired ratios of each with the rival that both have met most often."""
    links = [
        (list(one.paired_ratios[rival].values()), list(other.paired_ratios[rival].values()))
        for rival in sorted(one.paired_ratios.keys() & other.paired_ratios.keys())
    ]
    return max(links, key=lambda link: min(map(len, link)), default=None)


def _alone(times: Times) -> _Leg:
    logs = list(map(math.log, times.of_each_round))
    return _Leg(logs=logs, weights=[1.0] * len(logs), far=math.log(times.far), busy=times.is_busy)


def _in_turns(paired_ratios: list[PairedRatio], by_means: bool) -> _Leg:
    calm = [each for each in paired_ratios if not each.busy]
    used = calm if are_enough(len(calm), len(paired_ratios)) else paired_ratios
    has_doubts = not by_means and all(each.turns >= STEADY_TURNS for each in used)
    is_steady = has_doubts and used is calm
    far = math.log(FAR_IN_TURNS) + min(each.doubt for each in used) if is_steady else math.inf
    # A few turns that agree do so by luck, and must not outweigh the other heats.
    doubts = [each.doubt if has_doubts else 0.0 for each in used]
    return _Leg(
        logs=[math.log(each.by(by_means)) for each in used],
        weights=[1 / (USUAL_SCATTER**2 + (doubt / 2) ** 2) for doubt in doubts],
        far=min(far, math.log(FAR_APART)),
        busy=used is not calm,
    )


def _combine(legs: list[_Leg], risk: Risk, side_by_side: bool) -> Ratio:
    """Student's interval, or Welch's for two legs. Without one, only a far gap has an outcome."""
    above, below = legs[0], legs[1] if legs[1:] else None
    offsets = below.logs if below else [0.0]
    centre, far = above.mean - (below.mean if below else 0.0), max(leg.far for leg in legs)
    least, most = min(above.logs) - max(offsets) - far, max(above.logs) - min(offsets) + far
    rounds, has_interval, may_be_chance = min(len(leg.logs) for leg in legs), False, False
    variance = sum(leg.variance for leg in legs) if rounds > 1 else 0.0
    is_far = least > 0 or most < 0
    if rounds > 1 and (chance := risk.at(rounds, is_far)):
        freedom = variance**2 / sum(leg.variance**2 / (len(leg.logs) - 1) for leg in legs)
        half = t_quantile(1 - chance, freedom) * math.sqrt(variance)
        # An interval from very few rounds may say nothing, or less than each round does.
        if has_interval := half < (abs(centre) if is_far else math.log(WIDEST_SHOWN)):
            least, most = centre - half, centre + half
        if has_interval and risk.claims > 1 and not is_far:
            needed = t_quantile(1 - chance / risk.claims, freedom) * math.sqrt(variance)
            may_be_chance = abs(centre) <= needed
    # Most of a suite is unchanged, and a third heat for each would take half as long again.
    may_tie_early = risk.claims > 1 and rounds == TIE_IN_A_SUITE and not (below or above.busy)
    return Ratio(
        value=math.exp(centre),
        least=math.exp(least),
        most=math.exp(most),
        has_interval=has_interval,
        rounds=rounds,
        scatter=math.sqrt(variance * rounds),
        side_by_side=side_by_side,
        busy=any(leg.busy for leg in legs),
        may_be_chance=may_be_chance,
        farthest=math.exp(max(map(abs, above.logs))) if may_tie_early else math.inf,
    )


ONE_ROUND = 1.3
"""The factor by which the machine's speed may have moved a time that has no second round."""


def total_ratio(ratios: Sequence[Ratio], bases: Sequence[tuple[list[float], bool]]) -> Ratio:
    """Each ratio weighs as much as its base, which has a cost in each round and may be exact.

    The ends hold even if all parts err the same way, and however the weights lie within what their
    rounds have shown: those come from different heats, so no turn cancels the machine's speed.
    """
    weights = [statistics.median(costs) for costs, _ in bases]
    ranges = [_range(*base) for base in bases]
    return Ratio(
        value=statistics.fmean([ratio.value for ratio in ratios], weights),
        least=-_largest_mean([-ratio.least for ratio in ratios], ranges),
        most=_largest_mean([ratio.most for ratio in ratios], ranges),
        has_interval=all(ratio.has_interval for ratio in ratios),
        rounds=min(ratio.rounds for ratio in ratios),
        scatter=statistics.fmean([ratio.scatter for ratio in ratios], weights),
        side_by_side=all(ratio.side_by_side for ratio in ratios),
        busy=any(ratio.busy for ratio in ratios),
    )


def _range(costs: list[float], is_exact: bool) -> tuple[float, float]:
    slack = 1.0 if costs[1:] or is_exact else ONE_ROUND
    return min(costs) / slack, max(costs) * slack


def _largest_mean(values: Sequence[float], ranges: Sequence[tuple[float, float]]) -> float:
    """It has the most weight on all values from some rank on, and the least on the others."""
    ordered = sorted(zip(values, ranges, strict=True), reverse=True)
    total = sum(value * low for value, (low, _) in ordered)
    weight = sum(low for _, (low, _) in ordered)
    for value, (low, high) in ordered:
        if value > total / weight:
            total, weight = total + value * (high - low), weight + high - low
    return total / weight
