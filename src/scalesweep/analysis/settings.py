"""What a swept parameter is, where nobody has said: a setting, the size, or neither."""

import re
from collections.abc import Callable, Sequence

from scalesweep.core.points import Point
from scalesweep.core.report import Status, agree
from scalesweep.core.rounds import Round, judge
from scalesweep.core.sweeps import Description, Sweep

FirstRound = Callable[[Point], Round | None]
_SIZE_WORDS = re.compile(
    r"size|shape|length|points|cells|rows|resolution|bodies|particles|atoms|^n[xyz]?$", re.I
)
_COUNT_WORDS = re.compile(r"count|^(n|num)_", re.I)
_TUNING_WORDS = re.compile(
    r"block|tile|chunk|batch|group|buffer|cache|bucket|leaf|halo|thread|worker|proc|job|pool|unroll",
    re.I,
)


def is_the_size(name: str, study: Description) -> bool:
    """As declared, or else by its name. The size of a block is not that of the problem."""
    if study.size:
        return name == study.size
    return bool(_SIZE_WORDS.search(name)) and not _TUNING_WORDS.search(name)


def may_be_the_size(name: str, sweep: Sweep) -> bool:
    """A count of anything is one only if it is no setting."""
    is_count = bool(_COUNT_WORDS.search(name)) and not _TUNING_WORDS.search(name)
    return is_the_size(name, sweep.study) or (is_count and not sweep.study.size)


def open_axes(sweep: Sweep) -> list[list[str]]:
    """The undeclared parameters that might be settings. Those that are zipped go together."""
    axes = [[name for name in axis if name not in sweep.study.settings] for axis in sweep.axes]
    unknown = {name for name in sweep.study.undeclared if not is_the_size(name, sweep.study)}
    return [axis for axis in axes if axis and unknown.issuperset(axis)]


def inferred_settings(sweep: Sweep, first_round: FirstRound) -> list[str]:
    """The undeclared parameters across whose values all correct answers agree."""
    inferred: list[str] = []
    for axis in open_axes(sweep):
        if _leaves_the_answer(axis, sweep.with_settings([*inferred, *axis]), first_round):
            inferred += axis
    return inferred


def _leaves_the_answer(axis: Sequence[str], merged: Sweep, first_round: FirstRound) -> bool:
    was_seen_to, rules = False, merged.rules()
    for problem in merged.problems():
        earliest, values = None, set()
        for point in problem:
            found = first_round(point)
            found = found and rules.read_alone(found)
            if found and judge(found, merged.tolerance)[0] == Status.OK:
                earliest = earliest or found
                if not have_one_answer(found, earliest):
                    return False
                values.add(repr([point.parameters[name] for name in axis]))
        was_seen_to |= len(values) > 1
    return was_seen_to


def have_one_answer(one: Round, other: Round) -> bool:
    return one.elements == other.elements and agree(one.answer, other.answer)
