"""Bisecting along one axis. Each value is decided before the next is chosen."""

from dataclasses import dataclass, replace
from typing import Self

from scalesweep.analysis.edges import Bisection, Edge
from scalesweep.analysis.limits import assessed
from scalesweep.analysis.results import PointResult
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import (
    Contest,
    Exploration,
    History,
    Pairing,
    Proposal,
    SweepPlan,
)
from scalesweep.core.spaces import Space
from scalesweep.core.sweeps import Description
from scalesweep.core.terms import FindTerms
from scalesweep.core.wording import assignments
from scalesweep.engine.planning.expansion import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.names import stored_as
from scalesweep.strategies import race
from scalesweep.strategies.adaptive.strategy import Adaptive
from scalesweep.strategies.find.planning import FindConfig, FindKeys, finds
from scalesweep.strategies.race import owed_rounds


@dataclass(frozen=True, kw_only=True)
class Find(FindTerms, Adaptive):
    keys = FindKeys
    most_openings = 40

    def gaps(self, contest: Contest, history: History) -> list[Pairing]:
        """Its verdict is a place on an axis, and no gap."""
        return []

    @classmethod
    def check(cls, sweep: SweepConfig) -> None:
        """A crossover measures its two settings, whatever else the grid lists for them."""
        given = _given(sweep)
        for name, faster in given.faster.items():
            if name in sweep.fixed or name in sweep.zip or name == given.along:
                raise ValueError(f"find: '{name}' is in 'faster', so it needs an axis of its own")
            sweep.grid[name] = [given.than[name], faster]

    @classmethod
    def explorations(
        cls, planner: SweepPlanner, whole: Space, study: Description, allowance: Allowance
    ) -> tuple[Self, list[Exploration]]:
        given = _given(planner.given)
        aim = cls(along=given.along, smallest=bool(given.smallest), rivals=list(given.faster))
        found = finds(aim, whole, planner.max_points)
        allowance.take(sum(each.most_points for each in found), planner.measure.rounds)
        return aim, found

    @classmethod
    def plan(cls, planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan:
        """One that asks what is correct is bound to meet wrong answers."""
        plan = super().plan(planner, snapshot, allowance)
        if _given(planner.given).faster:
            return plan
        return replace(plan, sweep=replace(plan.sweep, allow_inaccurate=True))

    def described(self, study: Description, explored: list[str]) -> Description:
        return super().described(study, self.rivals or explored)

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        exploration = contest.exploration
        assert exploration is not None
        if self.rivals:
            proposal = _open_pair(contest, exploration, history)
        else:
            proposal = owed_rounds(contest, history)
        if proposal:
            return proposal
        line = _line(self, contest, exploration, history)
        if (place := line.next_place()) is not None:
            return Proposal(
                [],
                cells=exploration.on_each_input(
                    [(place, 0), (place, 1)] if self.rivals else [(place,)]
                ),
            )
        has_a_gain = self.rivals and line.outcome == "found"
        return _open_pair(contest, exploration, history, quoted=line.edge) if has_a_gain else None

    def leader(self, contest: Contest, history: History) -> None:
        return None


stored_as(Find, "along smallest rivals")


def _given(sweep: SweepConfig) -> FindConfig:
    given = sweep.own(FindKeys).find
    assert given is not None
    return given


def _open_pair(
    contest: Contest, exploration: Exploration, history: History, quoted: int | None = None
) -> Proposal | None:
    for place, ids in exploration.state.ids_by_place().items():
        of_the_pair = {key: history[key] for key in ids if key in history}
        if proposal := race.propose(contest.among(ids), of_the_pair, gives_a_gain=place == quoted):
            return replace(proposal, place=assignments(exploration.space.axes[0].at(place)))
    return None


def _line(aim: Find, contest: Contest, exploration: Exploration, history: History) -> Bisection:
    """A command's `agree` holds within a pair, or else along the whole line."""
    state, rules, results = exploration.state, contest.rules, list[PointResult]()
    for ids in (ids for part in state.by_input() for ids in aim.ranked_together(part)):
        own = {key: history[key] for key in ids if key in history}
        results += race.results_in(
            (exploration.cases[key] for key in dict.fromkeys(ids)), own, rules
        )
    return Edge(aim, state, assessed(results, rules), rules).line
