"""One point at several revisions. In a range, each difference is bisected down to its commit."""

from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.analysis.change import Change
from scalesweep.analysis.gaps import gap_of_a_change
from scalesweep.analysis.history import PointHistory, at_each_revision
from scalesweep.analysis.limits import assessed
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import (
    Contest,
    Exploration,
    History,
    Pairing,
    Proposal,
    SweepPlan,
)
from scalesweep.core.sweeps import MOST_ROUNDS
from scalesweep.core.terms import RevisionTerms
from scalesweep.engine.planning.expansion import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.git import repository_root
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.names import stored_as
from scalesweep.strategies import race
from scalesweep.strategies.adaptive.strategy import Adaptive
from scalesweep.strategies.race import owed_rounds
from scalesweep.strategies.revisions.cells import plain_git_errors
from scalesweep.strategies.revisions.planning import RevisionsKeys, completed, plan_revisions
from scalesweep.strategies.revisions.repository.names import is_a_range, resolve


@dataclass(frozen=True, kw_only=True)
class Revisions(RevisionTerms, Adaptive):
    keys = RevisionsKeys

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
        keys = planner.given.own(RevisionsKeys)
        names, root = keys.revisions or [], repository_root(Path(keys.repository).expanduser())
        return cls(listed=resolve(root, names), is_range=is_a_range(names)), root

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        """The earliest revision that runs is in every heat, so that any two can be compared."""
        rules, is_range = contest.rules, self.is_range
        revisions = self._so_far(contest, history)
        cases = {case.id: case for case in contest.cases}
        reference = next((cases[r.id] for r in revisions.results.values() if r.is_timed), None)
        if proposal := owed_rounds(contest, history):
            return replace(proposal, reference=reference or proposal.requests[0].case)
        if proposal := race.busy_rounds(contest, history):
            return proposal
        if is_range and (middles := _middles(revisions)):
            return Proposal([], cells=[(place,) for place in middles])
        if not race.may_race(contest, history):
            return None
        changes, whole = list(revisions.pairs.values()), revisions.overall
        pairs = {
            e: (cases[e.old.id], cases[e.result.id]) for e in (*changes, whole) if e.old and e.main
        }
        close = [pair for each, pair in pairs.items() if _is_open(each, pair, contest, history)]
        quotes_all = rules.benchmarks == 1
        quoted = [each for each in changes if each.differs_in or (quotes_all and not is_range)]
        unfit = [
            pairs[each]
            for each in [*quoted, *([whole] if quotes_all or is_range else [])]
            if each.main and each.main.wants_rounds is None and each.ratio
            if race.is_unfit_to_quote(each.ratio, pairs[each], history)
        ]
        if proposal := race.further_rounds(close, unfit, history, None):
            return replace(proposal, reference=reference)
        return None if is_range else race.propose(contest, history, gives_a_gain=False)

    def _so_far(self, contest: Contest, history: History) -> PointHistory:
        exploration, rules = contest.exploration, contest.rules
        assert exploration is not None
        results = race.results_in(exploration.cases.values(), history, rules)
        return PointHistory(
            assessed(at_each_revision(exploration.state, results), rules), self, rules
        )

    def gaps(self, contest: Contest, history: History) -> list[Pairing]:
        gaps = map(gap_of_a_change, self._so_far(contest, history).pairs.values())
        return race.pairings_of((gap for gap in gaps if gap and gap.is_likely), contest)

    def leader(self, contest: Contest, history: History) -> None:
        return None

    def step_label(self, exploration: Exploration, number: int) -> str:
        return f"revision {number}"

    def outlook(self, exploration: Exploration) -> str:
        return "each step adds a bisection's commits." if self.is_range else ""


stored_as(Revisions, "listed is_range")


def _middles(revisions: PointHistory) -> list[int]:
    """The middles of the gaps across which something differs."""
    pairs = (
        at for at, each in revisions.pairs.items() if each.differs_in or each.awaits_confirming
    )
    gaps = (range(before + 1, after) for before, after in pairs)
    return [
        gap[len(gap) // 2] for gap in gaps if gap and not any(at in gap for at in revisions.results)
    ]


def _is_open(change: Change, pair: race.Pair, contest: Contest, history: History) -> bool:
    if change.awaits_confirming:
        return min(len(history[case.id]) for case in pair) < MOST_ROUNDS
    return any(
        race.is_open(each.ratio, pair, contest, history, is_a_gate=each is change.main)
        if each.wants_rounds is None
        else each.wants_rounds
        for each in change.movements
        if each.counts and each.ratio
    )
