"""Fitting time = overhead + factor * size^exponent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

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
