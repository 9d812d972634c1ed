"""The rounds that every point is owed, and further ones where they change what a reader learns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from scalesweep.analysis.columns import OF_A_SERIES
from scalesweep.analysis.decision import Decision, by_input
from scalesweep.analysis.gaps import Gap, gaps_of_a_decision
from scalesweep.analysis.limits import assessed, is_hopeless
from scalesweep.analysis.plain_answers import answers_to_repeat
from scalesweep.analysis.results import PointResult, results_of
from scalesweep.analysis.scaling import series_in
from scalesweep.core.conditions import names_used
from scalesweep.core.contests import (
    Case,
    Contest,
    History,
    Pairing,
    Proposal,
    Request,
    Why,
    stored_rounds,
)
from scalesweep.core.goals import ENOUGH_ROUNDS, Goal
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY, has_had_only_a_first_look
from scalesweep.core.sweeps import MOST_ROUNDS, Rules
from scalesweep.engine.heats.seating import MOST_RIVALS
from scalesweep.engine.planning.sweeps import Strategy
from scalesweep.stats.ratios import Ratio
from scalesweep.stats.times import Times
from scalesweep.store.digests import digest

ROUNDS_FOR_A_TIE = 5
"""The cap for a rival whose ratio lies within the precision, or is lost in its scatter."""
ROUNDS_FOR_A_VERDICT, ROUNDS_FOR_A_TABLE = 10, 6
"""The caps for narrowing an interval that decides nothing."""
SMALL_GAPS, ROUNDS_FOR_A_SMALL_GAP = (1.05, 1.5), 6
"""Where arrays lie can make such a gap, either way. Three rounds then often agree by chance."""
DOUBT_IN_A_TABLE = 1.3
"""The most. A speed-up is read against the ideal one, however large it is."""
NEAR_A_LIMIT = 0.1
"""The shortfall within which noise may have broken a limit: about a fifth beyond it."""
LARGEST_MISMATCH = 1.1
"""The factor by which the quotient of two times may stand for their ratio from turns."""
MOST_ATTEMPTS = 3
"""At one round, while the machine is busy."""

Pair = tuple[Case, Case]


class Racing(Strategy):
    """A strategy whose points race each other, unless it says otherwise."""

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        return propose(contest, history)

    def leader(self, contest: Contest, history: History) -> tuple[Case, float] | None:
        if contest.whole or len(contest.cases) < 2 or contest.rules.goal.across:
            return None
        field = _Field(contest, history)
        best = field.decision.leader
        return (field.cases[best.id], best.seconds) if best else None

    def gaps(self, contest: Contest, history: History) -> list[Pairing]:
        if not all(any(history.get(case.id, [True])) for case in contest.cases):
            return []
        gaps = gaps_of_a_decision(_Field(contest, history).decision) if contest.cases[1:] else ()
        return pairings_of(islice((gap for gap in gaps if gap.is_likely), 1), contest)


def pairings_of(gaps: Iterable[Gap], contest: Contest) -> list[Pairing]:
    cases = {case.id: case for case in contest.cases}
    return [Pairing((cases[g.slow.id], cases[g.fast.id]), g.ratio.value, g.is_clear) for g in gaps]


def results_in(cases: Iterable[Case], history: History, rules: Rules) -> list[PointResult]:
    """What the stored rounds say of each case, before it is held to any other."""
    return results_of((case.point for case in cases), stored_rounds(history), rules)


def _correct_cases(contest: Contest, history: History) -> list[Case]:
    results = zip(contest.cases, results_in(contest.cases, history, contest.rules), strict=True)
    return [case for case, result in results if result.status == Status.OK]


class _Field:
    """A contest's decision as its stored rounds show it, and the pairs that it leaves open."""

    def __init__(self, contest: Contest, history: History) -> None:
        self.contest, self.history = contest, history
        self.cases, rules = {case.id: case for case in contest.cases}, contest.rules
        if len({case.allocation.cores(case.allocation.nodes) for case in contest.cases}) < 2:
            # Its base is in another contest, so only the tables can judge such a limit.
            limits = [e for e in rules.goal.limits if names_used(e).isdisjoint(OF_A_SERIES)]
            rules = replace(rules, goal=replace(rules.goal, limits=limits))
        # A search's final comes without the first rounds.
        results = assessed(
            results_in(contest.cases, history, replace(rules, screened=False)), rules
        )
        self.decision = Decision(by_input(results, rules.goal), rules)

    def pair(self, one: PointResult, other: PointResult) -> Pair:
        """Two settings on the input that has had the fewest rounds."""
        pairs = zip(self.decision.settings[one], self.decision.settings[other], strict=True)
        first, second = min(pairs, key=lambda pair: min(len(each.rounds) for each in pair))
        return self.cases[first.id], self.cases[second.id]

    def _rivals(self) -> list[tuple[PointResult, PointResult, Ratio]]:
        best, standings = self.decision.leader, self.decision.standings.items()
        return [(best, each, own.relative) for each, own in standings if best and each is not best]

    def close_calls(self) -> list[Pair]:
        """The leader with those that are neither clearly slower nor clearly tied."""
        unclear, most = self._rivals(), MOST_ROUNDS
        if self.contest.rules.goal.is_a_trade_off:
            unclear, most = self.decision.open_pairs, ROUNDS_FOR_A_TIE
        pairs = ((self.pair(one, other), ratio) for one, other, ratio in unclear)
        return [
            pair
            for pair, ratio in pairs
            if ratio.rounds < most and is_open(ratio, pair, self.contest, self.history)
        ]

    def near_a_limit(self) -> list[Pair]:
        """Those that would win but for a limit, which noise alone may have put them beyond."""
        return [
            (self.cases[result.id], self.cases[result.id])
            for result in self.decision.results
            if result.status == Status.OK and result.misses and len(result.rounds) < ENOUGH_ROUNDS
            if all(miss.shortfall < NEAR_A_LIMIT for miss in result.misses)
            if self._could_win(result)
        ]

    def _could_win(self, result: PointResult) -> bool:
        goal, best, column = self.contest.rules.goal, self.decision.leader, self.decision.columns[0]
        if not goal.limits or best is None or goal.across or goal.is_a_trade_off:
            return bool(goal.limits)
        return result.cost(column) < best.cost(column)

    def unfit_gain(self) -> list[Pair]:
        """The two whose ratio the verdict gives. The leader's time is quoted in any case."""
        best, rival = self.decision.leader, self.decision.yardstick
        if best is None or self.contest.rules.goal.is_a_trade_off:
            return []
        ratio = self.decision.standings[rival].relative if rival else None
        pair = self.pair(best, rival or best)
        is_unfit = is_unfit_to_quote(ratio, pair, self.history, self.contest.is_a_smaller_size)
        return [pair] if is_unfit else []

    def unfit_for_a_table(self) -> list[Pair]:
        """The points of each scaling series, each with its base."""
        pairs = (
            ((self.cases[series.line[0].id], self.cases[result.id]), series.ratio(result))
            for series in series_in(self.decision.results, self.contest.rules)
            for result in series.line[1:]
            if not series.power
        )
        return [pair for pair, ratio in pairs if is_unfit_to_quote(ratio, pair, self.history, True)]

    def not_adding_up(self) -> list[Pair]:
        """The leader with those whose time, within its own samples, cannot have its ratio."""
        if not self.decision.columns[0].is_time or self.contest.rules.goal.across:
            return []
        is_one_heat = len(self.cases) <= MOST_RIVALS
        pairs = ((self.pair(one, other), ratio) for one, other, ratio in self._rivals())
        return [
            pair
            for pair, ratio in pairs
            if (is_one_heat or ratio.has_interval) and does_not_add_up(ratio, pair, self.history)
        ]


