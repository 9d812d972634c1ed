"""A strategy is a pure function from a contest and its stored rounds to what is measured next.

So it goes on after a kill with no state of its own, and a finished one proposes nothing.
"""

from collections.abc import Callable

from scalesweep.model.contests import Contest, History, Proposal
from scalesweep.strategies import owed as grid
from scalesweep.strategies import race
from scalesweep.strategies.find import strategy as find
from scalesweep.strategies.revisions import strategy as history
from scalesweep.strategies.search import strategy as search

STRATEGIES: dict[str, Callable[[Contest, History], Proposal | None]] = {
    "grid": grid.propose,
    "race": race.propose,
    "search": search.propose,
    "find": find.propose,
    "history": history.propose,
}


def propose(contest: Contest, rounds: History) -> Proposal | None:
    return STRATEGIES[contest.strategy](contest, rounds)
