"""The sentence for each exclusion, doubt and warning, and for each reason to name no winner."""

import difflib
from collections.abc import Iterable, Sequence
from typing import assert_never

from scalesweep.analysis.columns import MEASURED, METRIC, OF_A_SERIES, column_of_a_metric
from scalesweep.analysis.decision import Decision, Doubt, NoWinner, shadowed_metrics, widened_limits
from scalesweep.analysis.limits import is_no_time
from scalesweep.analysis.results import NO_FAULT, Exclusion, PointResult, Reason, seconds
from scalesweep.analysis.table import SweepTable
from scalesweep.analysis.warnings import RANKS_UNSEEN, Sign, could_mislead
from scalesweep.core.conditions import names_used
from scalesweep.core.goals import PERCENTILES, SECONDS
from scalesweep.core.points import is_number
from scalesweep.core.report import Flaw, Status
from scalesweep.core.rounds import BY_THE_MEAN, GROWING, PAUSES, TWO_MODES
from scalesweep.core.wording import counted, duration, gist, listing
from scalesweep.present.answers import Line, Tone
from scalesweep.present.words import Words, compared, named
from scalesweep.stats.ratios import Ratio
from scalesweep.stats.samples import LARGE_PAUSE_SHARE

BUSY_CAVEAT = "The machine was busy with other work, so measure again before you quote this."
QUICK_CAVEAT = "This is a first look. Run again without `quick` before you quote it."
SIMULATED_CAVEAT = "Simulated devices share the cores, so more of them show only their overhead."
RETRY = "Once the machine is quiet, `--config retry=true` measures again."


def why_excluded(
    result: PointResult,
    table: SweepTable,
    with_its_message: bool = False,
    with_remedy: bool = False,
) -> str:
    """A clause that says why a point cannot win, or nothing if it can."""
    if (why := table.exclusion(result)) is None:
        return ""
    message = with_its_message and gist(result.message, with_remedies=False)
    ending = f": {message}" if message else ""
    match why.reason:
        case Reason.NOT_MEASURED:
            return str(result.status)
        case Reason.GIVEN_UP:
            return "stopped early, as far behind"
        case Reason.FAILED:
            return f"{result.status}{ending}"
        case Reason.WRONG_ANSWER:
            return f"wrong answer{ending}"
        case Reason.ANOTHER_ANSWER:
            return "its answer differs from the base's"
        case Reason.FLAWED:
            return flaw_in_words(result, with_remedy, table.has_one_winner)
        case Reason.OTHER_UNITS | Reason.NO_TRUE_CLOCK:
            return obstacle_in_words(why, table.decision_on(result).results, with_remedy)
        case Reason.NO_TIME:
            return "this benchmark has no time, and `value` is not the objective"
        case Reason.NO_VALUE:
            return _lacking(why.column, result, table)
        case Reason.BEYOND_A_LIMIT:
            return beyond_its_limit(result)
        case Reason.UNFIT_ELSEWHERE:
            assert why.elsewhere is not None
            differing = [name for name in table.varying if why.elsewhere[name] != result[name]]
            return f"{why_excluded(why.elsewhere, table)}, with {named(why.elsewhere, differing)}"
        case Reason.NOT_ON_EVERY_INPUT:
            return "not run on every input"
    assert_never(why.reason)


