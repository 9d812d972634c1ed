"""The progress bar. It is redrawn between rounds only, since a thread would disturb the timing."""

from dataclasses import dataclass
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from scalesweep.core.wording import counted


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
