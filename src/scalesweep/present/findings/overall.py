"""One setting for all the inputs of `across`. It wins by the total."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.choices import Choice, choices
from scalesweep.analysis.costs import Total
from scalesweep.analysis.decision import yardstick
from scalesweep.analysis.results import NO_FAULT, PointResult
from scalesweep.analysis.table import SweepTable, grouped, values_of
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import counted, factor, listing, number
from scalesweep.present.answers import NO_WINNER, Answer, Line, Words, bar_of, of_several
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.findings.fastest import plain_result, why_no_winner
from scalesweep.present.findings.limits import unmet_limit, why_not_ranked
from scalesweep.present.findings.verdict import MOST_LINES, gain_over
from scalesweep.present.words import BUSY_CAVEAT, best_setting, compared, named, sentence


@dataclass(frozen=True)
class Record:
    """How one setting does over the inputs."""

    results: list[PointResult]
    total: Total
    behind: list[float]
    """On each input, its cost over the lowest there. Empty where the costs are not positive."""

    @property
    def geometric_mean(self) -> float | None:
        return statistics.geometric_mean(self.behind) if self.behind else None

    @property
    def worst(self) -> float | None:
        return max(self.behind, default=None)

    def data(self, table: SweepTable) -> dict[str, Any]:
        return {
            "setting": values_of(self.results[0], table.setting_names),
            "total": self.total.value,
            "geometric_mean": self.geometric_mean,
            "worst_case": self.worst,
        }


def records_of(choice: Choice) -> dict[str, Record]:
    """By id, the best first."""
    ranking, records = choice.ranking, {}
    lowest = [
        min((r.standing.relative.value for r in problem if r.standing), default=1.0)
        for problem in choice.problems
    ]
    standings = ranking.standings
    for key in sorted(
        standings, key=lambda k: (not standings[k].leads, standings[k].relative.value)
    ):
        total, results = ranking.costs[0][key], choice.results[key]
        assert isinstance(total, Total)
        behind = [
            (result.standing.relative.value if result.standing else 1.0) / least
            for result, least in zip(results, lowest, strict=True)
        ]
        records[key] = Record(results, total, behind if total.is_positive else [])
    return records


@dataclass(frozen=True, eq=False, kw_only=True)
class Overall(Finding, kind="overall"):
    is_an_answer = True

    choice: Choice
    records: dict[str, Record]

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, goal = analysis.table, analysis.table.sweep.goal
        for choice in choices(table) if goal.across and not goal.is_a_trade_off else ():
            records = records_of(choice)
            data = {"problem": values_of(choice.first, table.group_names), "setting": None}
            if records:
                best = next(iter(records.values()))
                data |= best.data(table) | _facts(choice, records, table)
                text = " ".join(_sentences(choice, records, table))
            else:
                text = why_no_choice(choice, table)
            text = sentence(choice.first, table.group_names, text)
            yield cls(text, data, weight=0, supported=bool(records), choice=choice, records=records)

    @classmethod
    def answer(cls, analysis: Analysis, words: Words) -> Answer:
        return of_several([_answer(each, words) for each in analysis.of(cls)])


def _answer(found: Overall, words: Words) -> Answer:
    table, choice = words.table, found.choice
    if not found.records:
        return Answer.from_text(found.text, NO_WINNER)
    standings, totals = choice.ranking.standings, {k: r.total for k, r in found.records.items()}
    exact = [total.value for total in totals.values() if total.is_exact]
    values = {k: words.amount(table.objective, total.value, exact) for k, total in totals.items()}
    firsts = {key: record.results[0] for key, record in found.records.items()}
    key, best = next(iter(firsts.items()))
    plain = plain_result(table, [choice.results[each][0] for each in choice.ranking.entries])
    rival = yardstick(standings, plain.id, table.sweep.precision)
    behind = (standings[rival].relative, standings[rival].verdict) if rival else None
    gain, sure = gain_over(firsts.get(rival or ""), behind, best, words)
    name, total = words.setting(best) or "its one setting", f"a {totals[key].noun} of {values[key]}"
    text = f"use {name} over {inputs_in_words(choice, table)}: {total}, {gain}"
    lines = [
        Line(
            name=words.setting(firsts[each]),
            value=values[each],
            ratio=bar_of(standings[each].relative),
            note=_in_a_line(record, standings[each].verdict),
            tone="good" if each == key else "",
        )
        for each, record in list(found.records.items())[:MOST_LINES]
    ]
    beyond = [said for r in found.records[key].results for said in unmet_limit(r, table)][:1]
    return Answer(
        sentence=words.about(best, table.group_names, text + (f" ({sure})." if sure else ".")),
        use=name,
        gain=f"{total}, {gain}",
        sureness=sure,
        warnings=["beyond a limit"] * bool(beyond),
        caveats=[*beyond, *left_out(choice, table)],
        lines=lines,
        ratios_are=words.ratios_are,
    )


def _in_a_line(record: Record, verdict: str) -> str:
    parts = [verdict] * (verdict != "slower")
    if record.geometric_mean and record.worst:
        parts.append(
            f"geometric mean {factor(record.geometric_mean)}, at worst {factor(record.worst)}"
        )
    return "; ".join(parts)


def _with_verdict(choice: Choice, verdict: str) -> list[PointResult]:
    standings = choice.ranking.standings.items()
    return [choice.results[k][0] for k, s in standings if s.verdict == verdict and not s.leads]


def _facts(choice: Choice, records: dict[str, Record], table: SweepTable) -> dict[str, Any]:
    close = {
        verdict: [values_of(r, table.setting_names) for r in _with_verdict(choice, verdict)]
        for verdict in ("tied", "undecided")
    }
    best = next(iter(records.values())).results
    return close | {
        "objective": table.objective.column,
        "ids": [result.id for result in best],
        "within_limits": not any(result.misses for result in best),
        "settings": [record.data(table) for record in records.values()],
    }


def inputs_in_words(choice: Choice, table: SweepTable) -> str:
    return f"{counted(len(choice.problems), 'value')} of {listing(table.sweep.goal.across)}"


def _sentences(choice: Choice, records: dict[str, Record], table: SweepTable) -> Iterator[str]:
    best, objective, names = next(iter(records.values())), table.objective, table.setting_names
    kind = "correct" if all(result.is_checked for result in best.results) else "(unchecked)"
    amount = f"a {best.total.noun} of {objective.shown(best.total.value)}"
    opening = f"over {inputs_in_words(choice, table)},"
    if not names:
        yield f"{opening} {objective.name} comes to {amount}."
    else:
        kind += " setting found" if best.results[0].was_screened else " setting"
        name = named(best.results[0], names)
        yield f"{opening} {best_setting(objective, kind)} is {name}, with {amount}."
    firsts = [choice.results[key][0] for key in choice.ranking.entries]
    standings = choice.ranking.standings
    if rival := yardstick(standings, plain_result(table, firsts).id, table.sweep.precision):
        name = named(choice.results[rival][0], names)
        yield f"In all, {name} {compared(standings[rival].relative, objective)}."
    if records.keys() - {best.total.id} and best.worst and best.worst > 1 + table.sweep.precision:
        where = named(best.results[best.behind.index(best.worst)], table.sweep.goal.across)
        yield (
            f"The winner is behind each input's own best by a geometric mean of "
            f"{number(best.geometric_mean or 1)}×, and at worst by {number(best.worst)}× ({where})."
        )
    for verdict, words in (("tied", "Tied"), ("undecided", "Not decided by these rounds")):
        if close := _with_verdict(choice, verdict):
            yield f"{words}: {listing((named(result, names) for result in close), 3, '; ')}."
    yield from [words for result in best.results for words in unmet_limit(result, table)][:1]
    yield from left_out(choice, table)
    if any(BUSY in result.flags for results in choice.results.values() for result in results):
        yield BUSY_CAVEAT


def _is_fit(result: PointResult) -> bool:
    is_right = result.status == Status.OK and not result.gives_another_answer
    return is_right and result.has_a_cost and not result.misses


def _faults(choice: Choice, table: SweepTable) -> Iterator[str]:
    """Of each setting that is not ranked."""
    ranked = {named(results[0], table.setting_names) for results in choice.results.values()}
    for results in grouped(choice.everything, table.setting_names):
        name, where = named(results[0], table.setting_names), table.sweep.goal.across
        unfit = [r for r in results if not _is_fit(r)]
        if name in ranked or (results[0].was_screened and not unfit):
            continue
        if not unfit:
            yield f"{name} (not run on every input)"
            continue
        first = min(unfit, key=lambda result: result.status in NO_FAULT)
        reason = why_not_ranked(first, table) if first.status == Status.OK else first.status
        yield f"{name} ({reason}{f', with {named(first, where)}' if where else ''})".strip()


def left_out(choice: Choice, table: SweepTable) -> Iterator[str]:
    if not choice.first.was_screened and (faults := list(_faults(choice, table))):
        yield f"Left out: {listing(faults, 3, '; ')}."


def why_no_choice(choice: Choice, table: SweepTable) -> str:
    for problem in choice.problems:
        if not any(result.standing for result in problem):
            where = named(problem[0], table.sweep.goal.across)
            return (where and f"with {where}, ") + why_no_winner(problem, table)
    return (
        f"no setting is correct and within the limits on all {inputs_in_words(choice, table)}: "
        f"{listing(_faults(choice, table), 3, '; ')}."
    )