def propose(
    contest: Contest, history: History, gives_a_gain: bool = True, gives_tables: bool = False
) -> Proposal | None:
    """The flags say whether the winner's gain is quoted, and whether each scaling series is."""
    proposal = owed_rounds(contest, history) or busy_rounds(contest, history)
    if proposal or len(contest.cases) < 2 or not may_race(contest, history):
        return proposal
    field = _Field(contest, history)
    unfit = field.unfit_gain() if gives_a_gain else []
    unfit += field.unfit_for_a_table() if gives_tables else []
    close, best = [*field.close_calls(), *field.near_a_limit()], field.decision.leader
    unfit = unfit if close or unfit else field.not_adding_up()
    proposal = further_rounds(close, unfit, history, field.cases[best.id] if best else None)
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
    readings = {round_.reading for rounds in history.values() for round_ in rounds if round_}
    reading = contest.rules.reading
    return contest.rules.rounds == "auto" and (reading is None or reading.digest in readings)


def owed_rounds(contest: Contest, history: History) -> Proposal | None:
    """One of each point at a time."""
    earliest: dict[str, Request] = {}
    for request in contest.owed(history):
        earliest.setdefault(request.case.id, request)
    if not earliest:
        return (
            _rounds_after_a_first_look(contest, history)
            or _round_to_repeat_an_answer(contest, history)
            or _rounds_for_percentiles(contest, history)
        )
    lowest = (
        sorted(earliest.values(), key=lambda r: r.round or 0) if contest.rules.goal.across else []
    )
    requests = _on_one_input(Proposal(lowest or [*earliest.values()]), contest.rules.goal).requests
    return Proposal(
        requests,
        reference=_most_met(requests, [request.case for request in requests], history),
        hash_seed=_usual_seed(contest, requests[0].round),
    )


