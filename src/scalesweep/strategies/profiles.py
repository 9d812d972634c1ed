"""Which points get a round under the profiler, once their timing is done."""

from scalesweep.model.contests import Case, Contest, History
from scalesweep.model.rounds import status_of
from scalesweep.strategies.owed import stored
from scalesweep.strategies.search.screening import finalists


def to_profile(contest: Contest, history: History) -> list[Case]:
    """py-spy reads only Python's processes, so a command has no profile."""
    if not contest.profile or contest.rules.reading:
        return []
    rounds, tolerance = stored(history), contest.rules.tolerance
    wanted = {key for key, own in rounds.items() if own and status_of(own, tolerance)[0] == "ok"}
    if contest.rules.screened:
        wanted = set(finalists(rounds, contest.rules))
    return [case for case in contest.cases if case.id in wanted]
