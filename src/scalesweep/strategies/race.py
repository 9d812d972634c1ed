"""After a first round of every point, further rounds only where the verdict is open."""

from scalesweep.analysis.readings import interpreted
from scalesweep.analysis.standings import is_ranked, standings, times_of
from scalesweep.model.contests import Contest, Entry, History, Proposal, Slot
from scalesweep.model.sweeps import MOST_ROUNDS, ROUNDS_FOR_A_TIE
from scalesweep.strategies import grid


def propose(contest: Contest, history: History) -> Proposal | None:
    """With a number of rounds, there is no race."""
    proposal = grid.propose(contest, history)
    if proposal is None and contest.rules.rounds == "auto":
        return _close_calls(contest, history)
    return proposal


def _close_calls(contest: Contest, history: History) -> Proposal | None:
    """The best meets those that are neither clearly slower nor clearly tied."""
    if len(history) < 2:
        return None
    kept = grid.stored(history)
    readings = {found.reading for stored in kept.values() for found in stored}
    if contest.rules.reading and contest.rules.reading.digest not in readings:
        return None  # Reading the same output in another way measures nothing.
    rounds = interpreted(kept, contest.rules)
    ranked = [e for e in contest.entries if is_ranked(rounds.get(e.id, ()), contest.rules)]
    times = [times_of(e.id, e.allocation, rounds[e.id]) for e in ranked]
    table = standings(times, contest.rules)
    best = next((entry for entry in ranked if table[entry.id].verdict == "best"), None)
    if best is None:
        return None

    def slot(entry: Entry) -> Slot:
        """At the cap, a point can still pace a newer rival, as a guest."""
        count = len(rounds[entry.id])
        return grid.slot_for(entry, count if count < MOST_ROUNDS else None, history)

    rivals = [
        slot(entry)
        for entry in ranked
        if table[entry.id].verdict == "undecided"
        and table[entry.id].relative.rounds < _cap(table[entry.id].relative.value, contest)
        and not (slot(entry).is_guest and slot(best).is_guest)
    ]
    return Proposal([slot(best), *rivals], anchor=best, is_race=True) if rivals else None


def _cap(ratio: float, contest: Contest) -> int:
    looks_tied = max(ratio, 1 / ratio) <= 1 + contest.rules.precision
    return ROUNDS_FOR_A_TIE if looks_tied else MOST_ROUNDS
