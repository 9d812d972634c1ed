"""Pieces of sentences that many findings share."""

from collections.abc import Mapping, Sequence
from typing import Any

from scalesweep.model.risks import ENOUGH_ROUNDS
from scalesweep.stats.ratios import Ratio
from scalesweep.tables.results import PointResult
from scalesweep.tables.scaling import GOOD_EFFICIENCY, ScalingSeries
from scalesweep.tables.table import values_of
from scalesweep.wording import assignments, byte_count, counted, duration, listing, number


def named(result: PointResult, names: Sequence[str]) -> str:
    return assignments(values_of(result, names))


def tally(counts: Mapping[str, int]) -> str:
    return listing((f"{count:,} {kind}" for kind, count in counts.items()), len(counts))


def times(ratio: Ratio) -> str:
    """For the middle of a sentence."""
    if ratio.has_interval:
        return f"{number(ratio.value)}x ({number(ratio.low)} to {number(ratio.high)})"
    return f"about {roughly(ratio.value)}x ({basis(ratio)})"


def times_alone(ratio: Ratio) -> str:
    """For the end of a sentence, or a cell."""
    return times(ratio) if ratio.has_interval else f"about {roughly(ratio.value)}x, {basis(ratio)}"


def roughly(value: float) -> str:
    return number(float(f"{value:.2g}"))


def basis(ratio: Ratio) -> str:
    """Why it has no interval."""
    rounds = {1: "one round", 2: "two rounds"}.get(ratio.rounds, f"{ratio.rounds} rounds")
    if ratio.busy:
        return f"from {rounds} on a busy machine"
    return (
        f"from {rounds}" if ratio.rounds < ENOUGH_ROUNDS else f"from {rounds} that scatter widely"
    )


def disagreement(ratio: Ratio, one: PointResult, other: PointResult) -> str:
    if not ratio.disagrees_with(one.times, other.times):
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
