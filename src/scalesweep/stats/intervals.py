"""Intervals from the variation between processes. Times are taken as log-normal."""

import math
import statistics
from collections.abc import Sequence


def t_quantile(confidence: float, freedom: float) -> float:
    from scipy.special import stdtrit  # Planning needs it only for a race past its first round.

    return float(stdtrit(freedom, (1 + confidence) / 2))


def across_rounds(medians: Sequence[float]) -> tuple[float, float]:
    """A 95% Student interval for the typical round, from two rounds or more."""
    logs = [math.log(value) for value in medians]
    half = t_quantile(0.95, len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
    centre, median = statistics.fmean(logs), statistics.median(medians)
    return min(math.exp(centre - half), median), max(math.exp(centre + half), median)
