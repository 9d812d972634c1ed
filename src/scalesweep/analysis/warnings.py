"""Signs that a point's time misleads, each with a sentence that names the remedy."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.values import typical
from scalesweep.core.report import BACKGROUND, SLOW_FIRST_CALL
from scalesweep.core.rounds import GROWING, PAUSES, TWO_MODES, UNEVEN, Round
from scalesweep.core.wording import duration, number

CLOCKS_DISAGREE = "clocks disagree"
RANKS_UNSEEN = "ranks not seen"
RATIO_DISAGREES = "time and ratio disagree"
CONTRADICTING, CLOCK_SLACK = 1.5, 0.01
"""The factor between two clocks, and the seconds beyond that."""
CACHED_ON_DISK = 0.1
"""Seconds. Reading a program from a cold disk explains a smaller excess of the very first call."""


def with_warnings(problem: list[PointResult]) -> list[PointResult]:
    leader = next((r for r in problem if r.standing and r.standing.leads), None)
    return [_warned(result, leader, problem) if result.is_timed else result for result in problem]


def _warned(
    result: PointResult, leader: PointResult | None, problem: list[PointResult]
) -> PointResult:
    warnings = dict([*_of_its_rounds(result), *_of_its_calls(result), *_of_its_ranks(result)])
    if words := _of_its_clocks(result, problem if result is leader else []):
        warnings[CLOCKS_DISAGREE] = words
    flags, standing = set(warnings), result.standing
    if (
        leader
        and standing
        and result.costs is result.times
        and standing.relative.disagrees_with(result.times, leader.times)
    ):
        flags.add(RATIO_DISAGREES)
    if not flags:
        return result
    message = " ".join(filter(None, [result.message, *warnings.values()]))
    return replace(result, warnings=warnings, flags=result.flags | flags, message=message)


def _of_its_rounds(result: PointResult) -> Iterator[tuple[str, str]]:
    counts = Counter(flag for found in result.rounds for flag in found.warnings)
    for found in reversed(result.rounds):
        for flag, words in found.warnings.items():
            if flag != BACKGROUND or 2 * counts[flag] >= len(result.rounds):
                yield flag, words


def _of_its_ranks(result: PointResult) -> Iterator[tuple[str, str]]:
    is_unseen = any(found.transcripts and not found.machine.ranks for found in result.rounds)
    if result.allocation.ranks > 1 and is_unseen:
        words = (
            "Where its ranks ran, and whether they joined one job, is not known. For that, the "
            "program must directly follow `{launch}`, on nodes that can run scalesweep's Python."
        )
        yield RANKS_UNSEEN, words


def _of_its_calls(result: PointResult) -> Iterator[tuple[str, str]]:
    is_command = bool(result.rounds[0].transcripts)
    call, remedy = ("run", "before") if is_command else ("call", "reset")
    modes = next(filter(None, (found.modes for found in result.times.counted)), None)
    if modes and TWO_MODES in result.flags:
        words = (
            f"Its {call}s have two modes: {duration(modes.fast)}, and {duration(modes.slow)} in "
            f"{modes.slow_share:.0%} of them. The mean counts, since that is what many cost."
        )
        yield TWO_MODES, words
    elif flag := next((flag for flag in (PAUSES, UNEVEN) if flag in result.flags), None):
        what = "It pauses now and then" if flag == PAUSES else f"Its {call}s are uneven"
        words = (
            f"{what}: its median is {duration(result.median_seconds)} but its mean is "
            f"{duration(result.seconds)}, and the mean is what counts."
        )
        yield flag, words
    if GROWING in result.flags:
        words = (
            f"Its time grows from {call} to {call}, so it depends on how many were made. If they "
            f"pile up state, undo that with `{remedy}`."
        )
        yield GROWING, words
    if slow := _with_a_slow_first_call(result):
        factor = typical(r.first_call_seconds for r in slow) / typical(map(_later_call, slow))
        cause = "leaves a file for the next" if is_command else "changes its input"
        words = (
            f"Its first {call} took {number(factor)}× as long as the later ones. If a {call} "
            f"{cause} or fills a cache, `{remedy}` may be missing."
        )
        yield SLOW_FIRST_CALL, words


def _with_a_slow_first_call(result: PointResult) -> list[Round]:
    """A cache in memory shows in every round, and one on disk only in the first."""
    first, slow = result.rounds[0], [r for r in result.rounds if SLOW_FIRST_CALL in r.flags]
    if first.compile_seconds and not first.transcripts:
        return []
    if 2 * len(slow) >= len(result.rounds):
        return slow
    excess = (first.first_call_seconds or 0) - _later_call(first)
    return [first] if SLOW_FIRST_CALL in first.flags and excess > CACHED_ON_DISK else []


def _later_call(found: Round) -> float:
    """By the clock of the first, which for a command is the wall clock."""
    return (found.call_wall_seconds if found.transcripts else None) or found.seconds or 0.0


def _of_its_clocks(result: PointResult, rivals: list[PointResult]) -> str:
    if (wall := _wall_seconds(result)) is None:
        return ""
    remedy = "`time` and `time_unit`" if result.rounds[0].transcripts else "`Trial.seconds`"
    slower = (r for r in rivals if r.standing and r.standing.verdict == "slower")
    quickest = min(filter(None, map(_wall_seconds, slower)), default=wall)
    if wall > CONTRADICTING * quickest + CLOCK_SLACK:
        return (
            f"The two clocks contradict each other: it wins by its own, but by the wall clock it "
            f"takes {duration(wall)}, and a rival only {duration(quickest)}. Check {remedy}."
        )
    if result.seconds > CONTRADICTING * wall + CLOCK_SLACK:
        return (
            f"The two clocks contradict each other: its own says {duration(result.seconds)}, but "
            f"by the wall clock it takes only {duration(wall)}. Check {remedy}."
        )
    return ""


def _wall_seconds(result: PointResult) -> float | None:
    """Only of a point that is timed by a clock of its own."""
    walls = [
        r.call_wall_seconds for r in result.times.counted if r.own_clock and r.call_wall_seconds
    ]
    return statistics.median(walls) if walls else None
