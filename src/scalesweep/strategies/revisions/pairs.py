"""Two revisions of one point, and what kind of change lies between them."""

from dataclasses import dataclass

from scalesweep.analysis.history import Link, RevisionState, links
from scalesweep.analysis.results import NO_FAULT, PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import ABSENT
from scalesweep.core.report import Status
from scalesweep.core.terms import Revision
from scalesweep.present.findings.suites import FAILING
from scalesweep.stats.quantities import GAINS, LOSSES
from scalesweep.strategies.revisions.strategy import Revisions

WRONG, BEYOND, FIXED = "wrong", "beyond a limit", "fixed"
KINDS = (
    WRONG,
    FAILING,
    BEYOND,
    *LOSSES,
    FIXED,
    *GAINS,
    "same",
    "inconclusive",
    "new or gone",
    "skipped",
)
"""The worst first."""


@dataclass(frozen=True, kw_only=True)
class Between:
    """Two revisions of one point."""

    link: Link
    before: PointResult
    after: PointResult


def kind_of(found: Between) -> str:
    link, sides = found.link, (found.before, found.after)
    if any(side.point.unmeasured == ABSENT for side in sides):
        return "new or gone"
    is_another = "answer" in link.differs_in and found.before.status == Status.OK
    if found.after.status == Status.INACCURATE or is_another:
        return WRONG
    if found.after.status != Status.OK:
        return "skipped" if found.after.status in NO_FAULT else FAILING
    if found.before.status != Status.OK:
        return "skipped" if found.before.status in NO_FAULT else FIXED
    if found.before.id == found.after.id:
        return "same"
    if "limits" in link.differs_in and found.after.misses:
        return BEYOND
    if link.worse_in and link.outcome != "slower":
        return "worse"
    if "limits" in link.differs_in and link.outcome != "slower":
        return FIXED
    if link.better_in and link.outcome in (None, "same"):
        return "better"
    return link.shift.outcome if link.shift else link.outcome or "inconclusive"


def states_of(problem: list[PointResult]) -> dict[int, RevisionState]:
    return {r.place: RevisionState(r.status, r.times if r.is_timed else None) for r in problem}


def between_of(link: Link, problem: list[PointResult]) -> Between:
    results = {result.place: result for result in problem}
    return Between(link=link, before=results[link.before], after=results[link.after])


def links_in(problem: list[PointResult], table: SweepTable) -> list[Between]:
    found = links(states_of(problem), revisions_of(table).is_range, table.sweep.rules())
    return [between_of(link, problem) for link in found]


def revisions_of(table: SweepTable) -> Revisions:
    assert isinstance(table.sweep.strategy, Revisions)
    return table.sweep.strategy


def revision_of(result: PointResult, table: SweepTable) -> Revision:
    return revisions_of(table).listed[result.place]
