"""The ratio of two totals, from the ratios of their parts."""

import statistics
from collections.abc import Sequence

from scalesweep.stats.ratios import Ratio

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
