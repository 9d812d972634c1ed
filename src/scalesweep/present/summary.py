"""What the page says of a sweep: its answer, its warnings, and the few findings that matter."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from scalesweep.analysis.machines import Gathered
from scalesweep.analysis.results import NO_FAULT
from scalesweep.analysis.spans import span
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import counted
from scalesweep.present.answers import NO_WINNER, Answer, Line, Words
from scalesweep.present.findings.base import WORTH_SHOWING, Analysis, Finding, Statement
from scalesweep.present.findings.causes.finding import Cause
from scalesweep.present.findings.fastest import Fastest
from scalesweep.present.findings.machines import answer_over_machines, faster_machines
from scalesweep.present.findings.slow_layouts import SlowLayout
from scalesweep.present.findings.spans import of_a_span
from scalesweep.present.findings.study import StudyRemark
from scalesweep.present.findings.verdict import of_the_ranking
from scalesweep.present.findings.warnings import misleading, warnings_of
from scalesweep.present.findings.weak_scaling import WeakScaling
from scalesweep.present.words import BUSY_CAVEAT

MOST_LEADING = 3


@dataclass(frozen=True)
class Summary:
    answer: Answer
    leading: list[str]
    statements: list[Statement]
    """For findings.json, which leaves nothing out."""


def summary_of(
    analysis: Analysis, more: Sequence[StudyRemark] = (), labels: Mapping[str, str] | None = None
) -> Summary:
    own = [each for each in [*analysis.findings, *more] if isinstance(each, StudyRemark)]
    ours = [each for each in analysis.findings if not isinstance(each, StudyRemark)]
    table, repeated = analysis.table, _repeated(ours, own)
    answer, spoken_for = _answer(analysis, Words(table, labels or {}))
    qualifying = [each for each in ours if each.qualifies][:1]
    faults = list(_faults(table))
    answer = replace(
        answer,
        is_bad_news=answer.is_bad_news or bool(faults),
        warnings=[*dict.fromkeys([*faults, *answer.warnings, *_doubts(table)])],
        caveats=[*answer.caveats, *_caveats(table, answer), *(each.text for each in qualifying)],
    )
    left = (each for each in ours if not (each.is_an_answer or each.qualifies))
    by_topic: dict[str, Finding] = {}
    for each in sorted([*own, *left], key=lambda each: -each.weight):
        if each.weight >= WORTH_SHOWING and each not in repeated and each not in spoken_for:
            by_topic.setdefault(each.text if each in own else each.topic or each.kind, each)
    leading = [each.text for each in by_topic.values()][:MOST_LEADING]
    return Summary(answer, leading, [each.statement for each in [*own, *ours]])


def _answer(analysis: Analysis, words: Words) -> tuple[Answer, list[Finding]]:
    """With the findings that it makes needless, though they are no answers as a rule."""
    table = analysis.table
    if not analysis.findings:
        text = f"Nothing is measured yet. Pending: {counted(len(table.pending), 'point')}."
        return Answer(sentence=text, use=NO_WINNER), []
    kinds = [k for k in analysis.kinds if k.is_an_answer and k is not Fastest]
    if answers := [kind.answer(analysis, words) for kind in kinds if analysis.yielded_by(kind)]:
        first, others = answers[0], {each.sentence for each in answers[1:]}
        return replace(first, details=[*first.details, *sorted(others - {first.sentence})]), []
    weak: list[Finding] = [each for each in analysis.findings if isinstance(each, WeakScaling)]
    if weak and all(len(problem) == 1 for problem in table.problems):
        return WeakScaling.answer(analysis, words), weak[:1]
    if ends := span(table):
        return of_a_span(ends, words), []
    return of_the_ranking(analysis.of(Fastest), words), []


def _faults(table: SweepTable) -> Iterator[str]:
    """Wrong answers are none in a sweep that sets out to explore them."""
    counts = Counter(result.status for result in table.results if not result.was_given_up)
    if not table.sweep.allow_inaccurate and counts[Status.INACCURATE]:
        yield f"{counts[Status.INACCURATE]:,} wrong"
    if changed := sum(result.gives_another_answer for result in table.results):
        yield f"{changed:,} with another answer"
    if failed := sum(n for s, n in counts.items() if s not in (*NO_FAULT, Status.INACCURATE)):
        yield f"{failed:,} failed"


def _doubts(table: SweepTable) -> Iterator[str]:
    for status in (Status.PENDING, Status.SKIPPED):
        if count := sum(result.status == status for result in table.results):
            yield f"{count:,} {status}"
    if not all(result.is_checked for result in table.ok):
        yield "unchecked"
    if any(BUSY in result.flags for result in table.timed):
        yield "busy machine"
    yield from misleading(table.problems, table)


def _caveats(table: SweepTable, answer: Answer) -> Iterator[str]:
    said = " ".join([answer.sentence, *answer.caveats])
    shown = [line.result for line in answer.lines if line.result] or table.timed
    if "busy" not in said and any(BUSY in result.flags for result in shown):
        yield BUSY_CAVEAT
    yield from warnings_of(table.problems, table, said)


def joint_summary(
    gathered: Gathered, summaries: list[Summary], labels: Mapping[str, str] | None = None
) -> Summary:
    """The machines' own answers stand under the one that compares them."""
    if len(summaries) == 1:
        return summaries[0]
    across = list(faster_machines(gathered.whole))
    answer = answer_over_machines(across, Words(gathered.whole, labels or {}))
    statements, lines, warnings = [each.statement for each in across], [], list(answer.warnings)
    caveats = list(answer.caveats)
    for table, own in zip(gathered.parts, summaries, strict=True):
        lines.append(Line(name=f"on {table.machine}", note=own.answer.sentence))
        warnings += [f"{each} on {table.machine}" for each in own.answer.warnings]
        caveats += [f"On {table.machine}: {each}" for each in own.answer.caveats]
        statements += [_on(table, each) for each in own.statements]
    answer = replace(answer, lines=lines, warnings=warnings, caveats=caveats)
    is_bad_news = any(own.answer.is_bad_news for own in summaries)
    return Summary(replace(answer, is_bad_news=is_bad_news), [], statements)


def _on(table: SweepTable, said: Statement) -> Statement:
    data = said.data | {"machine": table.machine} if isinstance(said.data, dict) else said.data
    return replace(said, text=f"On {table.machine}: {said.text}", data=data)


def _repeated(findings: Sequence[Finding], own: Sequence[Finding]) -> set[Finding]:
    """A slow layout may be named by its study, as a cause, or plainly. The first of those stays."""
    said = [each.data.get("id") for each in own if isinstance(each.data, dict)]
    blamed = [each for each in findings if isinstance(each, Cause) and each.point.slow_layout]
    repeated: set[Finding] = {cause for cause in blamed if cause.point.result.id in said}
    said += [cause.point.result.id for cause in blamed if cause.topic == "communication"]
    return repeated | {f for f in findings if isinstance(f, SlowLayout) and f.slow.id in said}
