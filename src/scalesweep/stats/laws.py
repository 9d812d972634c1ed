"""Fitting power laws: the time against the size, and the error against the step."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from scalesweep.stats.samples import t_quantile

LEAST_SCATTER = 0.002
"""Times that fit better than this do so by luck."""


@dataclass(frozen=True)
class PowerLaw:
    exponent: float
    doubt: float
    """Half the exponent's 95% interval."""
    log_factor: float
    overhead: float

    def __call__(self, size: float) -> float:
        return self.overhead + math.exp(self.log_factor + self.exponent * math.log(size))


def fit_law(sizes: Sequence[float], times: Sequence[float]) -> PowerLaw:
    """Without more points than parameters, the doubt is infinite.

    The overhead is always fitted: to drop it where the line looks straight would make the interval
    too narrow. The units are the last size and the first time, which keeps it well conditioned.
    """
    from scipy.optimize import least_squares  # Its import takes as long as a small round.

    x, y = np.log(sizes), np.log(times)
    last_slope = (y[-1] - y[-2]) / (x[-1] - x[-2])

    def misses(guess: np.ndarray) -> np.ndarray:
        exponent, log_last, overhead = guess
        fitted: np.ndarray = np.log(overhead + np.exp(log_last + exponent * (x - x[-1])))
        return np.asarray(fitted - (y - y[0]))

    start = [min(max(last_slope, 0.1), 9), y[-1] - y[0], 0.5]
    fit = least_squares(
        misses, start, bounds=([0, -np.inf, 0], [10, np.inf, np.inf]), method="dogbox"
    )
    exponent, log_last, overhead = map(float, fit.x)
    log_factor = log_last + y[0] - exponent * x[-1]
    return PowerLaw(exponent, _doubt(fit.jac, fit.fun), log_factor, overhead * math.exp(y[0]))


def _doubt(jacobian: np.ndarray, misses: np.ndarray) -> float:
    """Of the first parameter."""
    freedom = jacobian.shape[0] - jacobian.shape[1]
    if freedom < 1 or np.linalg.matrix_rank(jacobian) < jacobian.shape[1]:
        return math.inf
    scatter = max(float(misses @ misses) / freedom, LEAST_SCATTER**2)
    variance = scatter * np.sum(np.linalg.pinv(jacobian)[0] ** 2)
    return t_quantile(0.95, freedom) * math.sqrt(variance)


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
