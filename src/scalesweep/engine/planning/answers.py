"""What the planner asks the subprocess that imports a study, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scalesweep.model.points import Parameters, TracedDependencies
from scalesweep.model.spaces import Rows
from scalesweep.model.sweeps import Description


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A sweep's values, as they were typed."""

    fixed: Parameters = field(default_factory=dict)
    grid: dict[str, Sequence[Any]] = field(default_factory=dict)
    zip: dict[str, Sequence[Any]] = field(default_factory=dict)
    exclude: list[Parameters] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    most_points: int = 20_000


@dataclass(frozen=True, kw_only=True)
class Question:
    study: str
    cores: int
    libraries: list[str]
    shape: Shape
    python_path: str = ""
    """From the sweep's `env`."""
    in_env: list[str] = field(default_factory=list)
    """Parameters that `env` uses, which `prepare` need not take."""
    settings: list[str] | None = None
    size: str | None = None
    chosen: list[Rows] | None = None
    """Of a search or a find: the only combinations that are wanted."""


@dataclass(frozen=True, kw_only=True)
class Combination:
    """A point's checked values, and what the study says of it."""

    parameters: Parameters
    files: dict[str, list[str]] = field(default_factory=dict)
    """The input files, by parameter."""
    memory_bytes: float = 0.0
    needs_opencl: bool | None = False
    refusal: str = ""
    """Why the study takes no such point, if a search or a find has chosen it."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    description: Description
    combinations: list[Combination]
    distributions: list[str]
    inputs: dict[str, str]
    """Digests of all input files, by path."""
    checked: Shape = field(default_factory=Shape)
    """For a search or a find: the checked values and defaults. Of a range, only its ends."""
    traced: TracedDependencies = field(default_factory=TracedDependencies)
    """Of the process that answered. The answer is kept until something in it changes."""
