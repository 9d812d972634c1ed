"""Every point gets the rounds that it is owed, one at a time, and no more."""

from collections import Counter

from scalesweep.model.contests import Case, Contest, History, Proposal, Request
from scalesweep.model.rounds import PAUSES, Round


def stored(history: History) -> dict[str, list[Round]]:
    return {key: [found for found in rounds if found] for key, rounds in history.items()}


def request_for(case: Case, index: int | None, history: History) -> Request:
    paused = any(found and PAUSES in found.flags for found in history[case.id])
    return Request(case, index, has_paused=paused)


def owed(contest: Contest, history: History) -> list[Request]:
    requests = []
    for case in contest.cases:
        missing = [index for index, found in enumerate(history.get(case.id, ())) if found is None]
        has_paused = bool(missing) and request_for(case, None, history).has_paused
        requests += [Request(case, index, has_paused) for index in missing]
    return requests


def propose(contest: Contest, history: History) -> Proposal | None:
    earliest: dict[str, Request] = {}
    for request in owed(contest, history):
        earliest.setdefault(request.case.id, request)
    if not earliest:
        return None
    return Proposal(list(earliest.values()), reference=_most_met(earliest, history))


def _most_met(requests: dict[str, Request], history: History) -> Case | None:
    """The rival that linked the earlier heats links the next ones too, so that their ratios add."""
    rounds = [found for key in requests for found in history[key] if found]
    met = Counter(rival for found in rounds for rival in found.rivals if rival in requests)
    return requests[met.most_common(1)[0][0]].case if met else None
