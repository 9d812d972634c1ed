"""What revisions did to a point."""

from scalesweep.model.rounds import BUSY
from scalesweep.report.phrases.statement import Statement, named, word
from scalesweep.stats.ratios import Ratio
from scalesweep.strategies.revisions.findings import Difference, Trend
from scalesweep.strategies.revisions.repository.commits import WORKING, Revision
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import counted, factor
from scalesweep.worker.report import Status


def _revision(result: PointResult, table: SweepTable) -> Revision:
    assert table.sweep.revisions is not None
    return table.sweep.revisions.listed[result.place]


def _with_subject(revision: Revision) -> str:
    return f'{revision.name} ("{revision.subject}")' if revision.commit else revision.name


def _about(result: PointResult, table: SweepTable, text: str) -> str:
    """A revision's name keeps its letter case."""
    return f"With {named(result, table.problem_names)}: {text}" if table.problem_names else text


@word.register
def _difference(found: Difference, table: SweepTable) -> Statement:
    link, ratio = found.link, found.link.ratio
    old, new = _revision(found.before, table), _revision(found.after, table)
    is_range = bool(table.sweep.revisions and table.sweep.revisions.is_range)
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
    kind = "step" if link.differs_in else "revision"
    return Statement(kind, _about(found.after, table, text), data)


def _why_not_closer(found: Difference) -> str:
    if found.link.after == found.link.before + 1:
        return "That one is on another branch, so no single commit is named."
    between = counted(found.link.after - found.link.before - 1, "commit")
    return f"The cause may also lie in the {between} between them, which gave no time."


def _what_it_does(found: Difference, other: str, table: SweepTable) -> str:
    link, before, after = found.link, found.before, found.after
    if "status" in link.differs_in:
        failing = after if after.status != Status.OK else before
        reason = failing.message.partition("\n")[0][:200].rstrip(".")
        reason = reason.replace("the plain setting's", "the base's")
        if after.status == Status.OK:
            return f"passes again. The status of {other} is {before.status}: {reason}."
        return f"has the status {after.status}, where {other} has {before.status}: {reason}."
    if before.id == after.id:
        return f"runs the same code as {other}, so they share their measurements."
    if link.ratio is None:
        return f"has the status {after.status}, as {other} does."
    text = _time(link.ratio, other, table.sweep.precision)
    if "answer" in link.differs_in:
        text = f"gives another answer, and {text}"
    if after.status != Status.OK:
        text += " Both are inaccurate."
    if BUSY in before.flags | after.flags:
        text += " The machine was busy with other work."
    return text


def _time(ratio: Ratio, other: str, precision: float) -> str:
    size = f"it takes {factor(ratio.value, ratio.low, ratio.high)} as long"
    return {
        "slower": f"is slower than {other}: {size}.",
        "faster": f"is faster than {other}: {size}.",
        "same": f"is as fast as {other}, within {100 * precision:g}%: {size}.",
        "inconclusive": f"is not shown to be faster or slower than {other}: {size}.",
    }[ratio.outcome(precision)]


@word.register
def _trend(found: Trend, table: SweepTable) -> Statement:
    assert table.sweep.revisions is not None
    whole, listed = found.whole, len(table.sweep.revisions.listed)
    first, last = _revision(whole.before, table), _revision(whole.after, table)
    sentences = [
        f"{len(found.results):,} of {counted(listed, 'revision')} were looked at, and they show "
        f"{counted(found.steps, 'step') if found.steps else 'no step'}."
    ]
    if first != last:
        sentences.append(f"In all, {last.name} {_what_it_does(whole, first.name, table)}")
    if found.undecided:
        sentences.append(f"In {counted(found.undecided, 'gap')}, noise may hide a step.")
    ratio = whole.link.ratio
    data = {
        "problem": values_of(whole.after, table.problem_names),
        "measured": len(found.results),
        "revisions": listed,
        "overall": ratio.value if ratio else None,
    }
    return Statement("revision", _about(whole.after, table, " ".join(sentences)), data)
