"""The rounds that every point is owed, and further ones where they change what a reader learns."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from scalesweep.analysis.costs import cost_ratio, costs_of, has_a_value
from scalesweep.analysis.decision import is_correct, plainest, times_of, yardstick
from scalesweep.analysis.limits import is_hopeless, misses_of
from scalesweep.analysis.ranking import Ranking, entries_of
from scalesweep.core.contests import Case, Contest, History, Proposal, Request, Why, stored_rounds
from scalesweep.core.goals import ENOUGH_ROUNDS, Goal
from scalesweep.core.rounds import BUSY
from scalesweep.core.sweeps import MOST_ROUNDS
from scalesweep.stats.ratios import WIDEST_QUOTED, Ratio, time_ratio
from scalesweep.stats.times import Times
from scalesweep.store.digests import digest

ROUNDS_FOR_A_TIE = 5
"""The cap for a rival whose ratio lies within the precision, or is lost in its scatter."""
ROUNDS_FOR_A_VERDICT, ROUNDS_FOR_A_TABLE = 10, 6
"""The caps for narrowing an interval that decides nothing."""
NEAR_A_LIMIT = 0.1
"""As a shortfall, which is about a fifth beyond it."""
MOST_ATTEMPTS = 3
"""At one round, while the machine is busy."""

Pair = tuple[Case, Case]


class _Field:
    """The correct points of a contest, as its stored rounds show them."""

    def __init__(self, contest: Contest, history: History) -> None:
        self.contest, self.history, rules = contest, history, contest.rules
        rounds = rules.read(stored_rounds(history))
        self.cases = {c.id: c for c in contest.cases if is_correct(rounds.get(c.id, ()), rules)}
        self.times = {
            key: times_of(key, c.allocation, rounds[key]) for key, c in self.cases.items()
        }
        inputs = {rules.goal.input_of(case.point.parameters) for case in contest.cases}
        self.ranking = Ranking(entries_of(self.times.values(), rules, len(inputs)), rules)

    @cached_property
    def leader(self) -> Case | None:
        return self.cases[key] if (key := self.ranking.leader) else None

    def pair(self, one: str, other: str) -> Pair:
        """Two settings on the input that has had the fewest rounds."""
        entries = self.ranking.entries
        pairs = zip(entries[one], entries[other], strict=True)
        first, second = min(pairs, key=lambda pair: min(len(each.rounds) for each in pair))
        return self.cases[first.id], self.cases[second.id]

    def close_calls(self) -> list[Pair]:
        """The leader with those that are neither clearly slower nor clearly tied."""
        ranking, most = self.ranking, MOST_ROUNDS
        if (best := ranking.leader) is None:
            return []
        unclear = [(best, key, s.relative) for key, s in ranking.standings.items() if not s.leads]
        if self.contest.rules.goal.is_a_trade_off:
            unclear, most = list(ranking.open_pairs()), ROUNDS_FOR_A_TIE
        pairs = ((self.pair(one, other), ratio) for one, other, ratio in unclear)
        return [
            pair
            for pair, ratio in pairs
            if ratio.rounds < most and is_open(ratio, pair, self.contest, self.history)
        ]

    def near_a_limit(self) -> list[Pair]:
        """Those that would win but for a limit, which noise alone may have put them beyond."""
        rules, found = self.contest.rules, []
        for key, times in self.times.items() if rules.goal.limits else ():
            misses = misses_of(times, rules, list(self.times.values()))
            is_near = misses and all(miss.shortfall < NEAR_A_LIMIT for miss in misses)
            if is_near and len(times.rounds) < ENOUGH_ROUNDS and self._could_win(times):
                found.append((self.cases[key], self.cases[key]))
        return found

    def _could_win(self, times: Times) -> bool:
        rules, best = self.contest.rules, self.ranking.leader
        if best is None or rules.goal.across or rules.goal.is_a_trade_off:
            return True
        if not has_a_value(times, rules.goal.objective):
            return False
        own = costs_of(times, rules.goal.objective, rules)
        return cost_ratio(own, self.ranking.costs[0][best], rules.risk).value < 1

    def unfit_gain(self) -> list[Pair]:
        """The two whose ratio the verdict gives. The leader's time is quoted in any case."""
        ranking, rules = self.ranking, self.contest.rules
        if (best := self.leader) is None or rules.goal.is_a_trade_off:
            return []
        on_its_input = rules.goal.input_of(best.point.parameters)
        points = [
            case.point
            for case in self.cases.values()
            if rules.goal.input_of(case.point.parameters) == on_its_input
        ]
        plain = points[0] if rules.screened else plainest(points, best.roles, rules.plain)
        rival = yardstick(ranking.standings, plain.id, rules.precision)
        ratio = ranking.standings[rival].relative if rival else None
        pair = self.pair(best.id, rival or best.id)
        is_unfit = is_unfit_to_quote(ratio, pair, self.history, self.contest.is_a_smaller_size)
        return [pair] if is_unfit else []

    def unfit_for_a_table(self, series: list[str]) -> list[Pair]:
        """Of a scaling series, each with its base."""
        rules, times = self.contest.rules, [self.times[key] for key in series if key in self.times]
        if len({each.cores for each in times}) < 2:
            return []
        base, unfit = min(times, key=lambda each: (each.cores, each.seconds)), []
        for each in (each for each in times if each is not base):
            pair = self.cases[base.id], self.cases[each.id]
            if is_unfit_to_quote(time_ratio(base, each, rules.risk), pair, self.history, True):
                unfit.append(pair)
        return unfit


