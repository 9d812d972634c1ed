"""What a sweep's revisions did to each of its points."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.findings.base import Analysis, Finding
from scalesweep.findings.phrases import disagreement, named, tally, times
from scalesweep.findings.suites import FAILING
from scalesweep.model.points import ABSENT
from scalesweep.model.rounds import BUSY
from scalesweep.stats.quantities import in_words
from scalesweep.strategies.revisions.repository.commits import WORKING, Revision
from scalesweep.strategies.revisions.steps import Link, RevisionState, links, overall
from scalesweep.strategies.revisions.strategy import Revisions
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import counted, gist
from scalesweep.worker.report import Status

_KINDS = (
    *("slower", "larger", FAILING, "faster", "smaller", "same", "inconclusive"),
    *("new or gone", "skipped"),
)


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


class SuiteSteps(Finding, kind="suite", heading="The suite"):
    """It leads, since two of many benchmarks would say little."""

    is_an_answer = True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        if table.sweep.benchmarks < 2:
            return
        kinds: dict[str, set[str]] = {}
        for problem in table.problems:
            for between in _links_in(problem, table):
                kinds.setdefault(_kind_of(between), set()).add(
                    repr(values_of(between.after, table.problem_names))
                )
        counts = {kind: len(kinds[kind]) for kind in _KINDS if kind in kinds}
        base = (
            "the commit before"
            if revisions_of(table).is_range
            else revisions_of(table).listed[0].name
        )
        if counts:
            yield cls(
                f"{counted(table.sweep.benchmarks, 'benchmark')}, against {base}: {tally(counts)}.",
                counts,
                weight=6,
            )


def _kind_of(found: Between) -> str:
    link, sides = found.link, (found.before, found.after)
    if any(side.point.unmeasured == ABSENT for side in sides):
        return "new or gone"
    if not all(side.status == Status.OK for side in sides):
        return "skipped" if all(side.status == Status.SKIPPED for side in sides) else FAILING
    return link.shift.outcome if link.shift else link.outcome or "same"


class RevisionRemark(Finding, kind="revision", heading="Revisions"):
    is_an_answer = True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        for problem in analysis.table.problems:
            yield from _of_one_point(problem, analysis.table)


def _states(problem: list[PointResult]) -> dict[int, RevisionState]:
    return {r.place: RevisionState(r.status, r.times if r.is_timed else None) for r in problem}


def _between(link: Link, problem: list[PointResult]) -> Between:
    results = {result.place: result for result in problem}
    return Between(link=link, before=results[link.before], after=results[link.after])


def _links_in(problem: list[PointResult], table: SweepTable) -> list[Between]:
    found = links(_states(problem), revisions_of(table).is_range, table.sweep.rules())
    return [_between(link, problem) for link in found]


def _of_one_point(problem: list[PointResult], table: SweepTable) -> Iterator[Finding]:
    found, is_range = _links_in(problem, table), revisions_of(table).is_range
    yield from (_difference(each, table) for each in found if each.link.differs_in or not is_range)
    if is_range or not found:
        whole = _between(overall(_states(problem), table.sweep.rules()), problem)
        yield _trend(whole, len(problem), [each.link for each in found], table)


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
    if ABSENT in (before.point.unmeasured, after.point.unmeasured):
        has_it = before.point.unmeasured == ABSENT != after.point.unmeasured
        return f"has this benchmark, which {other} lacks." if has_it else "lacks this benchmark."
    if link.shift:
        return f"gives {in_words(after.rounds)}, and {other} {in_words(before.rounds)}."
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
