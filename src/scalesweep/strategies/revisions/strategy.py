"""One point at several revisions. In a range, each difference is bisected down to its commit."""

from dataclasses import replace

from scalesweep.model.contests import Contest, Entry, History, Proposal
from scalesweep.model.revisions import Revisions
from scalesweep.model.rounds import status_of
from scalesweep.model.states import Exploration
from scalesweep.strategies import owed as grid
from scalesweep.strategies import race
from scalesweep.strategies.revisions.steps import Link, State, links, overall
from scalesweep.tables.standings import times_of
from scalesweep.targets.command.readings import interpreted


def propose(contest: Contest, history: History) -> Proposal | None:
    """The earliest revision that runs is in every heat, so that any two can be compared."""
    exploration = contest.exploration
    assert exploration is not None and isinstance(exploration.aim, Revisions)
    states, is_range = _states(contest, exploration, history), exploration.aim.is_range
    entries = {entry.id: entry for entry in contest.entries}
    timed = {at: entries[state.times.id] for at, state in sorted(states.items()) if state.times}
    pacer = next(iter(timed.values()), None)
    if proposal := grid.propose(contest, history):
        return replace(proposal, anchor=pacer or proposal.slots[0].entry)
    found = list(links(states, is_range, contest.rules))
    if is_range and (middles := _middles(found, states)):
        return Proposal([], cells=[(place,) for place in middles])
    if contest.rules.rounds != "auto" or race.is_only_read_anew(contest, history):
        return None
    if racers := _racers([*found, overall(states, contest.rules)], timed, contest, history):
        slots = [race.next_slot(entry, history) for entry in racers]
        return Proposal(slots, anchor=pacer, is_race=True)
    return None if is_range else race.propose(contest, history)


def _states(contest: Contest, exploration: Exploration, history: History) -> dict[int, State]:
    stored = {key: rounds for key, rounds in grid.stored(history).items() if rounds}
    read, states = interpreted(stored, contest.rules), {}
    allocations = {entry.id: entry.allocation for entry in contest.entries}
    for step in exploration.course.steps:
        status, times = (exploration.points[step.id].unmeasured or ["error"])[0], None
        if rounds := read.get(step.id):
            status = status_of(rounds, contest.rules.tolerance)[0]
            if status in ("ok", "inaccurate"):
                times = times_of(step.id, allocations[step.id], rounds)
        states[step.cell[0]] = State(status, times)
    return states


def _middles(found: list[Link], states: dict[int, State]) -> list[int]:
    """Of the gaps across which something differs."""
    gaps = (range(link.before + 1, link.after) for link in found if link.differs_in)
    return [gap[len(gap) // 2] for gap in gaps if gap and not any(at in gap for at in states)]


def _racers(
    found: list[Link], timed: dict[int, Entry], contest: Contest, history: History
) -> list[Entry]:
    racers: dict[str, Entry] = {}
    for link in found:
        if link.ratio and link.outcome == "inconclusive":
            pair = timed[link.before], timed[link.after]
            if race.may_go_on(link.ratio, pair, contest, history):
                racers |= {entry.id: entry for entry in pair}
    return list(racers.values())
