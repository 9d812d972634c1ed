"""What planning asks the process that imports a suite, and what that answers."""

from dataclasses import dataclass
from typing import Any

from scalesweep.worker.protocol import Message


@dataclass(frozen=True, kw_only=True)
class Suite(Message):
    """Its paths are from the working directory."""

    kind: str
    """`asv` or `pytest`."""
    root: str
    """The folder from which its benchmarks' names start."""
    files: list[str]
    lent: dict[str, str]
    """The folders of the packages that run it, by their names."""
    options: list[str]
    """For pytest."""


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    name: str
    """With its parameters."""
    file: str
    is_timed: bool = True
    failure: str = ""
    """Set for a module or a class whose benchmarks could not be listed."""


@dataclass(frozen=True)
class Listed(Message):
    benchmarks: list[dict[str, Any]]