def _one_more(case: Case, history: History, rules: Rules) -> Request:
    """A further round, or the last one again where their number is fixed."""
    rounds = history[case.id]
    request = Request.given(history, case, len(rounds))
    if rules.rounds == "auto" or (rules.screened and len(rounds) == 1):
        return request
    return replace(request, round=len(rounds) - 1, replaces=rounds[-1])


def _rounds_after_a_first_look(contest: Contest, history: History) -> Proposal | None:
    """It could have missed a pause, or ended before a kernel had reached its speed."""
    rules, stored = contest.rules, stored_rounds(history)
    ids = {key for key, rounds in stored.items() if has_had_only_a_first_look(rounds)}
    if rules.is_quick or not ids:
        return None
    correct = [case for case in _correct_cases(contest, history) if case.id in ids]
    requests = [_one_more(case, history, rules) for case in correct]
    return _on_one_input(Proposal(requests, why=Why.FIRST_LOOK), rules.goal) if requests else None


def _round_to_repeat_an_answer(contest: Contest, history: History) -> Proposal | None:
    """Of a plain setting from which others differ, since its inputs may be drawn anew each time."""
    points = [case.point for case in contest.cases]
    wanted = answers_to_repeat(points, stored_rounds(history), contest.rules)
    for case in (case for case in contest.cases if case.id in wanted):
        return Proposal([_one_more(case, history, contest.rules)], why=Why.ANSWER)
    return None


def _rounds_for_percentiles(contest: Contest, history: History) -> Proposal | None:
    """Of points that were measured before one was asked for. A fixed number of rounds stays."""
    rules, goal, requests = contest.rules, contest.rules.goal, []
    cases = contest.cases if goal.least_calls else []
    for case, result in zip(cases, results_in(cases, history, rules) if cases else (), strict=True):
        times, rounds = Times(case.id, result.rounds), result.rounds
        if result.status != Status.OK:
            continue
        has_enough = sum(round_.single_call_count for round_ in times.counted) >= goal.least_calls
        was_asked = any(round_.calls_asked >= goal.least_calls for round_ in rounds)
        if not (has_enough or was_asked or case.identity.once or is_hopeless(goal, times.seconds)):
            requests.append(_one_more(case, history, rules))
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
    rounds = [round_ for request in requests for round_ in history[request.case.id] if round_]
    met = Counter(rival for round_ in rounds for rival in round_.rivals if rival in cases)
    return cases[met.most_common(1)[0][0]] if met else None


