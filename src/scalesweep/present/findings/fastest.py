"""The fastest correct setting for each problem."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.decision import Verdict, plainest, ranked_among, yardstick
from scalesweep.analysis.results import NO_FAULT, PointResult
from scalesweep.analysis.table import SweepTable, seconds, values_of
from scalesweep.core.goals import TIME
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import gist, listing
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.findings.limits import (
    briefly,
    limits_among,
    nearest,
    unmet_limit,
    why_none_qualifies,
)
from scalesweep.present.findings.warnings import warnings_of
from scalesweep.present.words import (
    BUSY_CAVEAT,
    best_setting,
    compared,
    disagreement,
    named,
    sentence,
    times,
    times_alone,
)
from scalesweep.stats.quantities import is_left_unranked
from scalesweep.stats.ratios import Ratio


@dataclass(frozen=True, kw_only=True)
class Winner:
    best: PointResult
    plain: PointResult
    gain: Ratio | None
    """The plain setting's time over the best's, if they are two."""
    gain_is_clear: bool
    yardstick: PointResult | None
    """The verdict gives the gain over it: the plain setting, or else the runner-up."""
    tied: list[PointResult]
    undecided: list[PointResult]
    beyond_limits: list[PointResult]
    """Correct, and better but for those."""
    unsound: list[PointResult]
    """Wrong, or failed. A search counts its own."""
    without_a_value: list[PointResult]
    """Correct, but lacking the objective."""
    nearest: PointResult
    """To the limits, for a winner that is beyond the study's."""
    settings_tried: int
    pending: int
    lacks_its_reference: bool


def plain_result(table: SweepTable, results: list[PointResult]) -> PointResult:
    plain = plainest([result.point for result in results], table.roles, table.sweep.study.plain)
    return next(result for result in results if result.point is plain)


@dataclass(frozen=True, eq=False, kw_only=True)
class Fastest(Finding, kind="fastest"):
    is_an_answer = True

    problem: list[PointResult]
    winner: Winner | None = None

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        for problem in table.problems:
            if any(is_left_unranked(result.rounds, table.sweep.goal) for result in problem):
                continue
            correct = [result for result in problem if result.status == Status.OK]
            # A problem with one setting is not ranked.
            alone = [r for r in correct if not problem[1:] and ranked_among([r.times], r.rules)]
            if best := _with_verdict(problem, "best") or alone:
                plain = correct[0] if correct[0].was_screened else plain_result(table, correct)
                winner = _winner(table, problem, best[0], plain)
                text, data = _words(winner, table)
                text = " ".join([text, *warnings_of([problem], table)])
                yield cls(text, data, weight=0, problem=problem, winner=winner)
            else:
                first, reason, held = problem[0], why_no_winner(problem, table), table.problem_names
                data = {"problem": values_of(first, held), "reason": sentence(first, [], reason)}
                text = sentence(first, held, reason)
                yield cls(text, data, weight=0, supported=False, problem=problem)


def winners(analysis: Analysis) -> list[Winner]:
    """The longest-running problem first."""
    found = [each.winner for each in analysis.of(Fastest) if each.winner]
    return sorted(found, key=lambda winner: -winner.best.seconds)


def _with_verdict(problem: list[PointResult], verdict: Verdict) -> list[PointResult]:
    found = [result for result in problem if result.standing and result.standing.verdict == verdict]
    return sorted(found, key=lambda result: result.costs.cost)


