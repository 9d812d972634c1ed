"""A sweep of any program: how it is built and run, what it printed, and how that is read."""

from dataclasses import dataclass, field

OUT, SCRATCH, LAUNCH = "out", "scratch", "launch"
"""The placeholders that are no parameters."""
COMMAND = "command"
"""In place of a study's name."""


@dataclass(frozen=True, kw_only=True)
class Program:
    """All texts still have their placeholders."""

    command: str
    launcher: str | None
    env: dict[str, str]
    templates: dict[str, str]
    """Contents, by name in the scratch folder."""
    files: list[str]
    """Those that a run writes and whose text is kept."""
    patterns: list[str]
    """No part of the id. They only say what to save from an output too long to keep whole."""


@dataclass(frozen=True, kw_only=True)
class Build:
    key: str
    """The same for all points that can share it."""
    line: str
    env: dict[str, str]
    setting: str
    """The values that it uses, in words."""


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
