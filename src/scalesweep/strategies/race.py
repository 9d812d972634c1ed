"""The rounds that every point is owed, and further ones where they change what a reader learns."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from scalesweep.model.contests import Case, Contest, History, Proposal, Request, Why, stored_rounds
from scalesweep.model.risks import ENOUGH_ROUNDS
from scalesweep.model.rounds import BUSY, status_of
from scalesweep.model.sweeps import MOST_ROUNDS
from scalesweep.stats.ratios import WIDEST_QUOTED, Ratio, time_ratio
from scalesweep.store.digests import digest
from scalesweep.tables.standings import is_ranked, plainest, standings, times_of, yardstick
from scalesweep.worker.report import Status

ROUNDS_FOR_A_TIE = 5
"""The cap for a rival whose ratio lies within the precision, or is lost in its scatter."""
ROUNDS_FOR_A_VERDICT, ROUNDS_FOR_A_TABLE = 10, 6
"""The caps for narrowing an interval that decides nothing."""
MOST_ATTEMPTS = 3
"""At one round, while the machine is busy."""

Pair = tuple[Case, Case]


class _Field:
    """The correct points of a contest, as its stored rounds show them."""

    def __init__(self, contest: Contest, history: History) -> None:
        self.contest, self.history, rules = contest, history, contest.rules
        rounds = rules.read(stored_rounds(history))
        self.cases = {
            case.id: case
            for case in contest.cases
            if rounds.get(case.id) and status_of(rounds[case.id], rules.tolerance)[0] == Status.OK
        }
        self.times = {
            key: times_of(key, c.allocation, rounds[key]) for key, c in self.cases.items()
        }
        ranked = [times for times in self.times.values() if is_ranked(times.rounds, rules)]
        self.standings = standings(ranked, rules)

    @cached_property
    def leader(self) -> Case | None:
        return next((self.cases[key] for key, each in self.standings.items() if each.leads), None)

    def close_calls(self) -> list[Pair]:
        """The leader with those that are neither clearly slower nor clearly tied."""
        if (best := self.leader) is None:
            return []
        return [
            (best, self.cases[key])
            for key, standing in self.standings.items()
            if not standing.leads
            and is_open(standing.relative, (best, self.cases[key]), self.contest, self.history)
        ]

    def gain(self) -> list[Pair]:
        """The two whose ratio the verdict gives. The leader's time is quoted in any case."""
        if (best := self.leader) is None:
            return []
        rules, points = self.contest.rules, [case.point for case in self.cases.values()]
        plain = points[0] if rules.screened else plainest(points, best.roles, rules.plain)
        return [(best, self.cases[yardstick(self.standings, plain.id, rules.precision) or best.id])]

    def with_their_base(self, series: list[str]) -> list[Pair]:
        times = [self.times[key] for key in series if key in self.times]
        if len({each.cores for each in times}) < 2:
            return []
        base = min(times, key=lambda each: (each.cores, each.seconds))
        return [(self.cases[base.id], self.cases[each.id]) for each in times if each is not base]

    def lacks_rounds(self, pair: Pair, in_a_table: bool = False) -> bool:
        one, other = (self.times[case.id] for case in pair)
        ratio = None if one is other else time_ratio(one, other, self.contest.rules.risk)
        return is_unfit_to_quote(ratio, pair, self.history, in_a_table)


def propose(
    contest: Contest, history: History, gives_a_gain: bool = True, series: Iterable[list[str]] = ()
) -> Proposal | None:
    """`series` are the ids of the points in each scaling table."""
    proposal = owed_rounds(contest, history) or busy_rounds(contest, history)
    if proposal or len(contest.cases) < 2 or not may_race(contest, history):
        return proposal
    field = _Field(contest, history)
    gains = field.gain() if gives_a_gain else []
    unfit = [pair for pair in gains if field.lacks_rounds(pair, contest.is_a_smaller_size)]
    for ids in series:
        unfit += [pair for pair in field.with_their_base(ids) if field.lacks_rounds(pair, True)]
    return further_rounds(field.close_calls(), unfit, history, field.leader)


def may_race(contest: Contest, history: History) -> bool:
    """Not with a number of rounds, nor if a command's stored output is only read in another way."""
    readings = {found.reading for rounds in history.values() for found in rounds if found}
    reading = contest.rules.reading
    return contest.rules.rounds == "auto" and (reading is None or reading.digest in readings)


