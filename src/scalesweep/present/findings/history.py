"""What a sweep's revisions did to each of its points."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.history import Link, overall
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.core.points import ABSENT
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.terms import WORKING, Revision
from scalesweep.core.wording import counted, gist
from scalesweep.present.answers import Answer, Words
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.findings.limits import why_not_ranked
from scalesweep.present.words import compared, disagreement, named, tally
from scalesweep.stats.quantities import in_words
from scalesweep.strategies.revisions.answer import answer_of_revisions
from scalesweep.strategies.revisions.pairs import (
    KINDS,
    Between,
    between_of,
    kind_of,
    links_in,
    revision_of,
    revisions_of,
    states_of,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class StepFound(Finding, kind="step"):
    """Two revisions that differ in anything."""

    is_an_answer = True

    between: Between


class SuiteSteps(Finding, kind="suite"):
    """It leads, since two of many benchmarks would say little."""

    is_an_answer = True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        if table.sweep.benchmarks < 2:
            return
        kinds: dict[str, set[str]] = {}
        for problem in table.problems:
            for between in links_in(problem, table):
                kinds.setdefault(kind_of(between), set()).add(
                    repr(values_of(between.after, table.problem_names))
                )
        counts = {kind: len(kinds[kind]) for kind in KINDS if kind in kinds}
        base = (
            "the commit before"
            if revisions_of(table).is_range
            else revisions_of(table).listed[0].name
        )
        if counts:
            opening = f"{counted(table.sweep.benchmarks, 'benchmark')}, against {base}"
            yield cls(f"{opening}: {tally(counts, table.objective)}.", counts, weight=6)

    @classmethod
    def answer(cls, analysis: Analysis, words: Words) -> Answer:
        return _answer(analysis, words)


class RevisionRemark(Finding, kind="revision"):
    is_an_answer = True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        for problem in analysis.table.problems:
            yield from _of_one_point(problem, analysis.table)

    @classmethod
    def answer(cls, analysis: Analysis, words: Words) -> Answer:
        return _answer(analysis, words)


def _answer(analysis: Analysis, words: Words) -> Answer:
    said = {
        each.between.after: each.text for each in analysis.findings if isinstance(each, StepFound)
    }
    return answer_of_revisions(said, words)


def _of_one_point(problem: list[PointResult], table: SweepTable) -> Iterator[Finding]:
    found, is_range = links_in(problem, table), revisions_of(table).is_range
    yield from (_difference(each, table) for each in found if each.link.differs_in or not is_range)
    if is_range or not found:
        whole = between_of(overall(states_of(problem), table.sweep.rules()), problem)
        yield _trend(whole, len(problem), [each.link for each in found], table)


def _with_subject(revision: Revision) -> str:
    return f'{revision.name} ("{revision.subject}")' if revision.commit else revision.name


def _about(result: PointResult, table: SweepTable, text: str) -> str:
    """A revision's name keeps its letter case."""
    return f"With {named(result, table.problem_names)}: {text}" if table.problem_names else text


def _difference(found: Between, table: SweepTable) -> Finding:
    link, ratio = found.link, found.link.ratio
    old, new = revision_of(found.before, table), revision_of(found.after, table)
    is_range = revisions_of(table).is_range
    is_one_commit = is_range and link.after == link.before + 1 and new.follows
    other = "the commit before it" if is_one_commit else old.name
    text = f"{_with_subject(new)} {_what_it_does(found, other, table)}"
    if is_range and not is_one_commit:
        text += f" {_why_not_closer(found)}"
    data = {
        "problem": values_of(found.after, table.problem_names),
        "commit": new.commit or WORKING,
        "revision": new.name,
        "subject": new.subject,
        "base": old.commit or WORKING,
        "is_one_commit": is_one_commit,
        "differs_in": link.differs_in,
        "status": found.after.status,
        "ratio": ratio.value if ratio else None,
        "low": ratio.low if ratio else None,
        "high": ratio.high if ratio else None,
    }
    text = _about(found.after, table, text)
    if link.differs_in:
        return StepFound(text, data, weight=5, topic=text, between=found)
    return RevisionRemark(text, data, weight=5, topic=text)


