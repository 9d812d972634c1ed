"""Judging the samples of one round."""

import math
import statistics
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations, pairwise

from scalesweep.core.rounds import GROWING, ONE_SLOW_CALL, PAUSES, TWO_MODES, UNEVEN, Modes

NOISY = DRIFTING = 0.05
PAUSE_FACTOR = 2
"""A sample this many times the median is a pause."""
PAUSE_SHARE, LARGE_PAUSE_SHARE = 0.05, 0.2
"""Of the usual time. The smaller takes `MANY_PAUSES`, or so few samples that it cannot."""
LARGEST_STALL = 0.25
"""Of the usual time. A longer one may be the kernel's, so it is watched for another."""
MANY_PAUSES, FEW_SAMPLES = 4, 20
JUMP = 1.25
"""A factor between two samples in a row. The machine's speed changes in stretches, not so often."""
FEWEST_JUMPS, JUMP_SHARE = 3, 0.12
STRETCH = 24
UNEVEN_GAP, TWO_MODES_GAP = 0.07, 0.03
"""Between the mean and the median. The plainer the cause, the smaller the gap that counts."""
RISES = ((0.9, 1.5), (0.8, 2.2))
"""The share of all pairs of turns in which the later is the slower, and the factor in all."""
GROWTH_STEP, GROWTH = 1.04, 1.25
"""From each quarter of a round to the next, and from the first to the last."""


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% interval from order statistics. With under six values it is their range."""
    ordered, count = sorted(values), len(values)
    outside = max(0, math.floor((count + 1) / 2 - 0.98 * math.sqrt(count)) - 1)
    return ordered[outside], ordered[count - 1 - outside]


def spread(values: Sequence[float]) -> float:
    """Half the median's interval, as a share of the median."""
    low, high = median_interval(values)
    return (high - low) / 2 / statistics.median(values)


def _pauses(values: Sequence[float]) -> int:
    """How many there are, if they lift the mean well above the median.

    A stretch of slow samples is the machine's doing, so each is also held to those around it.
    """
    median, excesses = statistics.median(values), []
    for at, value in enumerate(values):
        around = sorted(values[max(0, at - 3) : at + 4])
        if value > PAUSE_FACTOR * max(median, around[len(around) // 4]):
            excesses.append(value - median)
    usual_total, count = median * len(values), len(excesses)
    if excesses and len(values) >= FEW_SAMPLES and max(excesses) < LARGEST_STALL * usual_total:
        excesses.remove(max(excesses))  # So is one stall among many samples, unless it is long.
    is_telling = count >= MANY_PAUSES or len(values) < FEW_SAMPLES
    share = PAUSE_SHARE if is_telling else LARGE_PAUSE_SHARE
    return count if sum(excesses) > share * usual_total else 0


def _gap_from_jumping(values: Sequence[float]) -> float:
    """How far the mean is from the median, if the time often jumps from one call to the next."""
    jumps = sum(max(pair) > JUMP * min(pair) for pair in pairwise(values))
    if jumps < max(FEWEST_JUMPS, JUMP_SHARE * len(values)):
        return 0.0
    # Stretch by stretch, since a change in the machine's speed moves the two by itself.
    count, parts = len(values), max(1, len(values) // STRETCH)
    stretches = [values[count * k // parts : count * (k + 1) // parts] for k in range(parts)]
    gaps = [statistics.fmean(each) / statistics.median(each) - 1 for each in stretches]
    return abs(statistics.median(gaps))


def two_modes(values: Sequence[float]) -> Modes | None:
    """Two tight groups, cut at the widest gap that leaves a twentieth of them on each side."""
    least, ordered = max(2, len(values) // 20), sorted(values)
    if len(values) < 2 * least or _gap_from_jumping(values) <= TWO_MODES_GAP:
        return None
    # Over several samples at once, so that a few between the groups do not close the gap.
    cuts = range(least, len(values) - least + 1)
    cut = max(cuts, key=lambda at: ordered[at + least // 2] / ordered[at - 1 - least // 2])
    groups = ordered[:cut], ordered[cut:]
    fast, slow = map(statistics.median, groups)
    widths = (group[len(group) * 3 // 4] / group[len(group) // 4] for group in groups)
    if slow / fast < max(JUMP, max(widths) ** 4):
        return None
    return Modes(fast=fast, slow=slow, slow_share=len(groups[1]) / len(values))


def unevenness(values: Sequence[float]) -> list[str]:
    """The flags that say why the mean is not the median."""
    pauses = _pauses(values)
    raised = {ONE_SLOW_CALL: pauses == 1, PAUSES: pauses > 1, TWO_MODES: two_modes(values)}
    found = [flag for flag, up in raised.items() if up]
    return found or ([UNEVEN] if _gap_from_jumping(values) > UNEVEN_GAP else [])


def _grows(values: Sequence[float]) -> bool:
    """The fewer the samples, the more it takes."""
    if (count := len(values)) < 4:
        return False
    quarters = [statistics.median(values[count * k // 4 : count * (k + 1) // 4]) for k in range(4)]
    is_steady = all(later > GROWTH_STEP * earlier for earlier, later in pairwise(quarters))
    return is_steady and quarters[-1] / quarters[0] > GROWTH ** (1 if count >= 12 else 2)


def keeps_rising(values: Sequence[float]) -> bool:
    """Over several rounds. The larger the rise, the less steady it need be."""
    spaced = values[:: -(-len(values) // 60) or 1]
    if len(spaced) < 9:
        return False
    rising = statistics.fmean(later > earlier for earlier, later in combinations(spaced, 2))
    rise = statistics.median(spaced[-3:]) / statistics.median(spaced[:3])
    return any(rising >= share and rise > factor for share, factor in RISES)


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
    if _grows(values):
        found.append(GROWING)
    return found


MOST_KEPT_CALLS = 400


def thinned(values: Sequence[float]) -> list[float]:
    """In order. Of many, the middle one of each equal share stands for it."""
    ordered, kept = sorted(values), min(len(values), MOST_KEPT_CALLS)
    return [float(f"{ordered[(2 * k + 1) * len(values) // (2 * kept)]:.4g}") for k in range(kept)]


def percentile(groups: Iterable[tuple[Sequence[float], int]], share: float) -> float:
    """Of groups that were thinned, each with the count that it stands for."""
    weighted = sorted((value, count / len(kept)) for kept, count in groups for value in kept)
    totals = list(accumulate(weight for _, weight in weighted))
    return weighted[bisect_left(totals, share * totals[-1] - 1e-9)][0]


def t_quantile(confidence: float, freedom: float) -> float:
    from scipy.special import stdtrit  # Planning needs it only for a race past its first round.

    return float(stdtrit(freedom, (1 + confidence) / 2))


def across_rounds(medians: Sequence[float]) -> tuple[float, float]:
    """A 95% Student interval for the typical round, from two rounds or more."""
    logs = [math.log(value) for value in medians]
    half = t_quantile(0.95, len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
    centre, median = statistics.fmean(logs), statistics.median(medians)
    return min(math.exp(centre - half), median), max(math.exp(centre + half), median)
