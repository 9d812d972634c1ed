"""Times and ratios that add up: the quotient of two times that are shown is their ratio.

A machine's speed moves from heat to heat, so the medians of two points need not have the ratio that
their turns gave. Points that have met are therefore given at one speed of the machine: the one
nearest to the best-measured point's own, at which each time still lies within its own samples.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scalesweep.analysis.columns import Column
from scalesweep.analysis.costs import Total, cost_ratio
from scalesweep.analysis.results import PointResult
from scalesweep.core.goals import ENOUGH_ROUNDS, Risk
from scalesweep.core.report import Status
from scalesweep.stats.ratios import SAME_TIME, Ratio, time_ratio
from scalesweep.stats.times import Times

_SLACK, _SLACK_OF_FEW_HEATS = 1.005, 1.05
"""The factors by which a ratio may give way, so that a time stays within its samples."""
_AGREEING = 1.02
"""The factor within which a quotient agrees with a ratio from turns, however narrow that is."""
_VALUE_ALONE = Risk(chance=0)

Setting = Sequence[PointResult]
"""The results of one setting: one for each input of `across`."""


def levelled(results: Sequence[PointResult]) -> list[PointResult]:
    """The same results, with the times of those that took turns at one speed of the machine."""
    by_evidence = sorted(
        (result for result in results if result.is_timed),
        key=lambda r: (-len(r.times.rounds), r.status != Status.OK, r.times.seconds),
    )
    timed = {result.id: result.times for result in by_evidence}
    levels: dict[str, dict[str, Any]] = {}
    for linked in _linked_groups(timed):
        ranges = {key: timed[key].sample_range for key in linked}
        low, high = ranges[root := next(iter(linked))]
        for key, (ratio, heats) in sorted(linked.items(), key=lambda item: -item[1][1]):
            slack = _SLACK if heats >= ENOUGH_ROUNDS else _SLACK_OF_FEW_HEATS
            least, most = ranges[key][0] / ratio / slack, ranges[key][1] / ratio * slack
            if least <= high and low <= most:
                low, high = max(low, least), min(high, most)
        anchor = min(max(timed[root].seconds, low), high)
        for key, (ratio, _) in linked.items():
            time = min(max(anchor * ratio, ranges[key][0]), ranges[key][1])
            levels[key] = {"seconds": time, "drift": time / (anchor * ratio)}
    return [replace(r, **levels[r.id]) if r.id in levels else r for r in results]


def with_its_own_time(result: PointResult) -> PointResult:
    """The result with the median of its own rounds, for holding it to another run's."""
    return replace(result, seconds=result.times.seconds, drift=1.0) if result.is_timed else result


def _linked_groups(timed: Mapping[str, Times]) -> Iterator[dict[str, tuple[float, int]]]:
    """Groups of points that turns link, each point with its ratio to the first and its heats.

    The ratios follow the pairs that have met most often, which is Prim's spanning tree.
    """
    met: dict[str, Counter[str]] = {key: Counter() for key in timed}
    for key, times in timed.items():
        for rival in times.paired_ratios.keys() & timed.keys():
            heats = max(met[key][rival], len(times.paired_ratios[rival]))
            met[key][rival] = met[rival][key] = heats
    placed: set[str] = set()
    for root in timed:
        group: dict[str, tuple[float, int]] = {}
        pairs = [(0, 0, root, root)]
        while pairs:
            fewness, _, key, known = heapq.heappop(pairs)
            if key in placed:
                continue
            ratio = SAME_TIME if key == root else time_ratio(timed[key], timed[known], _VALUE_ALONE)
            if ratio.side_by_side:
                group[key] = ratio.value * (group[known][0] if group else 1), -fewness
                placed.add(key)
                for rival in met[key].keys() - placed:
                    heapq.heappush(pairs, (-met[key][rival], len(group), rival, key))
        yield from filter(None, [group])


def value_of_a_setting(setting: Setting, column: Column) -> float:
    values = list(map(column.of, setting))
    return column.adds_up.of(values) if values[1:] else values[0]


def ratio_of(
    one: Setting, other: Setting, column: Column, risk: Risk, is_apart: bool = False
) -> Ratio:
    """The cost of one setting over another's. Every ratio that is shown or decides comes from here.

    Its interval is from the rounds, and its value is the quotient of the values that are shown.
    `is_apart` is for two runs, whose heats were not the same.
    """
    if not is_apart and all(a.id == b.id for a, b in zip(one, other, strict=True)):
        return replace(SAME_TIME, rounds=len(one[0].times.rounds))
    above, below = (
        Total([result.costs(column) for result in each], column)
        if each[1:]
        else each[0].costs(column)
        for each in (one, other)
    )
    ratio = cost_ratio(above, below, risk, is_apart)
    if ratio.is_exact or not ratio.is_a_factor:
        return ratio
    quotient = value_of_a_setting(one, column) / value_of_a_setting(other, column)
    quotient = 1 / quotient if column.is_maximized else quotient
    if not ratio.side_by_side:
        ratio = ratio.moved_to(
            _without_turns(one[0], other[0], is_apart)
            if column.is_time and not one[1:]
            else quotient
        )
    return _as_the_quotient(ratio, quotient, one[0].rules.precision)


def _without_turns(one: PointResult, other: PointResult, is_apart: bool) -> float:
    """The ratio of two times that never met, which levelling each with others must not move."""
    if one.rules.screened and not is_apart:  # A chain of leaders links the points of a search.
        return (one.seconds / one.drift) / (other.seconds / other.drift)
    return one.times.seconds / other.times.seconds


def _as_the_quotient(ratio: Ratio, quotient: float, precision: float) -> Ratio:
    """The ratio with that value, unless it would then say something else."""
    moved, mismatch = ratio.moved_to(quotient), max(quotient / ratio.value, ratio.value / quotient)
    is_plausible = ratio.least <= quotient <= ratio.most
    keeps_the_order = (quotient > 1) == (ratio.value > 1) or mismatch <= 1 + 2 * precision
    says_the_same = keeps_the_order and moved.outcome(precision) == ratio.outcome(precision)
    is_the_quotient = mismatch <= _AGREEING or (is_plausible and says_the_same)
    return replace(
        moved if is_the_quotient else ratio, mismatch=mismatch, is_the_quotient=is_the_quotient
    )
