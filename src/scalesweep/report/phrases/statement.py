"""A finding as the page and findings.json give it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

from scalesweep.stats.ratios import Ratio
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import assignments, factor


@dataclass(frozen=True)
class Statement:
    kind: str
    text: str
    data: Any = field(default_factory=dict)
    """JSON for findings.json. Nothing here reads it back."""
    supported: bool = True
    """False where the data allow no claim. The text then names the sweep that would."""


@singledispatch
def word(finding: object, table: SweepTable) -> Statement:
    raise TypeError(f"no words for {type(finding).__name__}")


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