def _why_not_closer(found: Between) -> str:
    if found.link.after == found.link.before + 1:
        return "That one is on another branch, so no single commit is named."
    between = counted(found.link.after - found.link.before - 1, "commit")
    return f"The cause may also lie in the {between} between them, which gave no time."


def _what_it_does(found: Between, other: str, table: SweepTable) -> str:
    link, before, after = found.link, found.before, found.after
    if ABSENT in (before.point.unmeasured, after.point.unmeasured):
        has_it = before.point.unmeasured == ABSENT != after.point.unmeasured
        return f"has this benchmark, which {other} lacks." if has_it else "lacks this benchmark."
    if link.shift:
        values = f"gives {in_words(after.rounds)}, and {other} {in_words(before.rounds)}."
        return " ".join([values, *_further(found, table)])
    if "status" in link.differs_in:
        failing = after if after.status != Status.OK else before
        reason = gist(failing.message).rstrip(".")
        reason = reason.replace("the plain setting's", "the base's")
        if after.status == Status.OK:
            return f"passes again. The status of {other} is {before.status}: {reason}."
        return f"has the status {after.status}, where {other} has {before.status}: {reason}."
    if before.id == after.id:
        return f"runs the same code as {other}, so they share their measurements."
    if link.ratio is None and before.is_timed and after.is_timed:
        lacking = before if after.has_a_cost else after
        reason = f"cannot be held against {other}: {why_not_ranked(lacking, table)}."
        return " ".join([reason, *_further(found, table)])
    if link.ratio is None:
        return f"has the status {after.status}, as {other} does. {gist(after.message)}".rstrip()
    text = " ".join([_time(link, other, table), *_further(found, table)])
    if gap := disagreement(link.ratio, after, before):
        text += f" {gap}"
    if "answer" in link.differs_in:
        text = f"gives another answer, and {text}"
    if after.status != Status.OK:
        text += " Both are inaccurate."
    if BUSY in before.flags | after.flags:
        text += " The machine was busy with other work."
    return text


def _time(link: Link, other: str, table: SweepTable) -> str:
    assert link.ratio and link.outcome
    size, precision = f"it {compared(link.ratio, table.objective)}", table.sweep.precision
    words = ("faster", "slower", "fast") if table.objective.is_time else ("better", "worse", "good")
    return {
        "slower": f"is {words[1]} than {other}: {size}.",
        "faster": f"is {words[0]} than {other}: {size}.",
        "same": f"is as {words[2]} as {other}, within {100 * precision:g}%: {size}.",
        "inconclusive": f"is not shown to be {words[0]} or {words[1]} than {other}: {size}.",
    }[link.outcome]


def _further(found: Between, table: SweepTable) -> Iterator[str]:
    for column, ratio in found.link.others.items():
        if column in (*found.link.worse_in, *found.link.better_in):
            yield f"It {compared(ratio, table.quantity(column))}."
    if found.after.misses:
        yield f"It is not within the limits: {why_not_ranked(found.after, table)}."
    elif found.before.misses:
        yield "It is within the limits again."


def _trend(whole: Between, measured: int, found: list[Link], table: SweepTable) -> Finding:
    """Over a whole range."""
    listed, steps = len(revisions_of(table).listed), sum(bool(link.differs_in) for link in found)
    first, last = revision_of(whole.before, table), revision_of(whole.after, table)
    sentences = [
        f"{measured:,} of {counted(listed, 'revision')} were looked at, and they show "
        f"{counted(steps, 'step') if steps else 'no step'}."
    ]
    if first != last:
        sentences.append(f"In all, {last.name} {_what_it_does(whole, first.name, table)}")
    if undecided := sum(link.outcome == "inconclusive" for link in found):
        sentences.append(f"In {counted(undecided, 'gap')}, noise may hide a step.")
    ratio = whole.link.ratio
    data = {
        "problem": values_of(whole.after, table.problem_names),
        "measured": measured,
        "revisions": listed,
        "overall": ratio.value if ratio else None,
    }
    return RevisionRemark(_about(whole.after, table, " ".join(sentences)), data, weight=4)
