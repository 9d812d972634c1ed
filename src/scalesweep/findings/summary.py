"""What the page tells of a sweep: a verdict, at most three findings, and then the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scalesweep.analysis.explored import Found
from scalesweep.analysis.findings import Finding
from scalesweep.analysis.weights import OF_A_STUDY, WORTH_SHOWING, weight
from scalesweep.findings.causes import Cause
from scalesweep.findings.costs import SlowLayout
from scalesweep.findings.fastest import Fastest, NoneRecommended
from scalesweep.findings.overview import AtTheLargest, axis_of_the_size, headline
from scalesweep.findings.scaling import WeakScaling
from scalesweep.report.phrases import Statement, word
from scalesweep.strategies.revisions.findings import Difference, Trend
from scalesweep.tables.machines import Gathered, faster_machines
from scalesweep.tables.table import SweepTable
from scalesweep.wording import counted

MOST_LEADING = 3
_MOST_IN_A_VERDICT = 2
_QUALIFYING_KINDS = ("search", "settings")
"""Without these a verdict could mislead, so the terminal gives them too."""


@dataclass(frozen=True)
class Told:
    statement: Statement
    weight: float
    topic: str
    """Only one finding of a topic may lead."""


@dataclass(frozen=True)
class Story:
    verdict: str
    told: list[Told]
    """All but the verdict, and nothing twice."""
    statements: list[Statement]
    """For findings.json, which leaves nothing out."""

    @property
    def leading(self) -> list[Statement]:
        by_topic: dict[str, Statement] = {}
        for each in sorted(self.told, key=lambda each: -each.weight):
            if each.weight >= WORTH_SHOWING:
                by_topic.setdefault(each.topic, each.statement)
        return list(by_topic.values())[:MOST_LEADING]

    @property
    def rest(self) -> list[Statement]:
        leading = self.leading
        return [each.statement for each in self.told if each.statement not in leading]

    @property
    def headline(self) -> str:
        qualifying = [said.text for said in self.leading if said.kind in _QUALIFYING_KINDS]
        return " ".join([self.verdict, *qualifying])


def story_of(table: SweepTable, findings: Sequence[Finding], own: Sequence[Statement]) -> Story:
    """`own` are what the study says itself."""
    statements = [word(found, table) for found in findings]
    verdict, repeated = _verdict(table, findings), _repeated(findings, own)
    told = [Told(said, OF_A_STUDY, "study") for said in own]
    for found, said in zip(findings, statements, strict=True):
        if id(found) not in repeated and said.text not in verdict:
            told.append(Told(said, weight(found), _topic(found, said)))
    return Story(verdict, told, [*own, *statements])


def joint_story(gathered: Gathered, stories: list[Story]) -> Story:
    """The machines' own verdicts lead, under the one that compares them."""
    if len(stories) == 1:
        return stories[0]
    across = [word(found, gathered.whole) for found in faster_machines(gathered.whole)]
    told, statements = [], list(across)
    for table, story in zip(gathered.parts, stories, strict=True):
        own_verdict = _on(table, Statement("fastest", story.verdict))
        told.append(Told(own_verdict, float("inf"), f"machine {table.machine}"))
        told += [replace(each, statement=_on(table, each.statement)) for each in story.told]
        statements += [_on(table, said) for said in story.statements]
    verdict = (
        " ".join(said.text for said in across) or "No problem has a correct point on two machines."
    )
    return Story(verdict, told, statements)


def _on(table: SweepTable, said: Statement) -> Statement:
    data = said.data | {"machine": table.machine} if isinstance(said.data, dict) else said.data
    return replace(said, text=f"On {table.machine}: {said.text}", data=data)


def _topic(found: Finding, said: Statement) -> str:
    if isinstance(found, Cause):
        return found.name
    if isinstance(found, Difference):
        return said.text
    return "strong_scaling" if said.kind == "thread_threshold" else said.kind


def _repeated(findings: Sequence[Finding], own: Sequence[Statement]) -> set[int]:
    """A slow layout may be told by its study, as a cause, or plainly. The first of those stays."""
    told = [said.data.get("id") for said in own if isinstance(said.data, dict)]
    blamed = [f for f in findings if isinstance(f, Cause) and f.symptoms.slow_layout]
    repeated = {id(cause) for cause in blamed if cause.symptoms.result.id in told}
    told += [cause.symptoms.result.id for cause in blamed if cause.name == "communication"]
    return repeated | {id(f) for f in findings if isinstance(f, SlowLayout) and f.slow.id in told}


def _verdict(table: SweepTable, findings: Sequence[Finding]) -> str:
    """It answers what the sweep varies."""
    if not findings:
        return f"Nothing is measured yet. Pending: {counted(len(table.pending), 'point')}."
    ranked = [found for found in findings if isinstance(found, Fastest | NoneRecommended)]
    answers: list[Finding] = [f for f in findings if isinstance(f, Found | Difference | Trend)]
    weak = [found for found in findings if isinstance(found, WeakScaling)]
    if all(len(problem) == 1 for problem in table.problems):
        answers += weak
    if not answers:
        chosen = headline(table, ranked)
        best = chosen.largest.best if isinstance(chosen, AtTheLargest) else None
        is_zipped = len(axis_of_the_size(table)) > 1
        of_the_best = [found for found in weak if is_zipped and best in found.series]
        return " ".join(word(found, table).text for found in (chosen, *of_the_best[:1]))
    answers.sort(key=lambda found: not (isinstance(found, Difference) and found.link.differs_in))
    texts = [word(found, table).text for found in answers[:_MOST_IN_A_VERDICT]]
    if more := len(answers[_MOST_IN_A_VERDICT:]):
        texts.append(f"The report has {more:,} more.")
    return " ".join(texts)
