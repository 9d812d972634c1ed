"""What a sweep's revisions did to each of its points."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.strategies.revisions.steps import Link, RevisionState, links, overall
from scalesweep.strategies.revisions.strategy import Revisions
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Between two revisions. It is a step if they differ in anything."""

    link: Link
    before: PointResult
    after: PointResult


@dataclass(frozen=True, kw_only=True)
class Trend:
    """Over a whole range."""

    whole: Difference
    results: list[PointResult]
    steps: int
    undecided: int
    """How many neighbours are neither shown to differ nor shown to be the same."""


def differences(table: SweepTable, revisions: Revisions) -> Iterator[Difference | Trend]:
    for problem in table.problems:
        yield from _of_one_point(problem, table, revisions)


def _of_one_point(
    problem: list[PointResult], table: SweepTable, revisions: Revisions
) -> Iterator[Difference | Trend]:
    results, rules = {result.place: result for result in problem}, table.sweep.rules()
    states = {
        at: RevisionState(r.status, r.times if r.is_timed else None) for at, r in results.items()
    }

    def difference(link: Link) -> Difference:
        return Difference(link=link, before=results[link.before], after=results[link.after])

    found = list(links(states, revisions.is_range, rules))
    steps = [link for link in found if link.differs_in]
    yield from map(difference, steps if revisions.is_range else found)
    if revisions.is_range or not found:
        yield Trend(
            whole=difference(overall(states, rules)),
            results=problem,
            steps=len(steps),
            undecided=sum(link.outcome == "inconclusive" for link in found),
        )
