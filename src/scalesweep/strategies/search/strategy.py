"""Screening a space of settings within a budget, and then a final among the best few."""

import math
import random
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from scalesweep.analysis.results import results_of
from scalesweep.analysis.screening import BY_OWN_TIME, BY_TURNS, Screening
from scalesweep.core.contests import (
    Contest,
    Exploration,
    History,
    Pairing,
    Proposal,
    Request,
    Why,
    stored_rounds,
)
from scalesweep.core.goals import TIME
from scalesweep.core.points import Cell
from scalesweep.core.rounds import RoundsById
from scalesweep.core.spaces import SearchState, Space, Step
from scalesweep.core.sweeps import Description
from scalesweep.core.terms import SearchTerms
from scalesweep.engine.planning.expansion import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.store.names import stored_as
from scalesweep.strategies import race
from scalesweep.strategies.adaptive.strategy import Adaptive
from scalesweep.strategies.race import owed_rounds
from scalesweep.strategies.search.planning import SearchKeys, SearchSpace, searches

BATCH = 4
"""Cells that are chosen together, and share a heat with the leader."""
RANDOM_SHARE, MOST_AT_RANDOM = 0.2, 20
SCREENING_SHARE = 0.8
"""Of `minutes`. The rest is for the final."""
PATIENCE, LEAST_PATIENCE = 10, 15.0
"""A round is stopped after this many times the leader's, or after so many seconds if more."""


@dataclass(frozen=True, kw_only=True)
class Search(SearchTerms, Adaptive):
    keys = SearchKeys

    @classmethod
    def explorations(
        cls, planner: SweepPlanner, whole: Space, study: Description, allowance: Allowance
    ) -> tuple[Self, list[Exploration]]:
        given = planner.given.own(SearchKeys).search
        assert given is not None
        points, found = searches(given.points, whole, study, planner.max_points)
        if given.points:
            most = sum(each.most_points for each in found)
            allowance.take(most, "auto", "Lower the search's 'points'")
        return cls(points=points, minutes=given.minutes, seed=given.seed), found

    def checkpoint_terms(self) -> object:
        return self.seed

    def within_budget(self, state: SearchState) -> list[Step]:
        kept = set(list(state.ids_by_setting())[: self.points])
        return [s for s in state.steps if s.cell[: len(s.cell) - state.input_axes] in kept]

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        rounds = stored_rounds(history)
        screening = _screening_of(contest, rounds)
        if proposal := owed_rounds(contest, history):
            return proposal if proposal.why else _beside_the_leader(proposal, contest, screening)
        if cells := _next_cells(contest, screening):
            assert contest.exploration is not None
            return Proposal([], cells=contest.exploration.on_each_input(cells))
        return _final(contest, history, rounds, screening.finalists)

    def gaps(self, contest: Contest, history: History) -> list[Pairing]:
        """Among the finalists and the plain setting, with which it starts."""
        finalists = _screening_of(contest, stored_rounds(history)).finalists
        return super().gaps(
            contest.among({*finalists, *(c.id for c in contest.cases[:1])}), history
        )

    def to_profile(self, contest: Contest, rounds: RoundsById) -> Collection[str]:
        return _screening_of(contest, rounds).finalists

    def step_label(self, exploration: Exploration, number: int) -> str:
        return f"search {number}" + ("" if self.minutes else f"/{exploration.most_points}")

    def budget_in_words(self, exploration: Exploration) -> str:
        return f"{self.minutes:g} minutes" if self.minutes else super().budget_in_words(exploration)

    def seconds_to_explore(self, contest: Contest) -> float:
        screening = self.points_left(contest) * contest.cases[0].limits.timeout
        final = (1 + BY_TURNS + BY_OWN_TIME) * self.seconds_for_a_point(contest)
        return min(screening, 60 * (self.minutes or math.inf)) + final


stored_as(Search, "points minutes seed")


def _terms(contest: Contest) -> tuple[Search, SearchState]:
    assert contest.exploration is not None and isinstance(contest.strategy, Search)
    return contest.strategy, contest.exploration.state


def _screening_of(contest: Contest, rounds: RoundsById) -> Screening:
    return Screening(
        results_of((c.point for c in contest.cases), rounds, contest.rules), contest.rules
    )


def _beside_the_leader(proposal: Proposal, contest: Contest, screening: Screening) -> Proposal:
    """Only where time decides may one that is far behind be stopped early."""
    goal, scores, cases = contest.rules.goal, screening.scores[0], {c.id: c for c in contest.cases}
    name = goal.input_of(proposal.requests[0].case.point.parameters)
    leading = screening.entries[min(scores, key=scores.__getitem__)] if scores else []
    leader = next((t for t in leading if goal.input_of(t.rounds[0].parameters) == name), None)
    patience = max(LEAST_PATIENCE, PATIENCE * leader.rounds[0].wall_seconds) if leader else None
    requests = proposal.requests
    if goal.objectives == [TIME] and not (goal.across or goal.least_calls):
        requests = [
            request if request.round else replace(request, is_screening=True, patience=patience)
            for request in requests
        ]
    return Proposal(requests, reference=cases[leader.id] if leader else None)


def budget_in_points(aim: Search, state: SearchState) -> int:
    """For `minutes`, going by how long the points so far have taken."""
    most = min(aim.points, state.size) if state.size_is_exact else aim.points
    if aim.minutes and state.seconds:
        pace = len(state.ids_by_setting()) / state.seconds
        return min(most, math.floor(SCREENING_SHARE * 60 * aim.minutes * pace))
    return most


def _next_cells(contest: Contest, screening: Screening) -> list[Cell]:
    aim, state = _terms(contest)
    budget, tried = budget_in_points(aim, state), state.ids_by_setting()
    if len(tried) >= budget:
        return []
    from scalesweep.strategies.search.choosing import next_cells

    assert isinstance(contest.exploration, SearchSpace)
    scores = screening.blended(random.Random(f"{aim.seed} {len(tried)}"))
    return next_cells(
        contest.exploration,
        {cell: min(scores.get(key, math.inf) for key in ids) for cell, ids in tried.items()},
        count=min(BATCH, budget - len(tried)),
        seed=aim.seed,
        at_random=len(tried) < min(MOST_AT_RANDOM, RANDOM_SHARE * budget),
    )


def _final(
    contest: Contest, history: History, rounds: RoundsById, ids: list[str]
) -> Proposal | None:
    """An ordinary contest of the finalists, in which their first rounds do not count."""
    wanted = contest.rules.rounds
    owed = 1 if wanted == "auto" else wanted
    fresh = {key: [*history[key][1:], *[None] * (1 + owed - len(history[key]))] for key in ids}
    proposal = race.propose(contest.among(ids), fresh)
    if proposal is None or (proposal.is_race and _is_out_of_time(contest, rounds)):
        return None
    return replace(
        proposal,
        requests=list(map(_as_stored, proposal.requests)),
        why=proposal.why or Why.CLOSE_CALL,
    )


def _as_stored(request: Request) -> Request:
    """Screening is too brief to see pauses, so the first fresh round watches for them."""
    if request.round is None:
        return request
    return replace(
        request, round=request.round + 1, has_paused=request.has_paused or request.round == 0
    )


def _is_out_of_time(contest: Contest, rounds: RoundsById) -> bool:
    aim, state = _terms(contest)
    in_finals = sum(found.wall_seconds for own in rounds.values() for found in own[1:])
    return aim.minutes is not None and state.seconds + in_finals >= 60 * aim.minutes
