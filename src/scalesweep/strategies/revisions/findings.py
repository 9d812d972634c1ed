"""What a sweep's revisions did to each of its points."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.findings.base import Analysis, Finding
from scalesweep.findings.phrases import disagreement, named, times
from scalesweep.model.rounds import BUSY
from scalesweep.strategies.revisions.repository.commits import WORKING, Revision
from scalesweep.strategies.revisions.steps import Link, RevisionState, links, overall
from scalesweep.strategies.revisions.strategy import Revisions
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import counted, gist
from scalesweep.worker.report import Status


@dataclass(frozen=True, kw_only=True)
class Between:
    """Two revisions of one point."""

    link: Link
    before: PointResult
    after: PointResult


@dataclass(frozen=True, eq=False, kw_only=True)
class StepFound(Finding, kind="step", heading="Steps"):
    """Two revisions that differ in anything."""

    is_an_answer = True

    between: Between


class RevisionRemark(Finding, kind="revision", heading="Revisions"):
    is_an_answer = True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        for problem in analysis.table.problems:
            yield from _of_one_point(problem, analysis.table)


def _of_one_point(problem: list[PointResult], table: SweepTable) -> Iterator[Finding]:
    results, rules = {result.place: result for result in problem}, table.sweep.rules()
    is_range = revisions_of(table).is_range
    states = {
        at: RevisionState(r.status, r.times if r.is_timed else None) for at, r in results.items()
    }

    def between(link: Link) -> Between:
        return Between(link=link, before=results[link.before], after=results[link.after])

    found = links(states, is_range, rules)
    steps = [link for link in found if link.differs_in]
    yield from (_difference(between(link), table) for link in (steps if is_range else found))
    if is_range or not found:
        yield _trend(between(overall(states, rules)), len(problem), found, table)


def revisions_of(table: SweepTable) -> Revisions:
    assert isinstance(table.sweep.strategy, Revisions)
    return table.sweep.strategy


def _revision(result: PointResult, table: SweepTable) -> Revision:
    return revisions_of(table).listed[result.place]


def _with_subject(revision: Revision) -> str:
    return f'{revision.name} ("{revision.subject}")' if revision.commit else revision.name


def _about(result: PointResult, table: SweepTable, text: str) -> str:
    """A revision's name keeps its letter case."""
    return f"With {named(result, table.problem_names)}: {text}" if table.problem_names else text


def _difference(found: Between, table: SweepTable) -> Finding:
    link, ratio = found.link, found.link.ratio
    old, new = _revision(found.before, table), _revision(found.after, table)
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
    if "status" in link.differs_in:
        failing = after if after.status != Status.OK else before
        reason = gist(failing.message).rstrip(".")
        reason = reason.replace("the plain setting's", "the base's")
        if after.status == Status.OK:
            return f"passes again. The status of {other} is {before.status}: {reason}."
        return f"has the status {after.status}, where {other} has {before.status}: {reason}."
    if before.id == after.id:
        return f"runs the same code as {other}, so they share their measurements."
    if link.ratio is None:
        return f"has the status {after.status}, as {other} does. {gist(after.message)}".rstrip()
    text = _time(link, other, table.sweep.precision)
    if gap := disagreement(link.ratio, after, before):
        text += f" {gap}"
    if "answer" in link.differs_in:
        text = f"gives another answer, and {text}"
    if after.status != Status.OK:
        text += " Both are inaccurate."
    if BUSY in before.flags | after.flags:
        text += " The machine was busy with other work."
    return text


def _time(link: Link, other: str, precision: float) -> str:
    assert link.ratio and link.outcome
    size = f"it takes {times(link.ratio)} as long"
    return {
        "slower": f"is slower than {other}: {size}.",
        "faster": f"is faster than {other}: {size}.",
        "same": f"is as fast as {other}, within {100 * precision:g}%: {size}.",
        "inconclusive": f"is not shown to be faster or slower than {other}: {size}.",
    }[link.outcome]


def _trend(whole: Between, measured: int, found: list[Link], table: SweepTable) -> Finding:
    """Over a whole range."""
    listed, steps = len(revisions_of(table).listed), sum(bool(link.differs_in) for link in found)
    first, last = _revision(whole.before, table), _revision(whole.after, table)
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
