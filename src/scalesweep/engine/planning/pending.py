"""Which contests must run, judged from the stores themselves."""

from dataclasses import dataclass, field

from scalesweep.core.contests import Case, Contest, Request
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY, STOPPED_EARLY, Round
from scalesweep.engine.planning.plan import Plan
from scalesweep.engine.profiling.profiler import asked_for
from scalesweep.store.cache import Cache
from scalesweep.store.format import DamagedStore, store_name
from scalesweep.store.profiles import profile_path
from scalesweep.store.rounds import read_round

MISSING = "not measured"
_MOST_REMEMBERED = 200_000


@dataclass(frozen=True)
class Due:
    request: Request
    reason: str
    is_owed: bool = True


@dataclass
class Pending:
    is_forced: bool = False
    groups: list[list[Contest]] = field(default_factory=list)
    """Contests that share a point stay together: a round for one may reopen the other."""
    due: dict[str, Due] = field(default_factory=dict)
    """By store, so that a point in two sweeps is there once. A race may add to these."""
    replacing: dict[str, str] = field(default_factory=dict)
    """Stores that exist but no longer count, each with the reason."""
    exploring: list[Contest] = field(default_factory=list)
    """Those that may choose further points."""
    unprofiled: set[str] = field(default_factory=set)
    """The ids of points that lack nothing but their profile."""


class _Survey:
    def __init__(self, plan: Plan, measure_all: bool) -> None:
        self.store_index, self.secrets = plan.store_index, plan.secrets
        self.retry, self.measure_all = plan.config.retry, measure_all
        self.repeats_the_unseen = not plan.config.keep_untraced
        self.pending = Pending(is_forced=measure_all)
        self.verified = Cache("verified", bool, _MOST_REMEMBERED)
        self.finished = Cache("finished", bool, spare=1000)

    def is_open(self, contest: Contest) -> bool:
        fingerprint = self._fingerprint(contest)
        if fingerprint is not None and fingerprint in self.finished:
            return False
        history = {case.id: self._rounds(case, contest) for case in contest.cases}
        proposal = contest.propose(history)
        if proposal is None:
            if unprofiled := [
                e.id for e in asked_for(contest, history) if not self._has_profile(e)
            ]:
                self.pending.unprofiled.update(unprofiled)
                return True
            self.finished.put(fingerprint, True)
            return False
        if contest.exploration:
            self.pending.exploring.append(contest)
        usual = str(proposal.why or MISSING)
        for request in contest.owed(history) or proposal.requests:
            if request.round is not None:
                store = store_name(request.case.folder, request.case.id, request.round)
                reason = self.pending.replacing.get(store, usual)
                self.pending.due.setdefault(store, Due(request, reason, not proposal.is_race))
        return True

    def _fingerprint(self, contest: Contest) -> list[object] | None:
        """All that decides whether a contest is finished. None if it plainly is not."""
        fingerprint: list[object] = [
            contest.strategy.key,
            contest.strategy,
            contest.is_a_smaller_size,
            contest.whole and [contest.whole.axes, contest.whole.study.size],
            vars(contest.rules),
            self.retry,
            self.repeats_the_unseen,
        ]
        if exploration := contest.exploration:
            fingerprint += [exploration.state]
        for case in contest.cases:
            stamps = self.store_index.stamps(case.folder, case.id)
            if self.measure_all or not stamps:
                return None
            fingerprint += [case.id, stamps, vars(case.limits)]
            if contest.profile is True:
                fingerprint.append(self._has_profile(case))
        return fingerprint

    def _rounds(self, case: Case, contest: Contest) -> list[Round | None]:
        stamps = self.store_index.stamps(case.folder, case.id)
        return [
            self._round(case, index, stamps[index], contest) if index in stamps else None
            for index in self.store_index.rounds_wanted(case.folder, case.id, contest.rules)
        ]

    def _round(self, case: Case, index: int, stamp: list[int], contest: Contest) -> Round | None:
        """Checksums are verified only when a store's size or times have changed."""
        store = store_name(case.folder, case.id, index)
        if self.measure_all:
            self.pending.replacing[store] = "--forceall"
            return None
        unseen = [store, stamp] not in self.verified
        try:
            found = read_round(self.store_index.results / store, verify=unseen)
        except DamagedStore:
            self.pending.replacing[store] = "damaged store"
            return None
        if unseen:
            self.verified.put([store, stamp], True)
        reason = _reason_to_repeat(case, found, self.retry)
        if self.repeats_the_unseen and found.traced.unseen:
            reason = "not traced"
        if STOPPED_EARLY in found.flags and not contest.rules.screened:
            reason = "a search stopped it early"
        if (reading := contest.rules.reading) and reading.misses_masked_text(found, self.secrets):
            reason = "a new pattern reads masked text"
        if reason:
            self.pending.replacing[store] = reason
            return None
        return found

    def _has_profile(self, case: Case) -> bool:
        return profile_path(self.store_index.results, case.folder, case.id).exists()


def find_pending(plan: Plan, measure_all: bool = False) -> Pending:
    survey = _Survey(plan, measure_all)
    is_open = [survey.is_open(contest) for contest in plan.contests]
    if any(is_open):
        survey.pending.groups = [
            [plan.contests[place] for place in group]
            for group in _sharing_points(plan.contests)
            if any(is_open[place] for place in group)
        ]
    survey.verified.save()
    survey.finished.save()
    return survey.pending


def _sharing_points(contests: list[Contest]) -> list[list[int]]:
    """The contests' places, in groups between which no point is shared."""
    group_of = [{place} for place in range(len(contests))]
    first_user: dict[str, int] = {}
    for place, contest in enumerate(contests):
        for case in contest.cases:
            other = first_user.setdefault(case.id, place)
            if other not in group_of[place]:
                small, large = sorted((group_of[other], group_of[place]), key=len)
                large |= small
                for member in small:
                    group_of[member] = large
    return [sorted(group) for group in {id(group): group for group in group_of}.values()]


def _reason_to_repeat(case: Case, found: Round, retry: bool) -> str | None:
    limits = case.limits
    if found.interrupted:
        return "a disk was full" if found.status == Status.ERROR else "killed from outside"
    if found.status == Status.TIMEOUT and limits.timeout > found.timeout:
        return "timeout raised"
    more_memory = (limits.memory_gb or 0) > found.memory_gb * (1 + 1e-9)
    more_memory |= limits.default_memory and not found.default_memory
    if more_memory and (found.status == Status.OUT_OF_MEMORY or found.short_of_memory):
        return "memory_gb raised"
    return "retry" if retry and (found.status != Status.OK or BUSY in found.flags) else None
