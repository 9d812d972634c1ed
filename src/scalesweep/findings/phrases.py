"""Pieces of sentences that many findings share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from scalesweep.stats.ratios import Ratio
from scalesweep.tables.results import PointResult
from scalesweep.tables.scaling import GOOD_EFFICIENCY, ScalingSeries
from scalesweep.tables.table import values_of
from scalesweep.wording import assignments, byte_count, counted, factor, listing


def named(result: PointResult, names: Sequence[str]) -> str:
    return assignments(values_of(result, names))


def times(ratio: Ratio) -> str:
    return factor(ratio.value, ratio.low, ratio.high)


def percent(ratio: Ratio) -> str:
    high = "or more" if ratio.high == math.inf else f"to {ratio.high:.0%}"
    return f"{ratio.value:.0%} ({ratio.low:.0%} {high})"


def sentence(result: PointResult, held: Sequence[str], text: str) -> str:
    """Says first which group of points it is about."""
    if held:
        return f"With {named(result, held)}: {text}"
    return capitalised(text)


def capitalised(text: str) -> str:
    return text if "=" in text.split()[0] else text[0].upper() + text[1:]


def traffic(metrics: Mapping[str, Any]) -> str:
    """What the compiled program does, per device."""
    temporaries = f"{byte_count(metrics['temporary_bytes'])} of temporaries"
    if metrics["collectives"] == "none":
        return f"no collectives and {temporaries}"
    kinds = metrics["collectives"].replace(", ", " + ")
    return f"{kinds} moving {byte_count(metrics['collective_bytes'])}, and {temporaries}"


_WORTH_NAMING = 0.05


def what_matters(shares: dict[str, float]) -> str:
    large = [f"{name} ({share:.0%})" for name, share in shares.items() if share >= _WORTH_NAMING]
    small = [name for name, share in shares.items() if share < _WORTH_NAMING]
    text = f"the differences in time come from {listing(large)}"
    return f"{text}, and hardly from {listing(small)}." if small else f"{text}."


def where_it_stays_efficient(found: ScalingSeries) -> str:
    if len(found.counts) < 3:
        return ""
    largest = found.largest_efficient
    which = {found.counts[0]: ", the smallest measured", found.counts[-1]: ", the largest measured"}
    return (
        f" The largest count that keeps {GOOD_EFFICIENCY:.0%} efficiency is "
        f"{counted(largest, found.noun)}{which.get(largest, '')}."
    )
