"""A profile on the page: a short table, and a flame graph after Brendan Gregg."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from scalesweep.analysis.differences import Call, Difference, Side, Stack, in_brief
from scalesweep.analysis.profiles import Explanation
from scalesweep.core.wording import duration
from scalesweep.store.profiles import Frame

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
    seconds: list[float]
    is_edited: bool

    @property
    def times(self) -> list[str]:
        """Two are followed by the step from the first to the second."""
        steps = [
            "−+"[b > a] + _roughly(abs(b - a)) if a != b else "" for a, b in pairwise(self.seconds)
        ]
        return [*map(_roughly, self.seconds), *steps]


@dataclass(frozen=True, kw_only=True)
class ProfileView:
    sentence: str
    sides: list[str]
    """What is compared with comes first."""
    drawn: str
    """The slow side, whose times the flame graph has."""
    rows: list[Row]
    boxes: list[Box]


def view_of(explained: Explanation, sentence: str, sides: list[str]) -> ProfileView:
    """`sides` name the slow one and the fast one. A change is shown from the old to the new."""
    difference, hotspot = explained.difference, explained.hotspot
    is_a_gain = bool(explained.change and explained.gap.slow is explained.change.old)
    rows = list(_rows(difference, hotspot.function if hotspot else None))
    boxes = _flames(difference, is_pair=True)
    order = slice(None, None, 1 if is_a_gain else -1)
    return ProfileView(
        sentence=sentence,
        sides=sides[order],
        drawn=sides[0],
        rows=[replace(row, seconds=row.seconds[order]) for row in rows],
        boxes=[replace(box, growth=-box.growth) for box in boxes] if is_a_gain else boxes,
    )


def view_of_one(side: Side, name: str) -> ProfileView:
    alone = Difference(side, Side([], side.samples, 0.0))
    rows = [replace(row, seconds=row.seconds[:1]) for row in _rows(alone, None)]
    return ProfileView(
        sentence="", sides=[name], drawn=name, rows=rows, boxes=_flames(alone, is_pair=False)
    )


def _flames(difference: Difference, is_pair: bool) -> list[Box]:
    slow, fast = difference.slow, difference.fast
    stacks = [(stack, share, 0.0) for stack, share in slow.stacks]
    stacks += [(stack, 0.0, share * fast.seconds / slow.seconds) for stack, share in fast.stacks]
    boxes = list(_boxes(stacks, difference, is_pair, level=0, left=0))
    # A long way down to the first fork says nothing, and would push that out of the picture.
    trunk = [box.level for box in boxes if box.width > 0.98]
    skipped = max(
        0, min(max(trunk, default=0), max((b.level for b in boxes), default=0) + 1 - MOST_LEVELS)
    )
    kept = (box for box in boxes if 0 <= box.level - skipped < MOST_LEVELS)
    return [replace(box, level=box.level - skipped) for box in kept]


def _label(stack: Stack) -> list[Hashable]:
    return [tuple(call.function for call in in_brief(stack))]


def _rows(difference: Difference, named: Frame | None) -> Iterator[Row]:
    """The function that the sentence names, with all that it calls. Then each by its own time."""
    sides = difference.slow, difference.fast
    shares = difference.shares(_label)
    calls = {_label(stack)[0]: in_brief(stack) for side in sides[::-1] for stack, _ in side.stacks}

    def row(own: list[Call], parts: Iterable[float], ending: str = "") -> Row:
        return Row(
            name=(" › ".join(call.frame.name for call in own) or "waiting, or elsewhere") + ending,
            place="".join(call.frame.file for call in own[:1]),
            seconds=[share * side.seconds for share, side in zip(parts, sides, strict=True)],
            is_edited=any(map(difference.is_edited, own)),
        )

    keys = sorted(shares, key=lambda key: -abs(difference.gap(*shares[key])))[:MOST_ROWS]
    rows = [row(calls[key], shares[key]) for key in keys]
    for call in [each for each in difference.calls if each.frame == named][:1]:
        whole = difference.shares(lambda stack: [each.function for each in stack])[call.function]
        if not any(math.isclose(whole[0], shares[key][0], rel_tol=0.05) for key in keys):
            yield row([call], whole, ", with all that it calls")
    yield from (each for each in rows if max(each.seconds) >= LEAST_ROW * difference.slow.seconds)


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
