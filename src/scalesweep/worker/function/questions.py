"""What planning asks the process that imports a study, and what that answers.

A config's values travel as `values.tagged` gives them.
"""

from dataclasses import dataclass, field
from typing import Any

from scalesweep.worker.protocol import Message


@dataclass(frozen=True, kw_only=True)
class Describe(Message):
    """A sweep, as it was typed. Of a range that is explored, only the ends are given."""

    study: str
    cores: int = 1
    values: Any = None
    """By section: `fixed`, `grid`, `zip` and `exclude`."""
    libraries: list[str] = field(default_factory=list)
    """The installed packages that the study imports."""
    reserved: list[str] = field(default_factory=list)
    in_env: list[str] = field(default_factory=list)
    """Parameters that `env` uses, which `prepare` need not take."""
    settings: list[str] | None = None
    size: str | None = None


@dataclass(frozen=True, kw_only=True)
class Described(Message):
    description: dict[str, Any]
    checked: dict[str, Any]
    """The sections again, with the defaults among the fixed values."""
    distributions: list[str]


@dataclass(frozen=True, kw_only=True)
class Resolve(Message):
    """Points of the sweep that was described last."""

    values: dict[str, dict[str, Any]]
    """Of the swept parameters, by their row in the config."""
    rows: list[dict[str, int]]


@dataclass(frozen=True)
class Resolved(Message):
    combinations: list[dict[str, Any]]


@dataclass(frozen=True)
class Refused(Message):
    reason: str
