"""Which points get a round under the profiler, once their timing is done."""

from scalesweep.model.contests import Case, Contest, History
from scalesweep.model.rounds import status_of
from scalesweep.strategies.owed import stored
from scalesweep.strategies.search.screening import finalists
from scalesweep.worker.report import Status


def to_profile(contest: Contest, history: History) -> list[Case]:
    if not contest.profile:
        return []
    rounds, tolerance = stored(history), contest.rules.tolerance
    wanted = {
        key for key, own in rounds.items() if own and status_of(own, tolerance)[0] == Status.OK
    }
    if contest.rules.screened:
        wanted = set(finalists(rounds, contest.rules))
    return [case for case in contest.cases if case.id in wanted and case.task.runs_python]
