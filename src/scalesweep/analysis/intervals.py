"""Intervals from the variation between processes. Times are taken as log-normal."""

import math
import statistics
from collections.abc import Sequence

from scipy.special import stdtrit


def t_quantile(confidence: float, freedom: float) -> float:
    return float(stdtrit(freedom, (1 + confidence) / 2))


def across_rounds(medians: Sequence[float]) -> tuple[float, float]:
    """A 95% Student interval for the typical round, from two rounds or more."""
    logs = [math.log(value) for value in medians]
    half = t_quantile(0.95, len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
    centre, median = statistics.fmean(logs), statistics.median(medians)
    return min(math.exp(centre - half), median), max(math.exp(centre + half), median)


def ratio_interval(
    old: Sequence[float], new: Sequence[float], confidence: float
) -> tuple[float, float, float]:
    """New over old, with Welch's interval. Each side needs two rounds or more."""
    sides = [[math.log(value) for value in side] for side in (old, new)]
    shift = statistics.fmean(sides[1]) - statistics.fmean(sides[0])
    variances = [statistics.variance(side) / len(side) for side in sides]
    half = 0.0
    if total := sum(variances):
        parts = [v**2 / (len(side) - 1) for v, side in zip(variances, sides, strict=True)]
        half = t_quantile(confidence, total**2 / sum(parts)) * math.sqrt(total)
    return math.exp(shift), math.exp(max(shift - half, -700)), math.exp(min(shift + half, 700))