def flaw_in_words(result: PointResult, with_remedy: bool = True, in_a_race: bool = False) -> str:
    assert result.flaw is not None
    (flaw, name), is_command = result.flaw, bool(result.rounds[0].transcripts)
    call, undo = ("run", "`before`") if is_command else ("call", "a study's `reset`")
    unless_meant = f"with {undo}, or set `allow_warm: true` if that is meant"
    if in_a_race:
        undo, option = (
            ("with --before", "--allow-warm")
            if is_command
            else ("in the function", "allow_warm=True")
        )
        unless_meant = f"{undo}, or give {option} if that is meant"
    fault, remedy = {
        Flaw.REMEMBERED: (
            "its later calls return a remembered result",
            f"Empty the cache {unless_meant}",
        ),
        Flaw.USED_UP: (
            "its first call uses up an input, and the later ones have less to do",
            f"Restore it {unless_meant}",
        ),
        Flaw.KEPT_WORK: (
            "its later calls live on remembered work, which a rival does in every call",
            f"Let it start afresh {unless_meant}",
        ),
        Flaw.LEFT_FILE: (
            f"an earlier {call} has left or changed `{name}`, which may spare it work",
            f"Remove or restore that {unless_meant}",
        ),
        Flaw.GROWING: (
            f"its time grows from {call} to {call}",
            f"Clear what they pile up {unless_meant}",
        ),
        Flaw.BACKGROUND: (
            "it leaves work in the background, which is not timed",
            "End the line with `wait`, or start a server in `before`"
            if is_command
            else "Let the function wait for its threads, processes or GPU",
        ),
        Flaw.FOLDED: (
            "the compiler has folded its work to a constant",
            "Pass the data as arguments of the jitted function",
        ),
        Flaw.NO_GPU: (
            "no context of PyCUDA is current after `run`, so no GPU was waited for",
            "Leave the context current, and let `run` use it",
        )
        if name
        else (
            "it has `platform: gpu`, but has not used CUDA",
            "If it reaches a GPU in another way, name that with `Trial(device=)`",
        ),
        Flaw.DISPUTED: (
            "the plain setting failed and the others disagree, so no answer is known to be right",
            "Mend the plain setting, or put one that you trust first",
        ),
    }[flaw]
    return f"{fault}. {remedy}" if with_remedy else fault


def obstacle_in_words(
    why: Exclusion, results: Sequence[PointResult], with_remedy: bool = True
) -> str:
    """Why the numbers of these points cannot be set against each other."""
    timed = [result for result in results if result.is_timed]
    if why.reason is Reason.OTHER_UNITS:
        units = sorted(set().union(*(result.printed_units(why.column) for result in timed)))
        fault = f"{why.column} is printed in different units ({listing(filter(None, units), 4)})"
        remedy = "Let its pattern take the unit too"
    else:
        odd = next(filter(is_no_time, timed))
        fault = (
            f"a clock of their own shows {duration(odd.times.seconds)} for a run of "
            f"{duration(odd.wall_seconds or 0)}, and reverses the order of the wall clock"
        )
        remedy = (
            "Check `time` and `time_unit`" if odd.rounds[0].transcripts else "Check `Trial.seconds`"
        )
    return f"{fault}. {remedy}" if with_remedy else fault


def excluded_line(name: str, result: PointResult, words: Words) -> Line:
    """A point that cannot win, as a line of the small table."""
    tone: Tone = (
        "poor" if result.status == Status.OK else "" if result.status in NO_FAULT else "bad"
    )
    note = why_excluded(result, words.table, with_its_message=True, with_remedy=True)
    return Line(name=name, value=words.precise(result), note=note, tone=tone, result=result)


def beyond_its_limit(result: PointResult) -> str:
    miss = result.misses[0]
    for name in (name for name, value in miss.values.items() if value != value):
        return f"it has no {name} for the limit {miss.limit}"
    if (
        list(miss.values) == [SECONDS]
        and not miss.is_the_studys
        and SECONDS not in names_used(miss.limit)
    ):
        return (
            f"its usual time is already {duration(result.seconds)}, beyond the limit {miss.limit}"
        )
    values = (
        f"{column.noun} is {column.shown(value) if is_number(value) else repr(value)}"
        for column, value in zip(map(result.column, miss.values), miss.values.values(), strict=True)
    )
    return f"{listing(values)}{' in some runs' * miss.is_occasional}, beyond the limit {miss.limit}"


def _lacking(column: str, result: PointResult, table: SweepTable) -> str:
    if column in PERCENTILES:
        calls = sum(each.single_call_count for each in result.rounds)
        return (
            f"{column} takes {PERCENTILES[column][1]} single calls, and there were {calls}: raise "
            "measure.timeout, and leave out measure.once"
        )
    if column in OF_A_SERIES and column in table.sweep.goal.limited:
        return f"it has no {column}, for which the cores must vary and the machine be quiet"
    own = (column_of_a_metric(name, table.parameters) for name in result.metrics)
    if column in (known := [*own, *table.parameters, *MEASURED]):
        return f"{column} is no finite number"
    alike = difflib.get_close_matches(METRIC * (column in result.metrics) + column, known, 1)
    return f"it has no column '{column}', only {listing(map(repr, alike or known), 12)}"


