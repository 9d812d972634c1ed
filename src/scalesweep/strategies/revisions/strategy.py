"""One point at several revisions. In a range, each difference is bisected down to its commit."""

from dataclasses import replace

from scalesweep.model.contests import Case, Contest, History, Proposal
from scalesweep.model.revisions import Revisions
from scalesweep.model.rounds import status_of
from scalesweep.model.states import Exploration
from scalesweep.strategies import owed as grid
from scalesweep.strategies import race
from scalesweep.strategies.revisions.steps import Link, RevisionState, links, overall
from scalesweep.tables.standings import times_of
from scalesweep.targets.command.readings import interpreted
from scalesweep.worker.report import Status


def propose(contest: Contest, history: History) -> Proposal | None:
    """The earliest revision that runs is in every heat, so that any two can be compared."""
    exploration = contest.exploration
    assert exploration is not None and isinstance(exploration.aim, Revisions)
    states, is_range = _states(contest, exploration, history), exploration.aim.is_range
    cases = {case.id: case for case in contest.cases}
    timed = {at: cases[state.times.id] for at, state in sorted(states.items()) if state.times}
    reference = next(iter(timed.values()), None)
    if proposal := grid.propose(contest, history):
        return replace(proposal, reference=reference or proposal.requests[0].case)
    found = list(links(states, is_range, contest.rules))
    if is_range and (middles := _middles(found, states)):
        return Proposal([], cells=[(place,) for place in middles])
    if contest.rules.rounds != "auto" or race.is_only_read_anew(contest, history):
        return None
    if racers := _racers([*found, overall(states, contest.rules)], timed, contest, history):
        requests = [race.next_request(case, history) for case in racers]
        return Proposal(requests, reference=reference, is_race=True)
    return None if is_range else race.propose(contest, history)


def _states(
    contest: Contest, exploration: Exploration, history: History
) -> dict[int, RevisionState]:
    stored = {key: rounds for key, rounds in grid.stored(history).items() if rounds}
    read, states = interpreted(stored, contest.rules), {}
    allocations = {case.id: case.allocation for case in contest.cases}
    for step in exploration.state.steps:
        status, times = (exploration.points[step.id].unmeasured or [Status.ERROR])[0], None
        if rounds := read.get(step.id):
            status = status_of(rounds, contest.rules.tolerance)[0]
            if status in (Status.OK, Status.INACCURATE):
                times = times_of(step.id, allocations[step.id], rounds)
        states[step.cell[0]] = RevisionState(status, times)
    return states


def _middles(found: list[Link], states: dict[int, RevisionState]) -> list[int]:
    """Of the gaps across which something differs."""
    gaps = (range(link.before + 1, link.after) for link in found if link.differs_in)
    return [gap[len(gap) // 2] for gap in gaps if gap and not any(at in gap for at in states)]


def _racers(
    found: list[Link], timed: dict[int, Case], contest: Contest, history: History
) -> list[Case]:
    racers: dict[str, Case] = {}
    for link in found:
        if link.ratio and link.outcome == "inconclusive":
            pair = timed[link.before], timed[link.after]
            if race.may_go_on(link.ratio, pair, contest, history):
                racers |= {case.id: case for case in pair}
    return list(racers.values())
