"""Pieces of sentences that many findings share."""

from collections.abc import Mapping, Sequence
from typing import Any

from scalesweep.analysis.quantities import Quantity
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.scaling import ScalingSeries
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.wording import (
    assignments,
    byte_count,
    counted,
    duration,
    listing,
    number,
    rounded,
)
from scalesweep.stats.ratios import GOOD_EFFICIENCY, Ratio

BUSY_CAVEAT = "The machine was busy with other work, so measure again before you quote this."


def named(result: PointResult, names: Sequence[str]) -> str:
    """Without the parameters that do not apply to it, unless nothing else is left."""
    values = values_of(result, names)
    return assignments({n: value for n, value in values.items() if value is not None} or values)


def outcome_shown(outcome: str, objective: Quantity) -> str:
    other = {"faster": "better", "slower": "worse"}.get(outcome)
    return f"{other} in {objective.name}" if other and not objective.is_time else outcome


def tally(counts: Mapping[str, int], objective: Quantity) -> str:
    kinds = (f"{count:,} {outcome_shown(kind, objective)}" for kind, count in counts.items())
    return listing(kinds, len(counts))


def times(ratio: Ratio) -> str:
    """For the middle of a sentence."""
    if ratio.is_exact:
        return f"{ratio.value:.4g}×" if abs(ratio.value - 1) < 0.02 else f"{number(ratio.value)}×"
    if ratio.has_interval:
        figures = ratio.value, ratio.low, ratio.high
        two_digits_suffice = len({1, *map(rounded, figures)}) == 4
        return "{}× ({} to {})".format(*map(roughly if two_digits_suffice else number, figures))
    return f"about {roughly(ratio.value)}× ({basis(ratio)})"


def times_alone(ratio: Ratio) -> str:
    """For the end of a sentence, or a cell."""
    return times(ratio) if ratio.has_interval else f"about {roughly(ratio.value)}×, {basis(ratio)}"


def compared(ratio: Ratio, objective: Quantity) -> str:
    """What a point does beside another, from its cost over the other's."""
    if objective.is_time:
        return f"takes {times(ratio)} as long"
    if not ratio.is_a_factor:
        is_higher = (ratio.value < 1) == objective.is_maximized
        which = "the same" if ratio.value == 1 else "a higher" if is_higher else "a lower"
        return f"has {which} {objective.name}"
    return f"has {times(ratio.turned() if objective.is_maximized else ratio)} the {objective.name}"


def best_setting(objective: Quantity, kind: str) -> str:
    """`kind` is such as `correct setting`."""
    if objective.is_time:
        return f"the fastest {kind}"
    return (
        f"the {kind} with the {'highest' if objective.is_maximized else 'lowest'} {objective.name}"
    )


def roughly(value: float) -> str:
    return number(rounded(value))


def basis(ratio: Ratio) -> str:
    """Why it has no interval."""
    rounds = {1: "one round", 2: "two rounds"}.get(ratio.rounds, f"{ratio.rounds} rounds")
    if ratio.busy:
        return f"from {rounds} on a busy machine"
    return (
        f"from {rounds}" if ratio.rounds < ENOUGH_ROUNDS else f"from {rounds} that scatter widely"
    )


def disagreement(ratio: Ratio, one: PointResult, other: PointResult) -> str:
    if one.costs is not one.times or not ratio.disagrees_with(one.times, other.times):
        return ""
    both = f"Their own times, {duration(one.seconds)} over {duration(other.seconds)}, disagree"
    if ratio.side_by_side:
        return f"{both} with that ratio. It is from turns side by side, so go by it."
    return f"{both} with that ratio, since their rounds scatter."


def percent(ratio: Ratio) -> str:
    if ratio.has_interval:
        return f"{ratio.value:.0%} ({ratio.low:.0%} to {ratio.high:.0%})"
    return f"about {ratio.value:.0%} ({basis(ratio)})"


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


def what_matters(shares: dict[str, float], table: SweepTable) -> str:
    large = [f"{name} ({share:.0%})" for name, share in shares.items() if share >= _WORTH_NAMING]
    small = [name for name, share in shares.items() if share < _WORTH_NAMING]
    text = f"the differences in {table.objective.name} come from {listing(large)}"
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
