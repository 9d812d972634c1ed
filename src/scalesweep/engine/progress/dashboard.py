"""The progress bar. It is redrawn between rounds only, since a thread would disturb the timing."""

import time
from dataclasses import dataclass
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from scalesweep.core.contests import Contest, History, Proposal, Why
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.sweeps import MOST_ROUNDS
from scalesweep.core.wording import counted, duration
from scalesweep.engine.specs import JobSpec

_DOING = {
    Why.CLOSE_CALL: "Settling a close call in",
    Why.QUOTED: "Narrowing the intervals of",
    Why.PERCENTILE: "Timing more calls of",
    Why.ANSWER: "Repeating the plain setting of",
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


@dataclass(frozen=True)
class Outlook:
    """How far a job has come with one kind of work."""

    done: int
    total: int
    noun: str
    seconds_left: float | None
    is_upper_bound: bool = False

    def __str__(self) -> str:
        text = f"{self.done:,} of {counted(self.total, self.noun)}"
        if self.seconds_left is None:
            return text
        left = self.seconds_left
        amount = f"{max(1, left):.0f} s" if left < 100 else f"{left / 60:.0f} min"
        amount = f"{left / 3600:.1f} h" if left > 6000 else amount
        return f"{text}, {'at most' if self.is_upper_bound else 'about'} {amount} left"


class Bar:
    def __init__(self, terminal: TextIO) -> None:
        self._console = Console(file=terminal, highlight=False)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()
        self._console.show_cursor(True)  # A job that is killed could not bring it back.

    def show(self, outlook: Outlook, *lines: str) -> None:
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(max(1, outlook.total), outlook.done, width=30), Text(str(outlook)))
        texts = (Text(line, no_wrap=True, overflow="ellipsis") for line in lines if line)
        self._live.update(Group(row, *texts), refresh=True)

    def say(self, line: str) -> None:
        self._console.print(Text(line))

    def close(self) -> None:
        self._live.stop()
