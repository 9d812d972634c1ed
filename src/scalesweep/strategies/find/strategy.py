"""Bisecting along one axis. Each value is decided before the next is chosen."""

from dataclasses import replace

from scalesweep.model.contests import Contest, History, Proposal
from scalesweep.model.states import Exploration, Find
from scalesweep.stats.ratios import Times
from scalesweep.strategies import owed as grid
from scalesweep.strategies import race
from scalesweep.strategies.find.bisection import Bisection, answer_of
from scalesweep.tables.standings import times_of
from scalesweep.targets.command.readings import interpreted
from scalesweep.wording import assignments


def propose(contest: Contest, history: History) -> Proposal | None:
    exploration = contest.exploration
    assert exploration is not None and isinstance(exploration.aim, Find)
    if exploration.aim.rivals:
        proposal = _open_pair(contest, exploration, history)
    else:
        proposal = grid.propose(contest, history)
    if proposal:
        return proposal
    place = _line(contest, exploration, history).next_place()
    if place is None:
        return None
    return Proposal([], cells=[(place, 0), (place, 1)] if exploration.aim.rivals else [(place,)])


def _open_pair(contest: Contest, exploration: Exploration, history: History) -> Proposal | None:
    for place, ids in exploration.state.ids_by_place().items():
        of_the_pair = {key: history[key] for key in ids if key in history}
        if proposal := race.propose(contest.among(ids), of_the_pair):
            return replace(proposal, place=assignments(exploration.space.axes[0].at(place)))
    return None


def _line(contest: Contest, exploration: Exploration, history: History) -> Bisection:
    stored, places = grid.stored(history), exploration.state.ids_by_place()
    # A command's `agree` holds within a pair, or else along the whole line.
    groups = [ids for ids in places.values() if ids[1:]] or [exploration.state.ids_in_line]
    allocations = {case.id: case.allocation for case in contest.cases}
    times = {key: Times(key, []) for key in exploration.state.ids}
    for ids in groups:
        read = interpreted({key: stored[key] for key in ids if stored.get(key)}, contest.rules)
        times |= {key: times_of(key, allocations[key], rounds) for key, rounds in read.items()}
    answers = {
        place: answer_of([times[key] for key in ids], contest.rules)
        for place, ids in places.items()
    }
    return Bisection.of(exploration.state.size, answers, contest.rules)
