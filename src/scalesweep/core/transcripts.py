"""What the runs of a program printed, as a store keeps it."""

from dataclasses import dataclass, field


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