def _winner(
    table: SweepTable, problem: list[PointResult], best: PointResult, plain: PointResult
) -> Winner:
    reading = table.sweep.study.reading
    left_out = [r for r in problem if r.status == Status.OK and not r.standing and r is not best]
    better = [r for r in left_out if r.has_a_cost and table.cost(r) < table.cost(best)]
    has_a_gain = plain is not best and plain.has_a_cost
    standings = {result.id: result.standing for result in problem if result.standing}
    rival = yardstick(standings, plain.id, table.sweep.precision)
    return Winner(
        yardstick=next((result for result in problem if result.id == rival), None),
        best=best,
        plain=plain,
        gain=table.ratio(plain, best) if has_a_gain else None,
        gain_is_clear=has_a_gain and table.is_faster(best, plain),
        tied=_with_verdict(problem, "tied"),
        undecided=[
            r for r in _with_verdict(problem, "undecided") if r.standing and r.standing.is_finalist
        ],
        beyond_limits=sorted((result for result in better if result.misses), key=table.cost),
        unsound=[] if best.was_screened else [r for r in problem if r.status not in NO_FAULT],
        without_a_value=[result for result in left_out if not result.has_a_cost],
        nearest=nearest([best, *(r for r in problem if r.standing and r.misses)]),
        settings_tried=len(problem),
        pending=sum(result.status == Status.PENDING for result in problem),
        lacks_its_reference=bool(reading and reading.agree)
        and problem[0].status not in (Status.OK, Status.PENDING),
    )


def _words(found: Winner, table: SweepTable) -> tuple[str, dict[str, Any]]:
    best, plain, setting, objective = found.best, found.plain, table.setting_names, table.objective
    if found.settings_tried == 1:
        text = has_the_value(best, table)
    else:
        kind = "correct" if best.is_checked else "(unchecked)"
        found_by_search = " finalist" if table.sweep.goal.across else " setting found"
        kind += found_by_search if best.was_screened else " setting"
        kind += " so far" if found.pending else ""
        text = f"{best_setting(objective, kind)} is {named(best, setting)}"
        text += f", at {objective.shown_for(best)}"
    gain, rival = found.gain, found.yardstick
    text += gain_in_words(found, table)
    text = " ".join([text, *_close_rivals(found, table), *_caveats(found, table)])
    data = {
        "problem": values_of(best, table.problem_names),
        "id": best.id,
        "setting": values_of(best, setting),
        "seconds": best.seconds,
        "objective": objective.column,
        "value": objective.of(best),
        "within_limits": not best.misses,
        "checked": best.is_checked,
        "settings_tried": found.settings_tried,
        "plain": {"id": plain.id, "setting": values_of(plain, setting), "seconds": plain.seconds},
        "gain": gain.value if gain else 1.0,
        "gain_low": gain.low if gain else 1.0,
        "gain_high": gain.high if gain else 1.0,
        "over": rival and _over(rival, table),
        "tied": [values_of(result, setting) for result in found.tied],
        "undecided": [values_of(result, setting) for result in found.undecided],
    }
    return sentence(best, table.problem_names, text), data


def has_the_value(result: PointResult, table: SweepTable, subject: str = "it") -> str:
    objective = table.objective
    verb = "takes" if objective.is_time else f"has a {objective.name} of"
    return f"{subject} {verb} {objective.shown_for(result)}"


def gain_in_words(found: Winner, table: SweepTable) -> str:
    """It ends the sentence that gives the best's time."""
    if (rival := found.yardstick) is None:
        return "."
    ratio, name = _ratio(rival), named(rival, table.setting_names)
    name = name if rival is found.plain else f"the runner-up {name}"
    if not table.objective.is_time:
        if not ratio.is_a_factor:
            return f", against {table.objective.shown_for(rival)} for {name}."
        return (
            f", {times(ratio if table.objective.is_maximized else ratio.turned())} that of {name}."
        )
    if ratio.has_interval:
        text = f", {times(ratio)} the speed of {name}."
    else:
        text = f". Its gain over {name} is {times_alone(ratio)}."
    return f"{text} {disagreement(ratio, rival, found.best)}".rstrip()


def _over(rival: PointResult, table: SweepTable) -> dict[str, Any]:
    ratio = _ratio(rival)
    return {
        "id": rival.id,
        "setting": values_of(rival, table.setting_names),
        "seconds": rival.seconds,
        "gain": ratio.value,
        "gain_low": ratio.low,
        "gain_high": ratio.high,
        "rounds": ratio.rounds,
    }


def _settings(results: list[PointResult], table: SweepTable) -> str:
    return listing((named(result, table.setting_names) for result in results), 3, "; ")


def _ratio(result: PointResult) -> Ratio:
    assert result.standing is not None
    return result.standing.relative


def _behind(result: PointResult, table: SweepTable) -> str:
    return f"{named(result, table.setting_names)} {compared(_ratio(result), table.objective)}"


