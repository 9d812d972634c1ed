"""How far a run has come, among the rounds that it owes and those that its races may add."""

from collections import Counter, defaultdict
from collections.abc import Callable

from scalesweep.core.contests import Contest, Proposal, Why
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.wording import counted, time_left
from scalesweep.engine.specs import JobSpec

_LIKELY_FINALISTS = 3
_USUAL_SHARE = 0.5
"""Of a first round's time, for a further one, which neither compiles nor is traced."""


class Workload:
    def __init__(self, specs: list[JobSpec], clock: Callable[[], float]) -> None:
        self._clock, self._last = clock, clock()
        self._owed, self._to_choose, self._further = 0, dict[str, int](), dict[str, int]()
        self._rounds = Counter[tuple[str, bool]]()
        self._seconds = defaultdict[tuple[str, bool], float](float)
        """Both by the contest's title, and by whether the rounds were a race's."""
        self._title, self._is_racing = "", False
        self.add(specs)

    def add(self, specs: list[JobSpec]) -> None:
        self._owed += sum(spec.owed for spec in specs)
        contests = [contest for spec in specs for contest in spec.contests]
        self._to_choose |= {c.title: e.most_points for c in contests if (e := c.exploration)}
        self._further |= {contest.title: _likely_further(contest) for contest in contests}

    def begin(self, contest: Contest, proposal: Proposal) -> None:
        self._title, self._is_racing = contest.title, proposal.is_race
        if proposal.is_race:
            least = 2 if proposal.why is Why.CLOSE_CALL else 1
            indices = (each.round for each in proposal.requests if each.round is not None)
            self._further[contest.title] = sum(max(least, ENOUGH_ROUNDS - at) for at in indices)

    def round_ended(self) -> None:
        now, left = self._clock(), self._further if self._is_racing else self._to_choose
        self._rounds[self._title, self._is_racing] += 1
        self._seconds[self._title, self._is_racing] += now - self._last
        self._last = now
        if left.get(self._title):
            left[self._title] -= 1
        elif not self._is_racing:
            self._owed = max(0, self._owed - 1)

    def settled(self, contest: Contest) -> None:
        self._to_choose.pop(contest.title, None)
        self._further.pop(contest.title, None)

    @property
    def done(self) -> int:
        return self._rounds.total()

    @property
    def total(self) -> int:
        return self.done + self._firsts_left + sum(self._further.values())

    @property
    def _firsts_left(self) -> int:
        return self._owed + sum(self._to_choose.values())

    def _seconds_left(self) -> float:
        """A contest that has begun goes by its own pace, which may be far from the others'."""
        first, further = self._mean_seconds(False), self._mean_seconds(True)
        first, further = first or further / _USUAL_SHARE, further or first * _USUAL_SHARE
        return first * self._firsts_left + sum(
            count * (self._pace(title, True) or self._pace(title, False) * _USUAL_SHARE or further)
            for title, count in self._further.items()
        )

    def _mean_seconds(self, is_a_race: bool) -> float:
        keys = [key for key in self._rounds if key[1] == is_a_race]
        return sum(self._seconds[k] for k in keys) / max(1, sum(self._rounds[k] for k in keys))

    def _pace(self, title: str, is_a_race: bool) -> float:
        return self._seconds[title, is_a_race] / max(1, self._rounds[title, is_a_race])

    def __str__(self) -> str:
        about = "about " * (self.total > self.done + self._owed)
        text = f"{self.done:,} of {about}{counted(self.total, 'round')}"
        return f"{text}, {time_left(left)}" if (left := self._seconds_left()) else text


def _likely_further(contest: Contest) -> int:
    rules, rivals = contest.rules, 2 if contest.whole else len(contest.cases)
    if rules.rounds != "auto" or rivals < 2 or (contest.is_a_smaller_size and rules.is_brief):
        return 0
    return min(rivals, _LIKELY_FINALISTS) * max(0, ENOUGH_ROUNDS - rules.least_rounds)
