"""The trade-off between several objectives: the settings that nothing beats on all counts."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.choices import Choice, choices
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.analysis.values import ERROR
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import counted, listing
from scalesweep.present.answers import NO_WINNER, Answer, Line, Words, bar_of, of_several
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.findings.limits import unmet_limit
from scalesweep.present.findings.overall import inputs_in_words, left_out, why_no_choice
from scalesweep.present.words import BUSY_CAVEAT, named, sentence

MOST_NAMED, MOST_LISTED = 5, 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Front(Finding, kind="pareto"):
    is_an_answer = True

    choice: Choice

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        for choice in choices(table) if table.sweep.goal.is_a_trade_off else ():
            front = choice.ranking.front
            data = {
                "held": values_of(choice.first, table.group_names),
                "objectives": [each.column for each in table.objectives],
                "front": [result.id for key in front for result in choice.results[key]],
                "settings": [values_of(choice.results[k][0], table.setting_names) for k in front],
            }
            text = " ".join(_sentences(choice, table)) if front else why_no_choice(choice, table)
            text = sentence(choice.first, table.group_names, text)
            yield cls(text, data, weight=0, supported=bool(front), choice=choice)

    @classmethod
    def answer(cls, analysis: Analysis, words: Words) -> Answer:
        return of_several([_answer(each, words) for each in analysis.of(cls)])


def _answer(found: Front, words: Words) -> Answer:
    table, choice, front = words.table, found.choice, found.choice.ranking.front
    if not front:
        return Answer.from_text(found.text, NO_WINNER)
    names = [words.setting(choice.results[key][0]) or "the only setting" for key in front]
    counts = listing((words.label(each.name) for each in table.objectives), 4, " and ")

    def values(key: str) -> list[str]:
        pairs = zip(table.objectives, choice.values(key), strict=True)
        return [f"{words.label(q.name)} " * (not q.unit) + words.amount(q, v) for q, v in pairs]

    text, use = f"use {names[0]}: nothing beats it on {counts}.", names[0]
    gain = ", ".join(values(front[0]))
    if front[1:]:
        use, gain = f"{len(front):,} settings, from {names[0]} to {names[-1]}", f"trades {counts}"
        text = f"{len(front):,} settings trade {counts}, from {names[0]} to {names[-1]}."
    lines = [
        Line(
            name=name,
            value=values(key)[0],
            ratio=bar_of(choice.ranking.standings[key].relative),
            note=", ".join(values(key)[1:]),
            result=choice.results[key][0],
        )
        for key, name in zip(front, names, strict=True)
    ]
    unclear = len({key for _, key, _ in choice.ranking.open_pairs()})
    return Answer(
        sentence=words.about(choice.first, table.group_names, text),
        use=use,
        gain=gain,
        sureness=f"{counted(unclear, 'place')} undecided" if unclear else "all decided",
        caveats=list(_caveats(choice, table)),
        lines=[*lines[: -1 : -(-len(lines) // MOST_LISTED)], lines[-1]],
        ratios_are=words.ratios_are,
    )


def _entry(key: str, choice: Choice, table: SweepTable) -> str:
    values = zip(table.objectives, choice.values(key), strict=True)
    shown = ", ".join(
        (f"{each.name} " * (not each.unit)) + each.shown(value) for each, value in values
    )
    return f"{named(choice.results[key][0], table.setting_names) or 'the only setting'} ({shown})"


def _sentences(choice: Choice, table: SweepTable) -> Iterator[str]:
    front, counts = choice.ranking.front, [each.name for each in table.objectives]
    both = f"both {counts[0]} and {counts[1]}" if len(counts) == 2 else f"all of {listing(counts)}"
    over = f"over {inputs_in_words(choice, table)}, " if table.sweep.goal.across else ""
    if len(front) > MOST_NAMED:
        first, last = (_entry(key, choice, table) for key in (front[0], front[-1]))
        yield f"{over}{len(front):,} settings are beaten by nothing on {both}."
        yield f"They go from {first} to {last}."
    else:
        entries = listing((_entry(key, choice, table) for key in front), MOST_NAMED, "; ")
        yield f"{over}nothing beats {'these' if front[1:] else 'this'} on {both}: {entries}."
    kept = [result for key in front for result in choice.results[key]]
    if unclear := {key for _, key, _ in choice.ranking.open_pairs()}:
        yield f"These rounds leave the place of {counted(len(unclear), 'setting')} open."
    yield from _caveats(choice, table)
    if not all(result.is_checked for result in kept):
        yield "The answers are unchecked."
    if any(BUSY in result.flags for result in kept):
        yield BUSY_CAVEAT


def _caveats(choice: Choice, table: SweepTable) -> Iterator[str]:
    kept = [result for key in choice.ranking.front for result in choice.results[key]]
    counts = [each.name for each in table.objectives]
    yield from left_out(choice, table)
    is_wrong = any(result.status == Status.INACCURATE for result in choice.everything)
    if is_wrong and ERROR in counts and table.sweep.tolerance is None:
        yield "To rank coarser answers too, give the sweep a larger `tolerance`."
    yield from [words for r in kept for words in unmet_limit(r, table, "The study's")][:1]