def busy_rounds(contest: Contest, history: History) -> Proposal | None:
    """Busy rounds of correct points, unless one of them has stayed busy at its last try."""
    if contest.rules.is_quick:
        return None
    requests, seed = [], ""
    was_busy = any(BUSY in each.flags for own in history.values() for each in own if each)
    for case in _correct_cases(contest, history) if was_busy else ():
        rounds = history[case.id]
        busy = [(at, round_) for at, round_ in enumerate(rounds) if round_ and BUSY in round_.flags]
        again = [(at, round_) for at, round_ in busy if round_.attempt]
        if again and not case.identity.once and all(f.attempt < MOST_ATTEMPTS for _, f in again):
            index, round_ = again[0]
            requests.append(replace(Request.given(history, case, index), replaces=round_))
            seed = seed or round_.hash_seed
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


def next_request(case: Case, history: History) -> Request:
    """At the cap, a point can still pace a newer rival, as a reference."""
    count = len(history[case.id])
    return Request.given(history, case, count if count < MOST_ROUNDS else None)


def is_open(
    ratio: Ratio, pair: Pair, contest: Contest, history: History, is_a_gate: bool = False
) -> bool:
    """Whether further rounds may settle which of the two is the faster, or that neither is."""
    precision, fewest = contest.rules.precision, min(len(history[case.id]) for case in pair)
    if ratio.outcome(precision) != "inconclusive" or fewest >= MOST_ROUNDS:
        return False
    if ratio.busy:
        return fewest < (ROUNDS_FOR_A_TIE if ratio.has_interval else ENOUGH_ROUNDS)
    if is_a_gate and ratio.value > 1 + precision:  # Left like this, it fails the comparison.
        return True
    if is_a_gate and ratio.gap <= 1 + precision:
        return ratio.rounds < ROUNDS_FOR_A_VERDICT
    is_worth_it = ratio.gap > 1 + precision and ratio.could_narrow_to(ratio.gap, MOST_ROUNDS)
    return ratio.rounds < (MOST_ROUNDS if is_worth_it else ROUNDS_FOR_A_TIE)


def is_unfit_to_quote(
    ratio: Ratio | None, pair: Pair, history: History, in_a_table: bool = False
) -> bool:
    """True if the interval is too wide and rounds remain. Without a ratio, one time is quoted."""
    fewest = min(len(history[case.id]) for case in pair)
    if ratio is None or ratio.busy:
        return fewest < ENOUGH_ROUNDS
    if ratio.is_exact or not ratio.is_a_factor:
        return False
    if ratio.rounds < ENOUGH_ROUNDS:
        return fewest < MOST_ROUNDS
    if does_not_add_up(ratio, pair, history):
        return True
    could_be_none = ratio.low <= 1 <= ratio.high
    is_small = SMALL_GAPS[0] < ratio.gap < SMALL_GAPS[1] and not could_be_none
    if is_small and not in_a_table and fewest < ROUNDS_FOR_A_SMALL_GAP:
        return True
    doubt = min(ratio.tolerable_doubt, DOUBT_IN_A_TABLE) if in_a_table else ratio.tolerable_doubt
    cap = ROUNDS_FOR_A_TABLE if in_a_table else ROUNDS_FOR_A_VERDICT
    is_hopeful = ratio.could_narrow_to(doubt, cap) or not (in_a_table or ratio.has_interval)
    return fewest < cap and is_hopeful and not ratio.is_known_within(doubt)


def does_not_add_up(ratio: Ratio, pair: Pair, history: History) -> bool:
    """True if two times are far from their ratio, and may be measured together again."""
    cap = ROUNDS_FOR_A_TIE if ratio.has_interval else ENOUGH_ROUNDS
    is_off = not ratio.is_the_quotient or ratio.mismatch > LARGEST_MISMATCH
    return is_off and min(len(history[case.id]) for case in pair) < cap
