"""Screening a space of settings within a budget, and then a final among the best few."""

import math
from dataclasses import replace

from scalesweep.model.contests import Contest, History, Proposal, Request
from scalesweep.model.points import Cell
from scalesweep.model.states import Search, SearchState
from scalesweep.strategies import owed as grid
from scalesweep.strategies import race
from scalesweep.strategies.search.screening import Rounds, finalists, is_one_problem, ranked_scores
from scalesweep.targets.command.readings import interpreted

BATCH = 4
"""Cells that are chosen together, and share a heat with the leader."""
RANDOM_SHARE, MOST_AT_RANDOM = 0.2, 20
SCREENING_SHARE = 0.8
"""Of `minutes`. The rest is for the final."""
PATIENCE, LEAST_PATIENCE = 10, 15.0
"""A round is stopped after this many times the leader's, or after so many seconds if more."""


def propose(contest: Contest, history: History) -> Proposal | None:
    rounds = interpreted(grid.stored(history), contest.rules)
    if proposal := grid.propose(contest, history):
        return _screening(proposal, contest, rounds)
    if cells := _next_cells(contest, rounds):
        return Proposal([], cells=cells)
    return _final(contest, history, rounds)


def _terms(contest: Contest) -> tuple[Search, SearchState]:
    assert contest.exploration is not None and isinstance(contest.exploration.aim, Search)
    return contest.exploration.aim, contest.exploration.state


def _screening(proposal: Proposal, contest: Contest, rounds: Rounds) -> Proposal:
    scores = ranked_scores(rounds, contest.rules)
    leader = min(
        (e for e in contest.cases if e.id in scores), key=lambda e: scores[e.id], default=None
    )
    patience = None
    if leader:
        patience = max(LEAST_PATIENCE, PATIENCE * rounds[leader.id][0].wall_seconds)
    requests = [
        request if request.round else replace(request, is_screening=True, patience=patience)
        for request in proposal.requests
    ]
    return Proposal(requests, reference=leader)


def budget_in_points(aim: Search, state: SearchState) -> int:
    """For `minutes`, going by how long the points so far have taken."""
    most = min(aim.points, state.size) if state.size_is_exact else aim.points
    if aim.minutes and state.seconds:
        pace = len(state.steps) / state.seconds
        return min(most, math.floor(SCREENING_SHARE * 60 * aim.minutes * pace))
    return most


def _next_cells(contest: Contest, rounds: Rounds) -> list[Cell]:
    aim, state = _terms(contest)
    budget = budget_in_points(aim, state)
    if len(state.steps) >= budget or not is_one_problem(rounds, contest.rules):
        return []
    from scalesweep.strategies.search.choosing import cells_near_the_plain, next_cells

    assert contest.exploration is not None
    scores = ranked_scores(rounds, contest.rules)
    if not scores and contest.rules.reading and contest.rules.reading.agree:
        tried = [step.cell for step in state.steps]
        return cells_near_the_plain(contest.exploration, tried, aim.seed)
    return next_cells(
        contest.exploration,
        {step.cell: scores.get(step.id, math.inf) for step in state.steps},
        count=min(BATCH, budget - len(state.steps)),
        seed=aim.seed,
        at_random=len(state.steps) < min(MOST_AT_RANDOM, RANDOM_SHARE * budget),
    )


def _final(contest: Contest, history: History, rounds: Rounds) -> Proposal | None:
    """An ordinary contest of the finalists, in which their first rounds do not count."""
    ids, wanted = finalists(rounds, contest.rules), contest.rules.rounds
    owed = 1 if wanted == "auto" else wanted
    fresh = {key: [*history[key][1:], *[None] * (1 + owed - len(history[key]))] for key in ids}
    proposal = race.propose(contest.among(ids), fresh)
    if proposal is None or (proposal.is_race and _is_out_of_time(contest, rounds)):
        return None
    return replace(proposal, requests=list(map(_as_stored, proposal.requests)), is_race=True)


def _as_stored(request: Request) -> Request:
    """Screening is too brief to see pauses, so the first fresh round watches for them."""
    if request.round is None:
        return request
    return replace(
        request, round=request.round + 1, has_paused=request.has_paused or request.round == 0
    )


def _is_out_of_time(contest: Contest, rounds: Rounds) -> bool:
    aim, state = _terms(contest)
    in_finals = sum(found.wall_seconds for own in rounds.values() for found in own[1:])
    return aim.minutes is not None and state.seconds + in_finals >= 60 * aim.minutes
