"""Which setting to use, and what trades error for time."""

import math
from collections.abc import Iterator

from scalesweep.findings.fastest import Fastest, NoneRecommended
from scalesweep.findings.pareto import TradeOff
from scalesweep.model.rounds import BUSY, PAUSES, SLOW_FIRST_CALL
from scalesweep.report.phrases.statement import Statement, named, sentence, word
from scalesweep.strategies.search.screening import is_one_problem
from scalesweep.tables.results import PointResult
from scalesweep.tables.standings import is_ranked
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import duration, factor, listing
from scalesweep.worker.report import Status


@word.register
def _fastest(found: Fastest, table: SweepTable) -> Statement:
    best, plain, setting = found.best, found.plain, table.setting_names
    if found.settings_tried == 1:
        text = f"it takes {duration(best.seconds)}"
    else:
        kind = "correct" if best.is_checked else "(unchecked)"
        kind += " setting found" if table.sweep.search else " setting"
        kind += " so far" if found.pending else ""
        text = f"the fastest {kind} is {named(best, setting)}, at {duration(best.seconds)}"
    if (gain := found.gain) and found.gain_is_clear:
        text += f", {factor(gain.value, gain.low, gain.high)} the speed of {named(plain, setting)}"
    text = " ".join([f"{text}.", *_close_rivals(found, table), *caveats(found, table)])
    data = {
        "problem": values_of(best, table.problem_names),
        "id": best.id,
        "setting": values_of(best, setting),
        "seconds": best.seconds,
        "checked": best.is_checked,
        "settings_tried": found.settings_tried,
        "plain": {"id": plain.id, "setting": values_of(plain, setting), "seconds": plain.seconds},
        "gain": gain.value if gain else 1.0,
        "gain_low": gain.low if gain else 1.0,
        "gain_high": gain.high if gain else 1.0,
        "tied": [values_of(result, setting) for result in found.tied],
        "undecided": [values_of(result, setting) for result in found.undecided],
    }
    return Statement("fastest", sentence(best, table.problem_names, text), data)


def _settings(results: list[PointResult], table: SweepTable) -> str:
    return listing((named(result, table.setting_names) for result in results), 3, "; ")


def _relative(result: PointResult) -> str:
    assert result.standing is not None
    ratio = result.standing.relative
    return factor(ratio.value, ratio.low, ratio.high)


def _close_rivals(found: Fastest, table: SweepTable) -> Iterator[str]:
    if found.tied:
        yield f"Tied within {100 * table.sweep.precision:g}%: {_settings(found.tied, table)}."
    if found.undecided:
        rivals = (
            f"{named(r, table.setting_names)} takes {_relative(r)} as long" for r in found.undecided
        )
        yield f"Not decided by these rounds: {listing(rivals, 3, '; ')}."
    if any(rival.times.cores > found.best.times.cores for rival in found.tied):
        yield "Among ties, it uses the fewest cores."


def caveats(found: Fastest, table: SweepTable) -> Iterator[str]:
    best = found.best
    if found.pending:
        yield f"Pending: {found.pending:,} of its {found.settings_tried:,} settings."
    if not best.is_checked:
        yield "Its answer is unchecked."
    if found.past_limits:
        name, value = next(iter(found.past_limits.items()))
        study = table.sweep.study
        finer = (
            f" Sweep {listing(study.approximations, 2)} to meet it." if study.approximations else ""
        )
        yield f"Its {name} is {value:.2g}, past the limit of {study.limits[name]:g}.{finer}"
    if found.lacks_its_reference:
        yield "The plain setting failed, so `agree` holds the answers to the next one that ran."
    if found.unsound:
        left_out = (f"{named(r, table.setting_names)} ({r.status})" for r in found.unsound)
        yield f"Left out: {listing(left_out, 3, '; ')}."
    if found.too_coarse:
        coarse = _settings(found.too_coarse, table)
        yield f"Faster but too coarse ({_limits(found.limits)}): {coarse}."
    for result in [best, *found.pausing[:2]]:
        if PAUSES in result.flags:
            yield (
                f"{named(result, table.setting_names) or 'It'} pauses now and then: its median is "
                f"{duration(result.seconds)} but its mean is {duration(result.mean_seconds)}, "
                "and the mean is what counts."
            )
    if SLOW_FIRST_CALL in best.flags:
        yield "Its first call was far slower: if `run` changes its input, `reset` may be missing."
    if BUSY in best.flags:
        yield "The machine was busy with other work, so measure again before you quote this."


@word.register
def _none_recommended(found: NoneRecommended, table: SweepTable) -> Statement:
    first, reason = found.problem[0], why_none(found, table)
    data = {"problem": values_of(first, table.problem_names), "reason": sentence(first, [], reason)}
    return Statement("fastest", sentence(first, table.problem_names, reason), data, supported=False)


def why_none(found: NoneRecommended, table: SweepTable) -> str:
    rules = table.sweep.rules()
    if pending := sum(result.status == Status.PENDING for result in found.problem):
        return f"no setting is recommended yet. Pending: {pending:,} of {len(found.problem):,}."
    if not is_one_problem({result.id: result.rounds for result in found.problem}, rules):
        names = ", ".join(table.sweep.study.undeclared)
        return (
            f"the search stopped, because the answers are not seen to agree across {names}. List "
            f"those that are ways to run one problem, as in `settings: [{names}]`."
        )
    if rules.screened and any(is_ranked(result.rounds, rules) for result in found.problem):
        return "the search has not reached its final. The next run goes on with it."
    if any(result.status == Status.OK for result in found.problem):
        finer = listing(name for name in table.sweep.study.approximations if name in table.varying)
        return (
            f"no setting is shown to be accurate enough ({_limits(found.limits)}). Sweep finer "
            f"values of {finer}."
        )
    nearest = min(found.problem, key=lambda r: r.error if r.is_checked else math.inf)
    reason = nearest.message.partition("\n")[0][:200]
    if len(found.problem) == 1:
        return f"the point's status is {nearest.status}, so it is not recommended. {reason}".strip()
    statuses = listing(dict.fromkeys(result.status for result in found.problem))
    text = f"no setting gave a correct answer ({statuses}), so none is recommended."
    return f"{text} {sentence(nearest, table.setting_names, reason)}" if reason else text


def _limits(limits: dict[str, float]) -> str:
    return "limits: " + ", ".join(f"{name} ≤ {most:g}" for name, most in limits.items())


@word.register
def _trade_off(found: TradeOff, table: SweepTable) -> Statement:
    front, steps = found.front, []
    for result in front:
        costs = f"{duration(result.seconds)}, {found.errors[result]:.2g}"
        steps.append(f"{named(result, found.varied)} ({costs})")
    text = (
        f"no correct point beats these on both time and {found.measure}: {listing(steps, 6, '; ')}."
    )
    data = {
        "held": values_of(front[0], found.held),
        "error": found.measure,
        "front": [result.id for result in front],
    }
    return Statement("pareto", sentence(front[0], found.held, text), data)
