"""One point at several revisions. In a range, each difference is bisected down to its commit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from scalesweep.analysis.decision import times_of
from scalesweep.analysis.history import Link, RevisionState, links, overall
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import (
    Case,
    Contest,
    Exploration,
    History,
    Proposal,
    SweepPlan,
    stored_rounds,
)
from scalesweep.core.report import Status
from scalesweep.core.rounds import status_of
from scalesweep.core.sweeps import MOST_ROUNDS, Sweep
from scalesweep.core.terms import RevisionTerms
from scalesweep.engine.planning.limits import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.git import repository_root
from scalesweep.identity.snapshot import Snapshot
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.findings.overall import Overall
from scalesweep.store.names import stored_as
from scalesweep.strategies import race
from scalesweep.strategies.adaptive.strategy import Adaptive
from scalesweep.strategies.race import owed_rounds
from scalesweep.strategies.revisions.cells import plain_git_errors
from scalesweep.strategies.revisions.keys import RevisionsKeys
from scalesweep.strategies.revisions.planning import completed, plan_revisions
from scalesweep.strategies.revisions.repository.names import is_a_range, resolve
from scalesweep.strategies.revisions.rows import by_revision

if TYPE_CHECKING:  # Planning must not wait for the libraries that draw.
    from scalesweep.present.style import Drawing
    from scalesweep.present.view import SweepView


@dataclass(frozen=True, kw_only=True)
class Revisions(RevisionTerms, Adaptive):
    keys = RevisionsKeys
    shows = Basis.POINTS

    @classmethod
    def check(cls, sweep: SweepConfig) -> None:
        if name := sweep.target.built_in_name(sweep):
            raise ValueError(f"'{name}' is built in, so it has no 'revisions' of yours")

    @classmethod
    def completed(cls, planner: SweepPlanner, snapshot: Snapshot) -> SweepPlanner:
        with plain_git_errors("revisions: "):
            return completed(*cls._asked_for(planner), planner, snapshot)

    @classmethod
    def plan(cls, planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan:
        with plain_git_errors("revisions: "):
            return plan_revisions(*cls._asked_for(planner), planner, snapshot, allowance)

    @classmethod
    def _asked_for(cls, planner: SweepPlanner) -> tuple["Revisions", Path]:
        """With the repository's root."""
        names, root = planner.given.own(RevisionsKeys).revisions or [], repository_root()
        return cls(listed=resolve(root, names), is_range=is_a_range(names)), root

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        """The earliest revision that runs is in every heat, so that any two can be compared."""
        exploration = contest.exploration
        assert exploration is not None
        states, is_range = _states(contest, exploration, history), self.is_range
        cases = {case.id: case for case in contest.cases}
        timed = {at: cases[state.times.id] for at, state in sorted(states.items()) if state.times}
        reference = next(iter(timed.values()), None)
        if proposal := owed_rounds(contest, history):
            return replace(proposal, reference=reference or proposal.requests[0].case)
        if proposal := race.busy_rounds(contest, history):
            return proposal
        found = links(states, is_range, contest.rules)
        if is_range and (middles := _middles(found, states)):
            return Proposal([], cells=[(place,) for place in middles])
        if not race.may_race(contest, history):
            return None
        whole = overall(states, contest.rules)
        close = [
            _pair(link, timed)
            for link in [*found, whole]
            if _is_open(link, timed, contest, history)
        ]
        quotes_all = contest.rules.benchmarks == 1
        quoted = [link for link in found if link.differs_in or (quotes_all and not is_range)]
        unfit = [
            _pair(link, timed)
            for link in [*quoted, *([whole] if quotes_all or is_range else [])]
            if link.ratio and race.is_unfit_to_quote(link.ratio, _pair(link, timed), history)
        ]
        if proposal := race.further_rounds(close, unfit, history, None):
            return replace(proposal, reference=reference)
        return None if is_range else race.propose(contest, history, gives_a_gain=False)

    def leader(self, contest: Contest, history: History) -> None:
        return None

    def step_label(self, exploration: Exploration, number: int) -> str:
        return f"revision {number}"

    def outlook(self, exploration: Exploration) -> str:
        return "each step adds a bisection's commits." if self.is_range else ""

    def table(self, sweep: Sweep, problems: list[list[PointResult]]) -> SweepTable:
        sweep, problems = by_revision(sweep, self.listed, problems)
        return SweepTable(sweep, [result for problem in problems for result in problem], problems)

    def findings(self) -> Sequence[type[Finding]]:
        from scalesweep.present.findings.history import RevisionRemark, StepFound, SuiteSteps

        return [Overall, SuiteSteps, StepFound, RevisionRemark]

    def figures(self, analysis: Analysis, view: "SweepView") -> Iterator["Drawing"]:
        from scalesweep.present.figures.history import figures

        return figures(analysis, view)


stored_as(Revisions, "listed is_range")


def _states(
    contest: Contest, exploration: Exploration, history: History
) -> dict[int, RevisionState]:
    stored = {key: rounds for key, rounds in stored_rounds(history).items() if rounds}
    read, states = contest.rules.read(stored), {}
    allocations = {case.id: case.allocation for case in contest.cases}
    for step in exploration.state.steps:
        status, times = (exploration.cases[step.id].point.unmeasured or [Status.ERROR])[0], None
        if rounds := read.get(step.id):
            status = status_of(rounds, contest.rules.tolerance)[0]
            if status in (Status.OK, Status.INACCURATE):
                times = times_of(step.id, allocations[step.id], rounds)
        states[step.cell[0]] = RevisionState(status, times)
    return states


def _middles(found: list[Link], states: dict[int, RevisionState]) -> list[int]:
    """Of the gaps across which something differs."""
    gaps = (
        range(link.before + 1, link.after)
        for link in found
        if link.differs_in or link.awaits_confirming
    )
    return [gap[len(gap) // 2] for gap in gaps if gap and not any(at in gap for at in states)]


def _pair(link: Link, timed: dict[int, Case]) -> race.Pair:
    return timed[link.before], timed[link.after]


def _is_open(link: Link, timed: dict[int, Case], contest: Contest, history: History) -> bool:
    if not (link.ratio or link.others):
        return bool(link.shift and link.shift.wants_rounds)
    pair = _pair(link, timed)
    if link.awaits_confirming:
        return min(len(history[case.id]) for case in pair) < MOST_ROUNDS
    if any(race.is_open(ratio, pair, contest, history) for ratio in link.others.values()):
        return True
    return bool(link.ratio and race.is_open(link.ratio, pair, contest, history, proves_ties=True))
