"""A sweep of any program: how it is built and run, what it printed, and how that is read."""

from dataclasses import dataclass, field

COMMAND = "command"
"""In place of a study's name."""


@dataclass(frozen=True, kw_only=True)
class Pattern:
    regex: str
    file: str | None = None
    """None for the program's output."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """It is applied whenever rounds are read, so changing it reruns nothing."""

    patterns: dict[str, Pattern]
    time: str | None
    seconds_per_unit: float
    require: list[str]
    agree: list[str]
    digest: str


@dataclass(frozen=True, kw_only=True)
class CommandRun:
    wall_seconds: float
    output: str
    files: dict[str, str | None] = field(default_factory=dict)
    """None for one that the run did not write."""


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """A round's runs, one for each turn."""

    runs: list[CommandRun]
    calm: list[int]
    """The places of those that were not disturbed."""
    shared: int
    """How many were in the heat's cycles."""
