"""Other columns than time, old against new: memory, the objectives, and those of `--also`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scalesweep.analysis.costs import cost_ratio, costs_of, has_a_value
from scalesweep.analysis.quantities import Quantity
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import unit_of
from scalesweep.analysis.values import MEASURED, MEMORY
from scalesweep.core.conditions import bounds
from scalesweep.core.goals import TIME, Objective, Risk
from scalesweep.core.sweeps import Sweep
from scalesweep.present.words import times
from scalesweep.stats.ratios import Outcome

ROUNDING = 1e-6
"""The margin of a value that never varies."""
LEAST_MEGABYTES = 5
"""Processes differ by a few by themselves, which is much for a small program."""
_A_RATE = re.compile(r"/s\b|per_s(ec)?\b|flops|throughput|bandwidth|speed", re.IGNORECASE)
"""In a column's name or its unit."""


@dataclass(frozen=True, kw_only=True)
class ColumnChange:
    column: str
    outcome: Outcome
    """`slower` stands for worse."""
    words: str
    counts: bool
    """It is named by `--also`."""


def watched(sweep: Sweep, also: Sequence[str]) -> list[Objective]:
    """More of a column is worse, unless it is maximized, a rate, or limited only from below."""
    goal = sweep.goal
    own = [each for each in goal.objectives if each != TIME and each.column not in also]
    maximized = {each.column for each in goal.objectives if each.is_maximized}
    maximized |= {name for name in also if bounds(goal.limits, name) == (True, False)}
    unasked = (name for name in also if name not in goal.columns)
    maximized |= {name for name in unasked if _A_RATE.search(f"{name} {unit_of(sweep, name)}")}
    named = (Objective(name, name in maximized or name.endswith("per_second")) for name in also)
    return list({each.column: each for each in [Objective(MEMORY), *own, *named]}.values())


def column_changes(
    old: PointResult,
    new: PointResult,
    sweep: Sweep,
    also: Sequence[str],
    *,
    margin: float,
    risk: Risk,
    is_apart: bool,
) -> Iterator[ColumnChange]:
    for each in watched(sweep, also):
        each = Objective(each.column, each.is_maximized or each.column in new.rounds[0].rates)
        quantity = Quantity(each.column, each.is_maximized, unit_of(sweep, each.column))
        counts = each.column in also
        if not all(has_a_value(side.times, each) for side in (old, new)):
            if counts and has_a_value(old.times, each):
                words = f"{each.column} has no value any more."
                yield ColumnChange(column=each.column, outcome="slower", words=words, counts=True)
            continue
        was, now = (costs_of(side.times, each, side.rules) for side in (old, new))
        ratio = cost_ratio(now, was, risk, is_apart)
        outcome = ratio.outcome(ROUNDING if ratio.is_exact else margin)
        gap = quantity.of(new) - quantity.of(old)
        if not gap or (each.column == MEMORY and abs(gap) < LEAST_MEGABYTES):
            outcome = "same"
        words = f"{each.column} {'rose' if gap > 0 else 'fell'} from {quantity.shown_for(old)}"
        words += f" to {quantity.shown_for(new)}"
        if ratio.is_a_factor:
            words += f", {times(ratio.turned() if each.is_maximized else ratio)}"
        words += (
            ", which these rounds cannot tell from noise." if outcome == "inconclusive" else "."
        )
        is_a_guess = not (each.is_maximized or each.column in {*sweep.goal.columns, *MEASURED})
        if is_a_guess and outcome == "faster":
            words += f" Less counts as better, unless the sweep has `maximize: {each.column}`."
        yield ColumnChange(column=each.column, outcome=outcome, words=words, counts=counts)