def reasons_in_brief(decisions: Iterable[Decision]) -> str:
    """A few words on why these have no winner."""
    brief = {Reason.NO_VALUE: "no value to rank by", Reason.BEYOND_A_LIMIT: "beyond the limits"}
    brief |= {Reason.OTHER_UNITS: "the units differ", Reason.NO_TRUE_CLOCK: "a clock is no time"}
    reasons = dict[str, None]()
    for decision in decisions:
        own = (
            brief.get(why.reason, result.status if result.status != Status.OK else "")
            or (str(result.flaw[0]) if result.flaw else "")
            for result, why in decision.exclusions.items()
        )
        reasons |= dict.fromkeys(
            ["the machine stayed busy"] if decision.no_winner is NoWinner.BUSY else own
        )
    return listing(filter(None, reasons))


def why_no_winner(decision: Decision, words: Words) -> str:
    """Whole sentences, of which the first begins in lower case."""
    table, nearest = words.table, decision.nearest
    message = gist(nearest.message) * words.quotes_messages
    match decision.no_winner:
        case NoWinner.PENDING:
            return f"no setting is recommended yet. {_pending(decision)}"
        case NoWinner.BUSY:
            rivals = listing(map(words.setting, decision.held_back), 3, "; ")
            text = (
                "no winner is named, because other work on the machine may have held "
                f"back {rivals}."
            )
            if decision.leader and (standing := decision.standings.get(decision.held_back[0])):
                behind = compared(standing.relative, table.objective)
                text += (
                    f" So far {words.setting(decision.leader)} leads, and the next of "
                    f"those {behind}."
                )
            return f"{text} {RETRY}"
        case NoWinner.FINAL_NOT_REACHED:
            return "the search has not reached its final. The next run goes on with it."
        case NoWinner.NONE_CORRECT if not decision.is_a_choice:
            own = {Status.INACCURATE: "the answer is wrong", Status.SKIPPED: "the point is skipped"}
            fault = own.get(nearest.status, f"the point failed ({nearest.status})")
            return f"{fault}. {message}".strip()
        case NoWinner.NONE_CORRECT:
            text = (
                f"no setting gave a correct answer ({reasons_in_brief([decision])}), so none is "
                "recommended."
            )
            return f"{text} With {words.setting(nearest)}: {message}" if message else text
    reason = why_excluded(nearest, table, with_remedy=True)
    where, why = named(nearest, table.sweep.goal.across), decision.exclusions[nearest].reason
    if (
        why in (Reason.OTHER_UNITS, Reason.NO_TRUE_CLOCK)
        or (nearest.flaw or [""])[0] == Flaw.DISPUTED
    ):
        return f"no winner is named: {reason}."
    if why is Reason.FLAWED and decision.is_a_choice:
        return (
            f"no setting is correct and has a real time. With {words.setting(nearest)}, {reason}."
        )
    if not decision.is_a_choice:
        return (
            f"it is not recommended: {reason}{where and f', with {where}'}.{_finer(nearest, table)}"
        )
    inputs = f" on all {inputs_in_words(decision)}" if where else ""
    return (
        f"no setting is correct and within the limits{inputs}. The nearest is "
        f"{words.setting(nearest)} ({reason}{where and f', with {where}'}).{_finer(nearest, table)}"
    )


def inputs_in_words(decision: Decision) -> str:
    return f"{counted(len(decision.inputs), 'value')} of {listing(decision.rules.goal.across)}"


def _finer(result: PointResult, table: SweepTable) -> str:
    """The remedy for a point beyond a limit, if its study has approximations."""
    names = [n for n in table.sweep.study.approximations if result.values.get(n) is not None]
    swept = [name for name in names if name in table.varying]
    return f" Sweep finer values of {listing(swept or names, 2)}." * bool(result.misses and names)


def _pending(decision: Decision) -> str:
    count = sum(result.status == Status.PENDING for result in decision.results)
    return f"Pending: {count:,} of {counted(len(decision.results), 'point')}."


def doubt_in_words(doubt: Doubt, decision: Decision, words: Words) -> str:
    winner = decision.winner
    assert winner is not None
    match doubt:
        case Doubt.PENDING:
            return _pending(decision)
        case Doubt.UNCHECKED:
            return "The answers are unchecked."
        case Doubt.STAND_IN:
            return "The plain setting failed, so `agree` holds the answers only to each other."
        case Doubt.WIDENED_LIMIT:
            result, name = next(
                (r, n) for r in decision.settings[winner] for n in widened_limits(r)
            )
            column = result.column(column_of_a_metric(name, result.values))
            return (
                f"Its {name} is {column.shown(column.of(result))}, beyond the study's own limit of "
                f"{column.shown(result.rules.widened[name])}, which the sweep has widened."
            )
        case Doubt.SHADOWED_METRIC:
            name = shadowed_metrics(winner)[0]
            return f"The sweep goes by scalesweep's `{name}`. For your own, write `{METRIC}{name}`."
        case Doubt.TIMES_DISAGREE:
            assert decision.yardstick is not None
            return disagreement(decision.standings[decision.yardstick].relative)
        case Doubt.BUSY:
            return BUSY_CAVEAT
    assert_never(doubt)


