"""Flame graphs, after Brendan Gregg."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import duration
from scalesweep.present.marks import mark
from scalesweep.present.style import PALETTE, Drawing, panels, shortened
from scalesweep.present.view import SweepView
from scalesweep.store.profiles import Profile

MOST_LEVELS = 20
NARROWEST = 0.005
_LETTERS_PER_INCH = 12
_Stacks = list[tuple[list[str], float]]


@dataclass(frozen=True)
class _Box:
    frame: str
    level: int
    left: float
    width: float


def flame_figure(
    table: SweepTable, view: SweepView, profiles: Mapping[PointResult, Profile]
) -> Drawing:
    graphs = {}
    for result, profile in profiles.items():
        total = sum(profile.stacks.values())
        stacks = [(stack.split(";"), count / total) for stack, count in profile.stacks.items()]
        graphs[result] = list(_boxes(stacks, level=0, left=0))
    levels = max((box.level for boxes in graphs.values() for box in boxes), default=0) + 1
    figure, all_axes = panels(len(graphs), columns=1, size=(8, 0.5 + 0.22 * levels))
    for axes, (result, boxes) in zip(all_axes, graphs.items(), strict=True):
        for box in boxes:
            _draw(axes, box)
        title = shortened(view._named(result, table.varying), 60)
        axes.set(
            xlim=(0, 1), ylim=(0, levels), title=f"{title}: {duration(result.seconds)}".lstrip(": ")
        )
        axes.set_axis_off()
    caption = (
        "Flame graph. A box is a function, as wide as its share of the time, and it stands on its "
        "caller. Python is blue, and native code orange."
    )
    return figure, caption


def _boxes(stacks: _Stacks, level: int, left: float) -> Iterator[_Box]:
    callees: defaultdict[str, _Stacks] = defaultdict(list)
    for frames, share in stacks:
        if level < min(len(frames), MOST_LEVELS):
            callees[frames[level]].append((frames, share))
    for frame, own in sorted(callees.items()):
        width = sum(share for _, share in own)
        if width >= NARROWEST:
            yield _Box(frame, level, left, width)
            yield from _boxes(own, level + 1, left)
        left += width


def _draw(axes: Any, box: _Box) -> None:
    colour = PALETTE[0 if box.frame.endswith(".py)") else 1]
    axes.barh(box.level + 0.5, box.width, 1, box.left, color=colour, alpha=0.4, ec="white")
    mark(
        axes,
        f"{box.frame}\n{box.width:.0%}",
        (box.left, box.level),
        (box.left + box.width, box.level + 1),
    )
    if (letters := int(box.width * axes.figure.get_figwidth() * _LETTERS_PER_INCH)) >= 6:
        text = shortened(box.frame.partition(" (")[0], letters)
        axes.text(box.left + 0.004, box.level + 0.45, text, size="small", va="center")
