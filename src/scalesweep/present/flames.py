"""A profile on the page: a short table, and a flame graph after Brendan Gregg."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from scalesweep.analysis.differences import Call, Difference, Side, Stack, in_brief
from scalesweep.core.wording import duration

MOST_ROWS, MOST_LEVELS = 5, 14
NARROWEST, LEAST_ROW = 0.005, 0.02
"""Shares of the slow side's time."""
_Stacks = list[tuple[Stack, float, float]]
"""Each with its share of the slow side's time, on that side and on the other."""


@dataclass(frozen=True, kw_only=True)
class Box:
    name: str
    tip: str
    level: int
    left: float
    width: float
    growth: float
    """From -1 to 1: the part of its time that only one side has."""


@dataclass(frozen=True, kw_only=True)
class Row:
    name: str
    place: str
    times: list[str]
    is_edited: bool


@dataclass(frozen=True, kw_only=True)
class ProfileView:
    sentence: str
    sides: list[str]
    """The names of the slow and the fast one, or of a point alone."""
    rows: list[Row]
    boxes: list[Box]


def profile_view(sentence: str, sides: list[str], difference: Difference) -> ProfileView:
    slow, fast, is_pair = difference.slow, difference.fast, len(sides) > 1
    stacks = [(stack, share, 0.0) for stack, share in slow.stacks]
    stacks += [(stack, 0.0, share * fast.seconds / slow.seconds) for stack, share in fast.stacks]
    boxes = list(_boxes(stacks, difference, is_pair, level=0, left=0))
    # A long way down to the first fork says nothing, and would push that out of the picture.
    trunk = [box.level for box in boxes if box.width > 0.98]
    skipped = max(
        0, min(max(trunk, default=0), max((b.level for b in boxes), default=0) + 1 - MOST_LEVELS)
    )
    shown = [
        replace(box, level=box.level - skipped)
        for box in boxes
        if 0 <= box.level - skipped < MOST_LEVELS
    ]
    return ProfileView(
        sentence=sentence, sides=sides, rows=list(_rows(difference, is_pair)), boxes=shown
    )


def alone(side: Side) -> Difference:
    return Difference(side, Side([], side.samples, 0.0))


def _label(stack: Stack) -> list[Hashable]:
    return [tuple(call.function for call in in_brief(stack))]


def _rows(difference: Difference, is_pair: bool) -> Iterator[Row]:
    sides = difference.slow, difference.fast
    shares = difference.shares(_label)
    calls = {_label(stack)[0]: in_brief(stack) for side in sides[::-1] for stack, _ in side.stacks}
    for key in sorted(shares, key=lambda key: -abs(difference.gap(*shares[key])))[:MOST_ROWS]:
        seconds = [share * side.seconds for share, side in zip(shares[key], sides, strict=True)]
        if max(seconds) >= LEAST_ROW * difference.slow.seconds:
            change = "−+"[seconds[0] > seconds[1]] + _roughly(abs(seconds[0] - seconds[1]))
            yield Row(
                name=" › ".join(call.frame.name for call in calls[key]) or "waiting, or elsewhere",
                place="".join(call.frame.file for call in calls[key][:1]),
                times=[*map(_roughly, seconds), change] if is_pair else [_roughly(seconds[0])],
                is_edited=any(map(difference.is_edited, calls[key])),
            )


def _boxes(
    stacks: _Stacks, difference: Difference, is_pair: bool, level: int, left: float
) -> Iterator[Box]:
    callees = defaultdict[tuple[str, str], _Stacks](list)
    for entry in (each for each in stacks if level < len(each[0])):
        callees[entry[0][level].function].append(entry)
    for _, own in sorted(callees.items()):
        width, other = sum(entry[1] for entry in own), sum(entry[2] for entry in own)
        if width >= NARROWEST:
            call: Call = max(own, key=lambda entry: entry[1])[0][level]
            times = [_roughly(share * difference.slow.seconds) for share in (width, other)]
            edited = ", which the diff touches" * difference.is_edited(call)
            is_shown = is_pair and abs(width - other) >= LEAST_ROW
            yield Box(
                name=call.frame.name + " (edited)" * bool(edited),
                tip=f"{call.frame}{edited}: {' against '.join(times[: 1 + is_pair])}",
                level=level,
                left=left,
                width=width,
                growth=(width - other) / max(width, other) if is_shown else 0,
            )
            yield from _boxes(own, difference, is_pair, level + 1, left)
        left += width


def _roughly(seconds: float) -> str:
    return duration(float(f"{seconds:.2g}")) if seconds else "nothing"
