"""Judging the samples of one round."""

import math
import statistics
from collections.abc import Sequence

NOISY = DRIFTING = 0.05
PAUSE_FACTOR = 2
"""A sample this many times the median is a pause."""
PAUSE_SHARE = 0.2


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% interval from order statistics. With under six values it is their range."""
    ordered, count = sorted(values), len(values)
    outside = max(0, math.floor((count + 1) / 2 - 0.98 * math.sqrt(count)) - 1)
    return ordered[outside], ordered[count - 1 - outside]


def spread(values: Sequence[float]) -> float:
    """Half the median's interval, as a share of the median."""
    low, high = median_interval(values)
    return (high - low) / 2 / statistics.median(values)


def has_pauses(values: Sequence[float]) -> bool:
    """Whether pauses lift the mean well above the median.

    A stretch of slow samples is the machine's doing, so each is also held to those around it.
    """
    median, excesses = statistics.median(values), []
    for at, value in enumerate(values):
        around = sorted(values[max(0, at - 3) : at + 4])
        if value > PAUSE_FACTOR * max(median, around[len(around) // 4]):
            excesses.append(value - median)
    usual_total = median * len(values)
    if excesses and len(values) >= 10 and max(excesses) < usual_total:
        excesses.remove(max(excesses))  # So is one stall among many samples, unless it is huge.
    return sum(excesses) > PAUSE_SHARE * usual_total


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
