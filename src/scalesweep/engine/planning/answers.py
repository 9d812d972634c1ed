"""A sweep's values, and what its target says of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from scalesweep.core.points import Parameters, TracedDependencies
from scalesweep.core.report import Status
from scalesweep.core.spaces import Range
from scalesweep.core.sweeps import Description


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A sweep's values, as they were typed."""

    fixed: Parameters = field(default_factory=dict)
    grid: dict[str, Sequence[Any]] = field(default_factory=dict)
    zip: dict[str, Sequence[Any]] = field(default_factory=dict)
    exclude: list[Parameters] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    most_points: int = 20_000

    def written_out(self, ends_only: bool) -> "Shape":
        """With a list for each range."""

        def listed(axes: dict[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
            return {
                name: [axis[0], axis[-1]] if ends_only and isinstance(axis, Range) else list(axis)
                for name, axis in axes.items()
            }

        return replace(self, grid=listed(self.grid), zip=listed(self.zip))


@dataclass(frozen=True, kw_only=True)
class Additions:
    """Parameters that are scalesweep's, and whose values the config does not list."""

    values: dict[str, list[str]] = field(default_factory=dict)
    """By their usual names."""
    taken: Collection[str] = ()
    """The names of the target's own parameters, which keep them."""
    stand_ins: Collection[str] = ()
    """The values that stand for others which could not be listed, such as a file's name."""

    def without_stand_ins(self) -> "Additions":
        values = {n: [v for v in own if v not in self.stand_ins] for n, own in self.values.items()}
        return replace(self, values=values)


@dataclass(frozen=True, kw_only=True)
class Combination:
    """A point's checked values, and what the study says of it."""

    parameters: Parameters
    files: dict[str, list[str]] = field(default_factory=dict)
    """The input files, by parameter."""
    memory_bytes: float = 0.0
    needs_opencl: bool | None = False
    refusal: str = ""
    """Why the study takes no such point, if a strategy has chosen it."""
    unmeasured: tuple[Status, str] | None = None
    """What keeps it from running, if that is no mistake in the config."""


@dataclass(frozen=True, kw_only=True)
class Resolution:
    description: Description
    combinations: list[Combination]
    distributions: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    """Digests of all input files, by path."""
    checked: Shape = field(default_factory=Shape)
    """The checked values and defaults. Of a range that is explored, only its ends."""
    traced: TracedDependencies = field(default_factory=TracedDependencies)
    """Of the process that answered. The answer is kept until something in it changes."""
