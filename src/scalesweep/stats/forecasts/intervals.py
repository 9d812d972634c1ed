"""How far a forecast may miss. It goes by how far forecasts have missed, not by a fit's residuals.

Real codes often get slower again on more cores, and meet a cache's edge at a larger size. No fit to
the earlier points shows either.
"""

from dataclasses import dataclass

import numpy as np

from scalesweep.stats.forecasts.fitting import Fit, Points

BELOW = np.array([[0.35, 0.4], [0.33, 0.7]])
ABOVE = np.array([[0.45, 0.7], [0.45, 0.8]])
"""The logarithm of the miss that one forecast in twenty passes is a·doublings^b. The rows are
for the size, from ten NumPy kernels, and for the cores, from three codes on supercomputers."""
INSIDE = 0.4
"""Of those, between points that were measured."""
ONTO_MORE_NODES = np.array([0.1, 0.45])
"""Further, below and above, where the network comes in for the first time."""
LEAST_NOISE = 0.04
_NORMAL = 1.645
_NEAR_THE_LARGEST = 8
"""The norm by which several doubts combine. They overlap, so the largest counts almost alone."""


@dataclass(frozen=True)
class Backtest:
    """The largest points, forecast from the smaller ones."""

    miss: float
    """The logarithm of the forecast over the truth, at the point that is nearest the target."""
    doublings: float


def backtest(points: Points, place: np.ndarray) -> Backtest | None:
    """It leaves out the last step in each direction in which the forecast goes on."""
    top, counts = points.places.max(axis=0), np.array(points.counts())
    directions = (place > top) if (place > top).any() else counts > 1
    is_held_out = ((points.places == top) & directions & (counts > 2)).any(axis=1)
    if not is_held_out.any() or (~is_held_out).sum() < 2:
        return None
    rest, held_out = points.where(~is_held_out), points.where(is_held_out)
    index = np.hypot(*held_out.doublings_to(place).T).argmin()
    at = held_out.places[index]
    forecast, _ = Fit(rest, rest.nearest_inside(at)).at(at)
    doublings = abs(rest.doublings_to(at)).max(axis=1).min()
    return Backtest(forecast - float(np.log(held_out.values[index])), float(doublings))


def misses_in_size(doublings: float) -> np.ndarray:
    return np.array([table[0, 0] * doublings ** table[0, 1] for table in (BELOW, ABOVE)])


def usual_misses(points: Points, place: np.ndarray) -> np.ndarray:
    """Below and above, as logarithms, from the point that tells most."""
    share = np.where(place == points.nearest_inside(place), INSIDE, 1)
    doublings = abs(points.doublings_to(place))
    sides = [share * table[:, 0] * doublings ** table[:, 1] for table in (BELOW, ABOVE)]
    combined = np.linalg.norm(sides, _NEAR_THE_LARGEST, axis=2)
    return np.asarray(combined[:, combined.sum(axis=0).argmin()])


def misses(
    points: Points, place: np.ndarray, fit: Fit, test: Backtest | None, lawfulness: float = 1.0
) -> np.ndarray:
    """The same, but no less than these very points suggest."""
    doubts = [_NORMAL * fit.at(place)[1], _NORMAL * max(fit.misfit, LEAST_NOISE)]
    if test:
        reach = abs(np.log2(place / points.nearest_inside(place))).max()
        doubts.append(abs(test.miss) * (reach / max(test.doublings, 0.5)) ** 0.7)
    usual = usual_misses(points, place) / lawfulness
    return np.array([np.linalg.norm([side, *doubts], _NEAR_THE_LARGEST) for side in usual])
