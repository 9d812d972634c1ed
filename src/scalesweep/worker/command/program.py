"""A shell line as a worker gets it, and what a run of it gives."""

from collections.abc import Sequence
from dataclasses import dataclass

from scalesweep.worker.protocol import Message

OUT, SCRATCH, LAUNCH = "out", "scratch", "launch"
"""The placeholders that are no parameters."""


@dataclass(frozen=True, kw_only=True)
class Program:
    """All texts still have their placeholders."""

    command: str
    launcher: str | None
    env: dict[str, str]
    templates: dict[str, str]
    """Contents, by name in the scratch folder."""
    files: list[str]
    """Names or globs of those that a run writes and whose text is kept."""
    patterns: list[str]
    """No part of the id. They only say what to save from an output too long to keep whole."""
    before: str = ""
    after: str = ""
    setup: str = ""
    cleanup: str = ""
    warmup: int = 0
    digest: bool = False
    """Its standard output is replaced by a line with the size and a digest."""
    exit_codes: Sequence[int] = (0,)

    @property
    def lines(self) -> list[str]:
        return list(filter(None, [self.command, self.before, self.after, self.setup, self.cleanup]))


@dataclass(frozen=True, kw_only=True)
class Ran(Message):
    """A command's turn."""

    wall_seconds: float
    code: int
    output: str
    files: dict[str, str | None]
    wait_seconds: float
    background_seconds: float
    """For which what it had started ran on."""
    slowed_share: float = 0.0
    """Of its time, that tracing has taken."""
