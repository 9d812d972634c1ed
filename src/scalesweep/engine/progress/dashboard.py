"""What the progress bar says: the work that is left, the present contest and its leader."""

import time
from typing import TextIO

from scalesweep.core.contests import Contest, History, Proposal, Why
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.sweeps import MOST_ROUNDS
from scalesweep.core.wording import duration
from scalesweep.engine.progress.bar import Bar, Outlook
from scalesweep.engine.specs import JobSpec

_DOING = {
    Why.CLOSE_CALL: "Settling a close call in",
    Why.QUOTED: "Narrowing the intervals of",
    Why.PERCENTILE: "Timing more calls of",
    Why.BUSY: "Repeating a busy round of",
}


class Dashboard:
    def __init__(self, terminal: TextIO, spec: JobSpec) -> None:
        self.bar, self._masked = Bar(terminal), spec.secrets.in_value
        self._to_choose = {
            contest.title: each.most_points
            for contest in spec.contests
            if (each := contest.exploration)
        }
        self._done, self._total = 0, spec.total + sum(self._to_choose.values())
        self._rounds, self._started = 0, time.monotonic()
        self._races: dict[str, int] = {}
        """By contest: how many more rounds it may take. A settled one has none."""
        self._doing = self._leading = self._title = ""
        self._is_racing = False

    def begin(self, contest: Contest, proposal: Proposal) -> None:
        self._title, self._is_racing = contest.title, proposal.is_race
        self._doing = f"Measuring {contest.title}"
        if proposal.why:
            rounds = [request.round for request in proposal.requests if request.round is not None]
            cap = MOST_ROUNDS if proposal.why is Why.CLOSE_CALL else ENOUGH_ROUNDS
            self._races[contest.title] = sum(max(1, cap - index) for index in rounds)
            self._doing = f"{_DOING[proposal.why]} {contest.title}"
        self._show()

    def round_ended(self) -> None:
        self._rounds += 1
        if not self._is_racing:
            self._done += 1
            if self._to_choose.get(self._title):
                self._to_choose[self._title] -= 1
        self._show()

    def heats_ended(self, contest: Contest, history: History) -> None:
        if best := contest.strategy.leader(contest, history):
            case, seconds = best
            self._leading = f"Leading in {contest.title}: {case.setting}, at {duration(seconds)}"
            self._show()

    def settled(self, contest: Contest) -> None:
        self._total -= self._to_choose.pop(contest.title, 0)
        if contest.title in self._races:
            self._races[contest.title] = 0

    def doing(self, text: str) -> None:
        self._doing = text
        self._show()

    def _show(self) -> None:
        pace = (time.monotonic() - self._started) / self._rounds if self._rounds else None
        if self._done < self._total or not self._races:
            total = max(self._total, self._done)
            outlook = Outlook(self._done, total, "round", pace and pace * (total - self._done))
        else:
            left = list(self._races.values())
            outlook = Outlook(left.count(0), len(left), "race", pace and pace * sum(left), True)
        self.bar.show(outlook, self._masked(self._doing), self._masked(self._leading))
