"""A point, the hardware that it needs, and all else that its id covers."""

from dataclasses import dataclass, field
from typing import Any

from scalesweep.worker.report import Status

Parameters = dict[str, Any]
"""A study's arguments by name, as JSON values."""
Cell = tuple[int, ...]
"""A place on each axis of a space."""
ABSENT = (Status.SKIPPED, "The suite has no such benchmark here.")
"""Of a point that only another revision or environment has."""
METHOD_VERSION = 2
"""Part of every id. Raise it when stored times or errors are no longer what a round would give."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """All that an id covers, except the study's name and the parameters."""

    code: str
    libraries: dict[str, str]
    machine: str
    seconds: float
    placement: str
    outputs: str
    env: dict[str, str]
    depends: list[str]
    files: dict[str, list[str]]
    """Digests of the input files, by parameter."""
    processes_per_node: int | None
    paired: bool = False
    once: bool = False
    method: int = 1
    cold: bool = False


@dataclass(frozen=True, kw_only=True)
class TracedDependencies:
    """What a round imported, read and loaded, beyond the files that its identity covers."""

    files: dict[str, str | None] = field(default_factory=dict)
    """Digests by path, from the working directory if it is inside. None where there was no file."""
    libraries: dict[str, str | None] = field(default_factory=dict)
    folder: str = ""
    """The working directory, if any of the files lay outside it. A store has blanks for the parts
    that it shares with none of them."""
    packages: dict[str, str] = field(default_factory=dict)
    """For each that it imported, the first folder of the import path that had one of that name."""


@dataclass(frozen=True, kw_only=True)
class Point:
    id: str
    parameters: Parameters
    rounds: tuple[int, ...] = ()
    """The stored rounds that a results folder shows. A plan leaves this empty."""
    unmeasured: tuple[Status, str] | None = None
    """The status and message of a point that the run did not measure."""
