"""The order of convergence: the slope of log error against log step."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from scalesweep.stats.samples import t_quantile

FEWEST_POINTS = 3
LEAST_SLOPE = 0.2
"""A flatter stretch is rounding error, or the reference's own."""
STRAY = 1.6
"""A stretch whose slope is further than this factor from the usual one is not yet asymptotic."""


@dataclass(frozen=True, kw_only=True)
class Order:
    slope: float
    doubt: float
    """Half its 95% interval."""
    used: range
    """The places of the points that it rests on."""


def order_of(steps: Sequence[float], errors: Sequence[float]) -> Order | None:
    """From the longest straight part. The steps are distinct and in order, and all are positive."""
    x, y = list(map(math.log, steps)), list(map(math.log, errors))
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(x, y, strict=True))]
    if len(steep := [slope for slope in slopes if abs(slope) >= LEAST_SLOPE]) < FEWEST_POINTS - 1:
        return None
    usual = statistics.median_low(steep)
    fitting = groupby(range(len(slopes)), lambda at: 1 / STRAY <= slopes[at] / usual <= STRAY)
    longest = max((list(places) for fits, places in fitting if fits), key=len)
    if len(used := range(longest[0], longest[-1] + 2)) < FEWEST_POINTS:
        return None
    x, y = x[used.start : used.stop], y[used.start : used.stop]
    slope, intercept = statistics.linear_regression(x, y)
    squares = math.fsum((b - intercept - slope * a) ** 2 for a, b in zip(x, y, strict=True))
    variance = squares / (len(x) - 2) / (len(x) * statistics.pvariance(x))
    return Order(slope=slope, doubt=t_quantile(0.95, len(x) - 2) * math.sqrt(variance), used=used)
