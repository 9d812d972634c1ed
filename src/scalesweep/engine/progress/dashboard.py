"""The progress bar. It is redrawn between rounds only, since a thread would disturb the timing."""

from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from scalesweep.core.contests import Contest, History, Proposal, Why
from scalesweep.core.wording import duration
from scalesweep.engine.progress.workload import Workload
from scalesweep.engine.specs import JobSpec

_DOING = {
    Why.CLOSE_CALL: "Settling a close call in",
    Why.QUOTED: "Narrowing the intervals of",
    Why.PERCENTILE: "Timing more calls of",
    Why.ANSWER: "Repeating the plain setting of",
    Why.FIRST_LOOK: "Going on from the first look at",
    Why.BUSY: "Repeating a busy round of",
}


class Dashboard:
    def __init__(self, terminal: TextIO, spec: JobSpec, workload: Workload) -> None:
        self.bar, self._masked, self._workload = Bar(terminal), spec.secrets.in_value, workload
        self._doing = self._leading = ""

    def begin(self, contest: Contest, proposal: Proposal) -> None:
        self.doing(f"{_DOING[proposal.why] if proposal.why else 'Measuring'} {contest.title}")

    def heats_ended(self, contest: Contest, history: History) -> None:
        if best := contest.strategy.leader(contest, history):
            case, seconds = best
            self._leading = f"Leading in {contest.title}: {case.setting}, at {duration(seconds)}"
            self.show()

    def doing(self, text: str) -> None:
        self._doing = text
        self.show()

    def show(self) -> None:
        self.bar.show(self._workload, self._masked(self._doing), self._masked(self._leading))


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

    def show(self, workload: Workload, *lines: str) -> None:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(max(1, workload.total), workload.done, width=30)
        row.add_row(bar, Text(str(workload)))
        texts = (Text(line, no_wrap=True, overflow="ellipsis") for line in lines if line)
        self._live.update(Group(row, *texts), refresh=True)

    def say(self, line: str) -> None:
        self._console.print(Text(line))

    def close(self) -> None:
        self._live.stop()