def disagreement(ratio: Ratio) -> str:
    if ratio.is_the_quotient:
        return ""
    return (
        "The two were last measured at different speeds of the machine, so their values disagree "
        "with that ratio. Go by the ratio."
    )


def sign_in_words(sign: Sign, result: PointResult) -> str:
    """A warning, with its remedy."""
    is_command = bool(result.rounds[0].transcripts)
    call = "run" if is_command else "call"
    modes = next(filter(None, (each.modes for each in result.times.counted)), None)
    if sign.stored_text:
        return sign.stored_text
    if sign.flag == TWO_MODES and modes:
        return (
            f"Its {call}s have two modes: {duration(modes.fast)}, and {duration(modes.slow)} in "
            f"{modes.slow_share:.0%} of them. The mean counts, since that is what many cost."
        )
    if sign.flag in BY_THE_MEAN:
        what = "It pauses now and then" if sign.flag == PAUSES else f"Its {call}s are uneven"
        if abs(result.times.seconds / result.median_seconds - 1) < LARGE_PAUSE_SHARE:
            return f"{what}, so the mean is what counts."
        return (
            f"{what}: its median is {duration(result.median_seconds)} but its mean is "
            f"{duration(result.times.seconds)}, and the mean is what counts."
        )
    if sign.flag == GROWING:
        return f"Its time rose from {call} to {call}, so it depends on how many were made."
    if sign.flag == RANKS_UNSEEN:
        return (
            "Where its ranks ran, and whether they joined one job, is not known. For that, the "
            "program must directly follow `{launch}`, on nodes that can run scalesweep's Python."
        )
    wall, remedy = (
        duration(sign.figure),
        "`time` and `time_unit`" if is_command else "`Trial.seconds`",
    )
    gap = f"its own says {duration(result.seconds)}, but by the wall clock it takes only {wall}"
    if sign.rivals_seconds is not None:
        gap = (
            f"it wins by its own, but by the wall clock it takes {wall}, and a rival only "
            f"{duration(sign.rivals_seconds)}"
        )
    return f"The two clocks contradict each other: {gap}. Check {remedy}."


def message_of(result: PointResult, table: SweepTable) -> str:
    """A point's own message, and then its warnings."""
    warnings = (sign_in_words(sign, result) for sign in table.signs[result])
    return " ".join(filter(None, [result.message, *warnings]))


def warnings_of(decisions: Sequence[Decision], words: Words) -> dict[str, str]:
    """By flag, one sentence on the correct points whose times could mislead about a decision."""
    table, by_flag = words.table, dict[str, list[tuple[PointResult, Sign]]]()
    for decision in decisions:
        for result in sorted((r for r in decision.results if r.status == Status.OK), key=seconds):
            is_quoted = bool(table.standing(result) or result.rounds[1:] or not table.results[2:])
            for sign in table.signs[result]:
                if could_mislead(sign, result, decision) and (
                    is_quoted or sign.flag not in BY_THE_MEAN
                ):
                    by_flag.setdefault(sign.flag, []).append((result, sign))
    warnings, left_out = {}, dict[object, list[PointResult]]()
    for decision in (each for each in decisions if each.winner or decisions[1:]):
        for result in (r for r, why in decision.exclusions.items() if why.reason is Reason.FLAWED):
            left_out.setdefault(result.flaw and result.flaw[0], []).append(result)
    for flaw, (first, *rest) in left_out.items():
        others = f" The same holds for {counted(len(rest), 'other point')}." * bool(rest)
        reason = why_excluded(first, table, with_remedy=True)
        warnings[str(flaw)] = f"Left out {words.point(first)}: {reason}.{others}"
    for flag, ((result, sign), *more) in by_flag.items():
        who, others = (
            words.point(result),
            f" The same holds for {counted(len(more), 'other point')}.",
        )
        warnings[flag] = (
            f"Warning{who and ' on '}{who}: {sign_in_words(sign, result)}{others * bool(more)}"
        )
    return warnings
