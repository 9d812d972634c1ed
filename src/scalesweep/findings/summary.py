"""What the page says of a sweep: a verdict, at most three findings, and then the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from scalesweep.findings.base import WORTH_SHOWING, Analysis, Finding, Statement
from scalesweep.findings.causes.finding import Cause
from scalesweep.findings.fastest import Fastest
from scalesweep.findings.machines import faster_machines
from scalesweep.findings.slow_layouts import SlowLayout
from scalesweep.findings.study import StudyRemark
from scalesweep.findings.verdict import verdict
from scalesweep.tables.machines import Gathered
from scalesweep.tables.table import SweepTable

MOST_LEADING = 3
_OPEN = "What these data cannot say"


@dataclass(frozen=True)
class Summary:
    verdict: str
    shown: list[Finding]
    """All but the verdict, and nothing twice."""
    statements: list[Statement]
    """For findings.json, which leaves nothing out."""
    headings: list[str]

    @cached_property
    def leading(self) -> list[Finding]:
        by_topic: dict[str, Finding] = {}
        for each in sorted(self.shown, key=lambda each: -each.weight):
            if each.weight >= WORTH_SHOWING:
                by_topic.setdefault(each.topic or each.kind, each)
        return list(by_topic.values())[:MOST_LEADING]

    @property
    def rest(self) -> list[Finding]:
        return [each for each in self.shown if each not in self.leading]

    @property
    def by_heading(self) -> dict[str, list[Finding]]:
        """Of the rest."""
        groups: dict[str, list[Finding]] = {heading: [] for heading in [*self.headings, _OPEN]}
        for each in self.rest:
            heading = each.heading if each.supported or each.is_an_answer else _OPEN
            groups.setdefault(heading, []).append(each)
        return {heading: group for heading, group in groups.items() if group}

    @property
    def headline(self) -> str:
        return " ".join([self.verdict, *(each.text for each in self.leading if each.qualifies)])


def summary_of(analysis: Analysis, more: Sequence[StudyRemark] = ()) -> Summary:
    own = [each for each in [*analysis.findings, *more] if isinstance(each, StudyRemark)]
    ours = [each for each in analysis.findings if not isinstance(each, StudyRemark)]
    said, repeated = verdict(analysis), _repeated(ours, own)
    shown = [*own, *(each for each in ours if each not in repeated and each.text not in said)]
    statements = [each.statement for each in [*own, *ours]]
    return Summary(said, shown, statements, [kind.heading for kind in analysis.kinds])


def joint_summary(gathered: Gathered, summaries: list[Summary]) -> Summary:
    """The machines' own verdicts lead, under the one that compares them."""
    if len(summaries) == 1:
        return summaries[0]
    across = list(faster_machines(gathered.whole))
    shown, statements = [], [each.statement for each in across]
    for table, own in zip(gathered.parts, summaries, strict=True):
        lead = Fastest(own.verdict, weight=math.inf, topic=f"machine {table.machine}", problem=[])
        shown += [_on(table, each) for each in [lead, *own.shown]]
        statements += [_on(table, each) for each in own.statements]
    said = (
        " ".join(each.text for each in across) or "No problem has a correct point on two machines."
    )
    return Summary(said, shown, statements, summaries[0].headings)


Said = TypeVar("Said", Finding, Statement)


def _on(table: SweepTable, said: Said) -> Said:
    data = said.data | {"machine": table.machine} if isinstance(said.data, dict) else said.data
    return replace(said, text=f"On {table.machine}: {said.text}", data=data)


def _repeated(findings: Sequence[Finding], own: Sequence[Finding]) -> set[Finding]:
    """A slow layout may be named by its study, as a cause, or plainly. The first of those stays."""
    said = [each.data.get("id") for each in own if isinstance(each.data, dict)]
    blamed = [each for each in findings if isinstance(each, Cause) and each.point.slow_layout]
    repeated: set[Finding] = {cause for cause in blamed if cause.point.result.id in said}
    said += [cause.point.result.id for cause in blamed if cause.topic == "communication"]
    return repeated | {f for f in findings if isinstance(f, SlowLayout) and f.slow.id in said}