def propose(
    contest: Contest, history: History, gives_a_gain: bool = True, series: Iterable[list[str]] = ()
) -> Proposal | None:
    """`series` are the ids of the points in each scaling table."""
    proposal = owed_rounds(contest, history) or busy_rounds(contest, history)
    if proposal or len(contest.cases) < 2 or not may_race(contest, history):
        return proposal
    field = _Field(contest, history)
    unfit = field.unfit_gain() if gives_a_gain else []
    unfit += [pair for ids in series for pair in field.unfit_for_a_table(ids)]
    close = [*field.close_calls(), *field.near_a_limit()]
    proposal = further_rounds(close, unfit, history, field.leader)
    return proposal and _on_one_input(proposal, contest.rules.goal)


def _on_one_input(proposal: Proposal, goal: Goal) -> Proposal:
    """Only points that solve one problem share a heat. The others are proposed again after it."""
    if not goal.across:
        return proposal
    name = goal.input_of(proposal.requests[0].case.point.parameters)
    requests = [r for r in proposal.requests if goal.input_of(r.case.point.parameters) == name]
    reference = proposal.reference
    is_on_it = reference and goal.input_of(reference.point.parameters) == name
    return replace(proposal, requests=requests, reference=reference if is_on_it else None)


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
        return _rounds_for_percentiles(contest, history)
    lowest = (
        sorted(earliest.values(), key=lambda r: r.round or 0) if contest.rules.goal.across else []
    )
    requests = _on_one_input(Proposal(lowest or [*earliest.values()]), contest.rules.goal).requests
    return Proposal(
        requests,
        reference=_most_met(requests, [request.case for request in requests], history),
        hash_seed=_usual_seed(contest, requests[0].round),
    )


def _rounds_for_percentiles(contest: Contest, history: History) -> Proposal | None:
    """Of points that were measured before one was asked for. A fixed number of rounds stays."""
    rules, goal, requests = contest.rules, contest.rules.goal, []
    read = rules.read(stored_rounds(history)) if goal.least_calls else {}
    for case in (case for case in contest.cases if is_correct(read.get(case.id, ()), rules)):
        times, rounds = Times(case.id, read[case.id]), read[case.id]
        has_enough = sum(found.single_call_count for found in times.counted) >= goal.least_calls
        was_asked = any(found.calls_asked >= goal.least_calls for found in rounds)
        if not (has_enough or was_asked or case.identity.once or is_hopeless(goal, times.seconds)):
            request = Request.given(history, case, len(rounds))
            if rules.rounds != "auto" and not (rules.screened and len(rounds) == 1):
                request = replace(request, round=len(rounds) - 1, replaces=history[case.id][-1])
            requests.append(request)
    return _on_one_input(Proposal(requests, why=Why.PERCENTILE), goal) if requests else None


def _usual_seed(contest: Contest, index: int | None) -> str:
    """Rounds that may be compared without having met get one seed: those of a point that is added
    later, or of two results folders.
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
    proposal = Proposal(requests, reference=reference, why=Why.BUSY, hash_seed=seed)
    return _on_one_input(proposal, contest.rules.goal)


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
    if contest.whole or len(contest.cases) < 2 or contest.rules.goal.across:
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
    if ratio.is_exact or not ratio.is_a_factor:
        return False
    if ratio.rounds < ENOUGH_ROUNDS:
        return fewest < MOST_ROUNDS
    if in_a_table and not ratio.could_narrow_to(math.sqrt(WIDEST_QUOTED), ROUNDS_FOR_A_TABLE):
        return False
    cap = ROUNDS_FOR_A_TABLE if in_a_table else ROUNDS_FOR_A_VERDICT
    return fewest < cap and not ratio.is_fit_to_quote
