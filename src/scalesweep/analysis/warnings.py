"""Signs that a point's time misleads. present/reasons.py words each, with its remedy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.decision import Decision
from scalesweep.analysis.limits import CLOCK_SLACK, CONTRADICTING, is_no_time
from scalesweep.analysis.results import PointResult
from scalesweep.core.report import SLOW_FIRST_CALL
from scalesweep.core.rounds import BY_THE_MEAN, GROWING, PAUSES, TWO_MODES, UNEVEN
from scalesweep.stats.samples import LARGE_PAUSE_SHARE

CLOCKS_DISAGREE = "clocks disagree"

RANKS_UNSEEN = "ranks not seen"

RATIO_DISAGREES = "time and ratio disagree"


@dataclass(frozen=True)
class Sign:
    flag: str
    figure: float = math.nan
    """The point's seconds by the wall clock."""
    rivals_seconds: float | None = None
    """The wall seconds of a rival that lost, though it is far quicker by that clock."""
    stored_text: str = ""
    """Set if a round has stored its own sentence."""


def signs_of(result: PointResult, decision: Decision) -> list[Sign]:
    if not result.is_timed:
        return []
    rounds, signs = result.rounds, dict[str, Sign]()
    for flag, text in (item for each in reversed(rounds) for item in each.warnings.items()):
        if flag != SLOW_FIRST_CALL or not (result.flaw or result.rules.allow_warm):
            signs[flag] = Sign(flag, stored_text=text)
    flags = [flag for flag in (TWO_MODES, PAUSES, UNEVEN) if flag in result.flags][:1]
    flags += [GROWING] * (GROWING in result.flags and not (result.flaw or result.rules.allow_warm))
    if result.allocation.ranks > 1 and any(r.transcripts and not r.machine.ranks for r in rounds):
        flags.append(RANKS_UNSEEN)
    signs |= {flag: Sign(flag) for flag in flags}
    return [*signs.values(), *_of_its_clocks(result, decision)]


def could_mislead(sign: Sign, result: PointResult, decision: Decision) -> bool:
    """Uneven calls matter only where the median says otherwise."""
    standing = decision.standing_of(result)
    is_slower = standing is not None and standing.verdict == "slower"
    if sign.flag not in BY_THE_MEAN:
        return not (decision.exclusions.get(result) or (sign.flag == SLOW_FIRST_CALL and is_slower))
    if is_slower:
        return bool(decision.leader and result.median_seconds < decision.leader.seconds)
    gap = abs(result.times.seconds / result.median_seconds - 1)
    return sign.flag == TWO_MODES or gap > LARGE_PAUSE_SHARE


def _of_its_clocks(result: PointResult, decision: Decision) -> Iterator[Sign]:
    if (wall := result.wall_seconds) is None:
        return
    losers = decision.rivals("slower") if result is decision.leader else []
    quickest = min(filter(None, (each.wall_seconds for each in losers)), default=wall)
    if wall > CONTRADICTING * quickest + CLOCK_SLACK:
        yield Sign(CLOCKS_DISAGREE, wall, quickest)
    elif is_no_time(result):
        yield Sign(CLOCKS_DISAGREE, wall)
