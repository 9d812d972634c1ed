"""Comparing benchmarks that give a number other than a time."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scalesweep.core.goals import Goal, Objective
from scalesweep.core.report import QUANTITY
from scalesweep.core.rounds import Round

ROUNDS_FOR_A_DIFFERENCE = 6
"""By chance, all of one side's lie beyond all of the other's about once in a thousand."""
ROUNDS_IF_EXACT = 3
_MEMORY_UNITS = "MB", "bytes"
LOSSES, GAINS = ("slower", "larger", "worse"), ("faster", "smaller", "better")
"""The outcomes of times and of other quantities."""


def is_a_quantity(rounds: Sequence[Round]) -> bool:
    return any(found.is_a_quantity for found in rounds)


def is_left_unranked(rounds: Sequence[Round], goal: Goal) -> bool:
    """Its time says nothing, so it competes only where the sweep asks for its value."""
    is_asked_for = Objective(QUANTITY, _is_maximized(rounds, goal)) == goal.objective
    return is_a_quantity(rounds) and not is_asked_for


def _is_maximized(rounds: Sequence[Round], goal: Goal) -> bool:
    """One suite may track a score beside its memory, of which more is never better."""
    is_memory = any(found.metrics.get("unit") in _MEMORY_UNITS for found in rounds)
    return Objective(QUANTITY, is_maximized=True) in goal.objectives and not is_memory


def values_in(rounds: Sequence[Round]) -> list[float]:
    return [float(found.metrics[QUANTITY] or 0) for found in rounds if found.is_a_quantity]


def in_words(rounds: Sequence[Round]) -> str:
    unit = str(rounds[0].metrics["unit"])
    return f"{statistics.median(values_in(rounds)):.6g} {'' if unit == 'unit' else unit}".strip()


@dataclass(frozen=True)
class Shift:
    """From an old value to a new one."""

    ratio: float
    outcome: Literal["larger", "smaller", "better", "worse", "same", "inconclusive"]
    """Larger is bad news, as in asv. Better and worse are for a value that is maximized."""
    wants_rounds: bool = False


def shift(old: Sequence[Round], new: Sequence[Round], margin: float, goal: Goal) -> Shift:
    was, now = values_in(old), values_in(new)
    before, after = statistics.median(was), statistics.median(now)
    ratio = after / before if before else math.nan
    if before == after or (1 / (1 + margin) <= ratio <= 1 + margin):
        return Shift(ratio, "same")
    is_exact = len({*was}) == len({*now}) == 1
    wants_rounds = min(len(was), len(now)) < (
        ROUNDS_IF_EXACT if is_exact else ROUNDS_FOR_A_DIFFERENCE
    )
    if min(now) <= max(was) and max(now) >= min(was):
        return Shift(ratio, "inconclusive", wants_rounds)
    if _is_maximized(new, goal):
        return Shift(ratio, "better" if after > before else "worse", wants_rounds)
    return Shift(ratio, "larger" if after > before else "smaller", wants_rounds)
