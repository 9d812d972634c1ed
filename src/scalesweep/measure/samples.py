"""Judging the samples of one round."""

import math
import statistics
from collections.abc import Sequence

NOISY = DRIFTING = 0.05


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% interval from order statistics. With under six values it is their range."""
    ordered, count = sorted(values), len(values)
    outside = max(0, math.floor((count + 1) / 2 - 0.98 * math.sqrt(count)) - 1)
    return ordered[outside], ordered[count - 1 - outside]


def spread(values: Sequence[float]) -> float:
    """Half the median's interval, as a share of the median."""
    low, high = median_interval(values)
    return (high - low) / 2 / statistics.median(values)


def flags(values: Sequence[float]) -> list[str]:
    found = []
    if len(values) < 6:
        found.append("few samples")
    if spread(values) > NOISY:
        found.append("noisy")
    if len(values) >= 12:
        early, late = values[: len(values) // 2], values[len(values) // 2 :]
        (early_low, early_high), (late_low, late_high) = map(median_interval, (early, late))
        change = abs(statistics.median(late) / statistics.median(early) - 1)
        if change > DRIFTING and (late_low > early_high or early_low > late_high):
            found.append("drift")
    return found
