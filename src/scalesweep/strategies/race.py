"""The rounds that every point is owed, and then further ones only where the verdict is open."""

from collections import Counter

from scalesweep.model.contests import Case, Contest, History, Proposal, Request, stored_rounds
from scalesweep.model.rounds import RoundsById
from scalesweep.model.sweeps import MOST_ROUNDS, ROUNDS_FOR_A_TIE
from scalesweep.stats.ratios import Ratio
from scalesweep.tables.results import typical_seconds
from scalesweep.tables.standings import Standing, is_ranked, standings, times_of


def propose(contest: Contest, history: History) -> Proposal | None:
    """With a number of rounds, there is no race."""
    proposal = owed_rounds(contest, history)
    if proposal is None and contest.rules.rounds == "auto":
        return _close_calls(contest, history)
    return proposal


def owed_rounds(contest: Contest, history: History) -> Proposal | None:
    """One of each point at a time."""
    earliest: dict[str, Request] = {}
    for request in contest.owed(history):
        earliest.setdefault(request.case.id, request)
    if not earliest:
        return None
    return Proposal(list(earliest.values()), reference=_most_met(earliest, history))


def _most_met(requests: dict[str, Request], history: History) -> Case | None:
    """The rival that linked the earlier heats links the next ones too, so that their ratios add."""
    rounds = [found for key in requests for found in history[key] if found]
    met = Counter(rival for found in rounds for rival in found.rivals if rival in requests)
    return requests[met.most_common(1)[0][0]].case if met else None


def _close_calls(contest: Contest, history: History) -> Proposal | None:
    """The best meets those that are neither clearly slower nor clearly tied."""
    if len(history) < 2 or is_only_read_anew(contest, history):
        return None
    ranked, table = _ranked(contest, contest.rules.read(stored_rounds(history)))
    best = next((case for case in ranked if table[case.id].verdict == "best"), None)
    if best is None:
        return None
    rivals = [
        case
        for case in ranked
        if table[case.id].verdict == "undecided"
        and may_go_on(table[case.id].relative, (case, best), contest, history)
    ]
    requests = [next_request(case, history) for case in (best, *rivals)]
    return Proposal(requests, reference=best, is_race=True) if rivals else None


def _ranked(contest: Contest, rounds: RoundsById) -> tuple[list[Case], dict[str, Standing]]:
    ranked = [e for e in contest.cases if is_ranked(rounds.get(e.id, ()), contest.rules)]
    times = [times_of(e.id, e.allocation, rounds[e.id]) for e in ranked]
    return ranked, standings(times, contest.rules)


def leader(contest: Contest, history: History) -> tuple[Case, float] | None:
    """The best so far among several settings, and its time."""
    rounds = contest.rules.read(stored_rounds(history))
    ranked, table = _ranked(contest, rounds)
    for case in ranked if contest.cases[1:] else ():
        if table[case.id].verdict == "best":
            return case, typical_seconds(rounds[case.id])
    return None


def is_only_read_anew(contest: Contest, history: History) -> bool:
    """Reading a command's stored output in another way measures nothing."""
    readings = {found.reading for rounds in history.values() for found in rounds if found}
    return contest.rules.reading is not None and contest.rules.reading.digest not in readings


def next_request(case: Case, history: History) -> Request:
    """At the cap, a point can still pace a newer rival, as a reference."""
    count = len(history[case.id])
    return Request.given(history, case, count if count < MOST_ROUNDS else None)


def may_go_on(ratio: Ratio, pair: tuple[Case, Case], contest: Contest, history: History) -> bool:
    looks_tied = max(ratio.value, 1 / ratio.value) <= 1 + contest.rules.precision
    cap = ROUNDS_FOR_A_TIE if looks_tied else MOST_ROUNDS
    return ratio.rounds < cap and any(len(history[case.id]) < MOST_ROUNDS for case in pair)