def _close_rivals(found: Winner, table: SweepTable) -> Iterator[str]:
    if found.tied:
        yield f"Tied within {100 * table.sweep.precision:g}%: {_settings(found.tied, table)}."
    if found.undecided:
        rivals = (
            named(r, table.setting_names) if r is found.yardstick else _behind(r, table)
            for r in found.undecided
        )
        yield f"Not decided by these rounds: {listing(rivals, 3, '; ')}."
    if any(rival.times.cores > found.best.times.cores for rival in found.tied):
        yield "Among ties, it uses the fewest cores."


def _caveats(found: Winner, table: SweepTable) -> Iterator[str]:
    best = found.best
    if found.pending:
        yield f"Pending: {found.pending:,} of its {found.settings_tried:,} settings."
    if not best.is_checked:
        yield "Its answer is unchecked."
    yield from unmet_limit(best, table)
    if best.misses and found.nearest is not best:
        yield f"The nearest to it is {briefly(found.nearest, table)}."
    is_unsure = found.yardstick and not (
        found.yardstick.rounds[1:] or _ratio(found.yardstick).is_exact
    )
    if (
        is_unsure
        and table.sweep.rounds == "auto"
        and table.sweep.goal.objectives == [TIME]
        and not table.sweep.goal.across
    ):
        yield "For an interval, set measure.rounds to 3 or more."
    if found.lacks_its_reference:
        yield "The plain setting failed, so `agree` holds the answers to the next one that ran."
    if found.unsound:
        left_out = (f"{named(r, table.setting_names)} ({r.status})" for r in found.unsound)
        yield f"Left out: {listing(left_out, 3, '; ')}."
    if lacking := found.without_a_value:
        yield f"Not ranked: {listing((briefly(result, table) for result in lacking), 3, '; ')}."
    if beyond := found.beyond_limits:
        better = "Faster" if table.objective.is_time else "Better"
        listed = listing((briefly(result, table) for result in beyond), 3, "; ")
        yield f"{better} but beyond the limits ({limits_among(beyond)}): {listed}."
    if BUSY in best.flags:
        yield BUSY_CAVEAT


def why_no_winner(problem: list[PointResult], table: SweepTable) -> str:
    if pending := sum(result.status == Status.PENDING for result in problem):
        return f"no setting is recommended yet. Pending: {pending:,} of {len(problem):,}."
    if leader := withheld(problem):
        return _why_withheld(leader, problem, table)
    if reason := table.sweep.strategy.why_no_winner(problem, table):
        return reason
    if correct := [result for result in problem if result.status == Status.OK]:
        return why_none_qualifies(correct, table)
    nearest = min(problem, key=lambda r: r.error if r.is_checked else math.inf)
    reason = gist(nearest.message)
    if len(problem) == 1:
        words = {Status.INACCURATE: "the answer is wrong", Status.SKIPPED: "the point is skipped"}
        fault = words.get(nearest.status, f"the point failed ({nearest.status})")
        return f"{fault}. {reason}".strip()
    statuses = listing(dict.fromkeys(result.status for result in problem))
    text = f"no setting gave a correct answer ({statuses}), so none is recommended."
    return f"{text} {sentence(nearest, table.setting_names, reason)}" if reason else text


def withheld(problem: list[PointResult]) -> PointResult | None:
    """The leader of a problem that has no winner, since a rival stayed busy."""
    leaders = (r for r in problem if r.standing and r.standing.leads)
    return next((r for r in leaders if r.standing and r.standing.verdict != "best"), None)


def _why_withheld(leader: PointResult, problem: list[PointResult], table: SweepTable) -> str:
    rivals = [r for r in problem if r.standing and r.standing.is_finalist and r is not leader]
    busy = sorted((result for result in rivals if BUSY in result.flags), key=seconds)
    return (
        f"no winner is named, because the machine stayed busy with other work during "
        f"{_settings(busy, table)}. So far {named(leader, table.setting_names)} leads, at "
        f"{table.objective.shown_for(leader)}, and {_behind(busy[0], table)}. "
        "Once the machine is quiet, `--config retry=true` measures again."
    )
