"""Signs that a point's time misleads. present/reasons.py words each, with its remedy."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.columns import typical
from scalesweep.analysis.decision import Decision
from scalesweep.analysis.results import PointResult
from scalesweep.core.report import BACKGROUND, SLOW_FIRST_CALL
from scalesweep.core.rounds import BY_THE_MEAN, GROWING, PAUSES, TWO_MODES, UNEVEN, Round
from scalesweep.stats.samples import LARGE_PAUSE_SHARE

CLOCKS_DISAGREE = "clocks disagree"

RANKS_UNSEEN = "ranks not seen"

RATIO_DISAGREES = "time and ratio disagree"

CONTRADICTING, CLOCK_SLACK = 1.5, 0.01
"""The factor between two clocks, and the seconds beyond that."""

CACHED_ON_DISK = 0.1
"""Seconds. Reading a program from a cold disk explains a smaller excess of the very first call."""


@dataclass(frozen=True)
class Sign:
    flag: str
    figure: float = math.nan
    """A first call's factor over later ones, or the point's seconds by the wall clock."""
    rivals_seconds: float | None = None
    """The wall seconds of a rival that lost, though it is far quicker by that clock."""
    stored_text: str = ""
    """Set if a round has stored its own sentence."""


def signs_of(result: PointResult, decision: Decision) -> list[Sign]:
    if not result.is_timed:
        return []
    rounds, signs = result.rounds, dict[str, Sign]()
    counts = Counter(flag for each in rounds for flag in each.warnings)
    for flag, text in (item for each in reversed(rounds) for item in each.warnings.items()):
        if flag != BACKGROUND or 2 * counts[flag] >= len(rounds):
            signs[flag] = Sign(flag, stored_text=text)
    flags = [flag for flag in (TWO_MODES, PAUSES, UNEVEN) if flag in result.flags][:1]
    flags += [GROWING] * (GROWING in result.flags)
    if result.allocation.ranks > 1 and any(r.transcripts and not r.machine.ranks for r in rounds):
        flags.append(RANKS_UNSEEN)
    signs |= {flag: Sign(flag) for flag in flags}
    if slow := _with_a_slow_first_call(result):
        factor = typical(r.first_call_seconds for r in slow) / typical(map(_later_call, slow))
        signs[SLOW_FIRST_CALL] = Sign(SLOW_FIRST_CALL, factor)
    return [*signs.values(), *_of_its_clocks(result, decision)]


def could_mislead(sign: Sign, result: PointResult, decision: Decision) -> bool:
    """Some only flatter a point, and uneven calls matter only where the median says otherwise."""
    standing = decision.standing_of(result)
    is_slower = standing is not None and standing.verdict == "slower"
    if sign.flag not in BY_THE_MEAN:
        return sign.flag != SLOW_FIRST_CALL or not is_slower
    if is_slower:
        return bool(decision.leader and result.median_seconds < decision.leader.seconds)
    gap = abs(result.times.seconds / result.median_seconds - 1)
    return sign.flag == TWO_MODES or gap > LARGE_PAUSE_SHARE


def _of_its_clocks(result: PointResult, decision: Decision) -> Iterator[Sign]:
    if (wall := _wall_seconds(result)) is None:
        return
    losers = decision.rivals("slower") if result is decision.leader else []
    quickest = min(filter(None, map(_wall_seconds, losers)), default=wall)
    if wall > CONTRADICTING * quickest + CLOCK_SLACK:
        yield Sign(CLOCKS_DISAGREE, wall, quickest)
    elif result.seconds > CONTRADICTING * wall + CLOCK_SLACK:
        yield Sign(CLOCKS_DISAGREE, wall)


def _with_a_slow_first_call(result: PointResult) -> list[Round]:
    """A cache in memory shows in every round, and one on disk only in the first."""
    first, slow = result.rounds[0], [r for r in result.rounds if SLOW_FIRST_CALL in r.flags]
    if first.compile_seconds and not first.transcripts:
        return []
    if 2 * len(slow) >= len(result.rounds):
        return slow
    excess = (first.first_call_seconds or 0) - _later_call(first)
    return [first] if SLOW_FIRST_CALL in first.flags and excess > CACHED_ON_DISK else []


def _later_call(round_: Round) -> float:
    """A later call by the same clock as the first, which for a command is the wall clock."""
    return (round_.call_wall_seconds if round_.transcripts else None) or round_.seconds or 0.0


def _wall_seconds(result: PointResult) -> float | None:
    """A call by the wall clock, if the point is timed by a clock of its own."""
    walls = [
        r.call_wall_seconds for r in result.times.counted if r.own_clock and r.call_wall_seconds
    ]
    return statistics.median(walls) if walls else None
