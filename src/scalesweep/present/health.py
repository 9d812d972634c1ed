"""What a reader should know before trusting a run's numbers."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.analysis.warnings import RATIO_DISAGREES
from scalesweep.core.report import COMPILED_WHILE_TIMED, Status
from scalesweep.core.rounds import (
    BUSY,
    BY_THE_MEAN,
    FIRST_LOOK,
    NOT_GUARANTEED,
    UNRESERVED,
)
from scalesweep.core.wording import counted, listing
from scalesweep.present.answers import Statement
from scalesweep.present.reasons import QUICK_CAVEAT, RETRY


@dataclass(frozen=True)
class _Concern:
    kind: str
    applies: Callable[[PointResult, SweepTable], bool]
    words: str | Callable[[list[PointResult]], str]


def _why_skipped(results: list[PointResult]) -> str:
    return f"skipped. {listing(dict.fromkeys(result.message for result in results), 2, ' ')}"


def _sharing(results: list[PointResult]) -> str:
    most = max((result.allocation for result in results), key=lambda each: each.devices)
    sharing = f"{most.devices} devices on {counted(most.threads, 'core')}"
    return f"simulated devices. {sharing} show overhead, not scaling."


def _with_more_rounds(concern: str, remedy: str) -> Callable[[list[PointResult]], str]:
    def words(results: list[PointResult]) -> str:
        is_quick = all(FIRST_LOOK in result.flags for result in results)
        return f"{concern} {QUICK_CAVEAT if is_quick else remedy}"

    return words


def _was_apart(result: PointResult, table: SweepTable) -> bool:
    standing = table.standing(result)
    return standing is not None and standing.is_finalist and not standing.relative.side_by_side


def _is_a_close_call(result: PointResult, table: SweepTable) -> bool:
    standing, is_the_leader = table.standing(result), table.decision_on(result).leader is result
    return bool(
        standing and standing.verdict == "undecided" and standing.is_finalist and not is_the_leader
    )


_CONCERNS = (
    _Concern(
        "failed",
        lambda result, _: (
            not result.is_timed
            and result.status not in (Status.SKIPPED, Status.PENDING)
            and (not result.was_given_up)
        ),
        "failed. Open a point to see its message and the end of its output.",
    ),
    _Concern(
        "inaccurate",
        lambda r, table: r.status == Status.INACCURATE and (not table.sweep.allow_inaccurate),
        "wrong answers, never recommended.",
    ),
    _Concern(
        "explored",
        lambda result, table: result.status == Status.INACCURATE and table.sweep.allow_inaccurate,
        "wrong answers, which that sweep sets out to explore.",
    ),
    _Concern("skipped", lambda result, _: result.status == Status.SKIPPED, _why_skipped),
    _Concern(
        "unchecked",
        lambda result, _: result.status == Status.OK and (not result.is_checked),
        "unchecked, for want of an expected value or a command's `require` or `agree`.",
    ),
    _Concern(
        "busy",
        lambda result, _: BUSY in result.flags,
        "the machine stayed busy with other work, or a CPU quota held the job back. These "
        "times are too long, and nothing is claimed from them about scaling. " + RETRY,
    ),
    _Concern(
        "pauses",
        lambda result, _: not BY_THE_MEAN.isdisjoint(result.flags),
        "pauses or uneven calls set the mean time apart from the median. Their time is the "
        "mean, since that is what many calls cost.",
    ),
    _Concern(
        "flawed",
        lambda result, _: result.status == Status.OK and bool(result.flaw),
        "an unreal time or a disputed answer, so never recommended. `excluded` has the remedy.",
    ),
    _Concern(
        "compiled_while_timed",
        lambda result, _: COMPILED_WHILE_TIMED in result.flags,
        "the time includes compilation, which went on in the timed calls.",
    ),
    _Concern(
        "undecided",
        _is_a_close_call,
        _with_more_rounds(
            "neither shown to be slower than the best nor tied with it.",
            "A larger number in measure.rounds narrows the intervals.",
        ),
    ),
    _Concern(
        "apart",
        _was_apart,
        "not measured in turns with the best, so a change in the machine's speed can pass "
        "for a difference. Their intervals are wider for it.",
    ),
    _Concern(
        "ratio_disagrees",
        lambda result, table: RATIO_DISAGREES in table.flags(result),
        "their time and their ratio to the best disagree, since the machine's speed changed "
        "between their rounds. Go by the ratio, which is from turns.",
    ),
    _Concern(
        "noisy",
        lambda result, _: not result.flags.isdisjoint({"noisy", "drift"}),
        "noisy or drifting times. Turns cancel most of that in a ratio, but not in a time.",
    ),
    _Concern(
        "one_round",
        lambda r, table: r.is_timed and len(r.rounds) == 1 and (not table.sweep.explores),
        _with_more_rounds(
            "one round each, so their times and ratios have no interval.",
            "To publish those, set measure.rounds to 5.",
        ),
    ),
    _Concern(
        "unreserved",
        lambda result, _: UNRESERVED in result.flags,
        f"run on a node that was not reserved. {NOT_GUARANTEED}",
    ),
    _Concern(
        "siblings",
        lambda result, _: result.is_timed and result.machine.shares_cores,
        "some of their cores are hyperthreads of one physical core, which lowers their "
        "efficiency. Let --cores, or node_cores, count physical cores.",
    ),
    _Concern(
        "simulated",
        lambda result, _: result.is_timed and result.machine.simulated_devices,
        _sharing,
    ),
)


def _unique(tables: list[SweepTable]) -> list[tuple[PointResult, SweepTable]]:
    """A point in two sweeps counts once, under its worse status."""
    pairs = [(result, table) for table in tables for result in table.results]
    pairs.sort(key=lambda pair: pair[0].status != Status.OK)
    return list({(t.machine, result.id): (result, t) for result, t in pairs}.values())


def status_counts(tables: list[SweepTable]) -> dict[str, int]:
    counts = Counter(result.status for result, _ in _unique(tables))
    return {status: counts[status] for status in Status if counts[status]}


def health(tables: list[SweepTable]) -> Iterator[Statement]:
    points = _unique(tables)
    for concern in _CONCERNS:
        if concerned := [(r, table.sweep) for r, table in points if concern.applies(r, table)]:
            results, sweeps = (
                [r for r, _ in concerned],
                dict.fromkeys(sweep.name for _, sweep in concerned),
            )
            words = concern.words if isinstance(concern.words, str) else concern.words(results)
            text = f"{counted(len(results), 'point')} in {listing(sweeps, 4)}: {words}"
            yield Statement(concern.kind, text, {"ids": [result.id for result in results]})
    rounds = [each for result, _ in points if result.is_timed for each in result.rounds]
    kinds = sorted({each.machine.hardware for each in rounds})
    if len(kinds) > len({table.machine for table in tables}):
        text = f"Mixed hardware: {listing(kinds)}. The column ran_on says which point ran where."
        yield Statement("mixed_hardware", text, {"hardware": kinds})