def owed_rounds(contest: Contest, history: History) -> Proposal | None:
    """One of each point at a time."""
    earliest: dict[str, Request] = {}
    for request in contest.owed(history):
        earliest.setdefault(request.case.id, request)
    if not earliest:
        return None
    requests = list(earliest.values())
    return Proposal(
        requests,
        reference=_most_met(requests, [request.case for request in requests], history),
        hash_seed=_usual_seed(contest, requests[0].round),
    )


def _usual_seed(contest: Contest, index: int | None) -> str:
    """Rounds that may be compared without having met get one seed: those of a point that is added
    later, of two results folders, or of problems that turn out to be settings of one.
    """
    if contest.exploration:  # Its heats are many, and each holds a reference.
        return ""
    owner = contest.title if contest.cases[1:] else contest.sweep
    return str(1 + int(digest([owner, index]), 16) % (2**32 - 1))


def _most_met(requests: list[Request], among: Sequence[Case], history: History) -> Case | None:
    """The rival that linked the earlier heats links the next ones too, so that their ratios add."""
    cases = {case.id: case for case in among if case.id in history}
    rounds = [found for request in requests for found in history[request.case.id] if found]
    met = Counter(rival for found in rounds for rival in found.rivals if rival in cases)
    return cases[met.most_common(1)[0][0]] if met else None


def busy_rounds(contest: Contest, history: History) -> Proposal | None:
    """A point with a round that stayed busy has shown that trying again does not help."""
    requests, seed = [], ""
    for case in contest.cases:
        rounds = history.get(case.id, ())
        busy = [(at, found) for at, found in enumerate(rounds) if found and BUSY in found.flags]
        again = [(at, found) for at, found in busy if found.attempt]
        if again and not case.identity.once and all(f.attempt < MOST_ATTEMPTS for _, f in again):
            index, found = again[0]
            requests.append(replace(Request.given(history, case, index), replaces=found))
            seed = seed or found.hash_seed
    if not requests:
        return None
    reference = _most_met(requests, contest.cases, history)
    return Proposal(requests, reference=reference, why=Why.BUSY, hash_seed=seed)


def further_rounds(
    close: list[Pair], unfit: list[Pair], history: History, reference: Case | None
) -> Proposal | None:
    cases = {case.id: case for pair in (*close, *unfit) for case in pair}
    if not cases:
        return None
    return Proposal(
        [next_request(case, history) for case in cases.values()],
        reference=cases.get(reference.id) if reference else None,
        why=Why.CLOSE_CALL if close else Why.QUOTED,
    )


def leader(contest: Contest, history: History) -> tuple[Case, float] | None:
    """The best so far among several settings, and its time."""
    if contest.across or len(contest.cases) < 2:
        return None
    field = _Field(contest, history)
    return (field.leader, field.times[field.leader.id].seconds) if field.leader else None


def next_request(case: Case, history: History) -> Request:
    """At the cap, a point can still pace a newer rival, as a reference."""
    count = len(history[case.id])
    return Request.given(history, case, count if count < MOST_ROUNDS else None)


def is_open(
    ratio: Ratio, pair: Pair, contest: Contest, history: History, proves_ties: bool = False
) -> bool:
    """Whether further rounds may settle which of the two is the faster, or that neither is."""
    precision, fewest = contest.rules.precision, min(len(history[case.id]) for case in pair)
    if ratio.outcome(precision) != "inconclusive" or fewest >= MOST_ROUNDS:
        return False
    if ratio.busy:
        return fewest < (ROUNDS_FOR_A_TIE if ratio.has_interval else ENOUGH_ROUNDS)
    gap = max(ratio.value, 1 / ratio.value)
    if proves_ties and gap <= 1 + precision:
        return ratio.rounds < ROUNDS_FOR_A_VERDICT
    is_worth_it = gap > 1 + precision and ratio.could_narrow_to(gap, MOST_ROUNDS)
    return ratio.rounds < (MOST_ROUNDS if is_worth_it else ROUNDS_FOR_A_TIE)


def is_unfit_to_quote(
    ratio: Ratio | None, pair: Pair, history: History, in_a_table: bool = False
) -> bool:
    """And may get more rounds. Without a ratio, the time of one point is quoted."""
    fewest = min(len(history[case.id]) for case in pair)
    if ratio is None or ratio.busy:
        return fewest < ENOUGH_ROUNDS
    if ratio.rounds < ENOUGH_ROUNDS:
        return fewest < MOST_ROUNDS
    if in_a_table and not ratio.could_narrow_to(math.sqrt(WIDEST_QUOTED), ROUNDS_FOR_A_TABLE):
        return False
    cap = ROUNDS_FOR_A_TABLE if in_a_table else ROUNDS_FOR_A_VERDICT
    return fewest < cap and not ratio.is_fit_to_quote
