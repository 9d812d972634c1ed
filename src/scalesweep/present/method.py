"""What a page says of the method. Each sentence stands only if some round was measured so."""

from collections.abc import Iterable, Iterator

from scalesweep.analysis.change import Change
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.sweeps import MOST_ROUNDS


def method_of_a_run(tables: list[SweepTable], has_ceilings: bool) -> list[str]:
    """Its paragraphs."""
    results = list({(t.machine, r.id): r for t in tables for r in t.timed}.values())
    if not results:
        return ["No point has a time."]
    has_verdicts = any(table.standing(result) for table in tables for result in table.timed)
    verdicts = (
        "A setting is slower if its interval leaves out 1 and the ratio is beyond the sweep's "
        "precision, tied if the whole interval is within that, and else undecided. Among ties, "
        "the best is the one with the fewest cores."
    )
    ceilings = (
        "A share of the ceiling is the study's count of the least bytes or operations, per second, "
        "over the best that calibration reached."
    )
    comparing = [*_of_intervals(results)]
    comparing += [verdicts] * (has_verdicts and _has_several_rounds(results))
    return [" ".join(_of_rounds(results)), " ".join(comparing), *[ceilings] * has_ceilings]


def method_of_a_comparison(
    changes: Iterable[Change], margin: float, is_side_by_side: bool
) -> list[str]:
    sides = [s for c in changes if not c.is_unreached for s in (c.old, c.new) if s and s.is_timed]
    if not sides:
        return ["No point has a time."]
    sentences = list(_of_intervals(sides))
    if not is_side_by_side:
        sentences = ["The two sides were measured in separate runs, so they took no turns."]
        sentences += [
            "The ratio is of the medians of the rounds. Its interval is Welch's, widened by "
            "Bonferroni's rule so that all intervals hold together with 95% confidence."
        ] * _has_several_rounds(sides)
        sentences += [
            "A point with one round has no interval, and only a factor of more than 3 counts."
        ] * any(not side.rounds[1:] for side in sides)
    sentences += [
        f"A point is faster or slower if its interval leaves out 1 and the ratio is beyond "
        f"{margin:.0%}, and the same if the whole interval is within that margin."
    ] * _has_several_rounds(sides)
    return [*[" ".join(_of_rounds(sides))] * is_side_by_side, " ".join(sentences)]


def _has_several_rounds(results: list[PointResult]) -> bool:
    return any(result.rounds[1:] for result in results)


def _some(results: list[PointResult], among: list[PointResult]) -> str:
    return (
        "Each point"
        if len(results) == len(among)
        else f"Of the {len(among):,} timed points, {len(results):,}"
    )


def _of_rounds(results: list[PointResult]) -> Iterator[str]:
    rounds = [each for result in results for each in result.rounds]
    yield "Each round of a point was a fresh process, pinned to its cores."
    if in_turns := [result for result in results if any(each.rivals for each in result.rounds)]:
        who = _some(in_turns, results)
        yield f"{who} took turns with rivals, in shuffled order, while the others were stopped."
        if any(each.rivals and not each.transcripts for each in rounds):
            yield "A function's turn lasted about 12 ms, or one call if that is longer."
        if any(each.rivals and each.transcripts for each in rounds):
            yield "A command's turn was one run."
        yield "A turn that other work disturbed was repeated."
    else:
        yield "Each ran alone."
    if once := [result for result in results if result.rounds[0].identity.once]:
        yield f"{_some(once, results)} had a single timed call a round, with no warm-up."
    if len(once) < len(results):
        yield (
            f"{'Otherwise a' if once else 'A'} round's time is the median of its calls after a "
            "warm-up, or their mean if they are uneven."
        )
    if own := [result for result in results if result.rounds[0].own_clock]:
        yield f"{_some(own, results)} went by the program's own clock, and not by the wall clock."
    checked = [result for result in results if result.is_checked]
    yield (
        f"{_some(checked, results)} had the answer checked, outside the time."
        if checked
        else "No answer was checked."
    )


def _of_intervals(results: list[PointResult]) -> Iterator[str]:
    if any(each.rivals for result in results for each in result.rounds):
        yield (
            "A ratio comes from turns that were taken side by side, and those points' times are "
            "given at one speed of the machine, so that the quotient of two times is their ratio."
        )
    if _has_several_rounds(results):
        yield "A 95% interval comes from how the rounds vary."
    if any(result.rules.rounds == "auto" and result.rounds[1:] for result in results):
        yield (
            f"Points got more rounds while their verdict was open, up to {MOST_ROUNDS}, and the "
            "intervals are widened so that they hold at every look."
        )
    if single := [result for result in results if not result.rounds[1:]]:
        yield (
            f"{_some(single, results)} had only one round, which gives no interval. A difference "
            "then counts from a factor of 2 in steady turns, or else of 3."
        )
