"""A sweep's combinations as a space that is never written out, and how far a strategy has come."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from scalesweep.core.conditions import Sieve
from scalesweep.core.points import Cell, Parameters

Rows = dict[str, int]
"""For each swept parameter, the index of its value in the config."""


@dataclass(frozen=True)
class Range(Sequence[Any]):
    """Decimal arithmetic gives the 0.3 that a user would type, not 0.30000000000000004."""

    start: Decimal
    stop: Decimal
    """It belongs to the range, if a step lands on it."""
    step: Decimal
    """What is added. In a geometric range it is a factor above 1, to multiply or divide by."""
    is_geometric: bool
    is_whole: bool
    length: int

    def __repr__(self) -> str:
        """It is hashed into the names of checkpoints, so it must not follow the fields' names."""
        return (
            f"Range(start={self.start!r}, stop={self.stop!r}, step={self.step!r}, "
            f"is_geometric={self.is_geometric}, is_whole={self.is_whole}, length={self.length})"
        )

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        index = range(self.length)[index]
        if not self.is_geometric:
            value = self.start + index * self.step
        elif abs(self.stop) >= abs(self.start):
            value = self.start * self.step**index
        else:
            value = self.start / self.step**index
        return round(value) if self.is_whole else float(value)

    @property
    def rises(self) -> bool:
        return self.stop >= self.start


@dataclass(frozen=True, eq=False)
class Axis:
    """One `grid` parameter, or several that move together."""

    columns: Mapping[str, Sequence[Any]]
    rows: Sequence[int]
    """The rows of the columns that are its places, in order."""

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Any]]) -> "Axis":
        """A repeated row counts once."""
        first = next(iter(columns.values()))
        if any(isinstance(column, Range) for column in columns.values()):
            return cls(columns, range(len(first)))
        rows: dict[str, int] = {}
        for index, row in enumerate(zip(*columns.values(), strict=True)):
            rows.setdefault(repr(row), index)
        return cls(columns, list(rows.values()))

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, place: int) -> Parameters:
        return {name: column[self.rows[place]] for name, column in self.columns.items()}


@dataclass(frozen=True, eq=False)
class Space:
    axes: list[Axis]
    held: Parameters
    """The values of all other parameters."""
    held_rows: Rows = field(default_factory=dict)
    sieve: Sieve = field(default_factory=Sieve)

    @property
    def size(self) -> int:
        """Before `where` and `exclude`."""
        return math.prod(map(len, self.axes))

    @property
    def names(self) -> list[str]:
        return [name for axis in self.axes for name in axis.columns]

    def at(self, cell: Cell) -> Parameters:
        """Without the values that are held."""
        values: Parameters = {}
        for axis, place in zip(self.axes, cell, strict=True):
            values |= axis.at(place)
        return values

    def rows_at(self, cell: Cell) -> Rows:
        rows = dict(self.held_rows)
        for axis, place in zip(self.axes, cell, strict=True):
            rows |= dict.fromkeys(axis.columns, axis.rows[place])
        return rows

    def allows(self, cell: Cell) -> bool:
        """Raises ValueError where a condition has no answer."""
        return self.sieve.passes(self.held | self.at(cell))

    def is_free(self, axis: Axis) -> bool:
        """No condition mentions it."""
        return self.sieve.names.isdisjoint(axis.columns)

    def held_at(self, cell: Cell, further: list[Axis]) -> "Space":
        """The space of the further axes, with this one's held at a cell."""
        held = self.held | self.at(cell)
        return replace(self, axes=further, held=held, held_rows=self.rows_at(cell))


@dataclass(frozen=True, kw_only=True)
class Step:
    cell: Cell
    """What its places mean is the strategy's to say. The first is its place along a line."""
    id: str
    seconds: float = 0.0
    """The time spent on choosing, building and measuring, since the last step that has one."""


@dataclass(frozen=True, kw_only=True)
class SearchState:
    """The points that were chosen for one problem, in the order of choice."""

    held: Parameters
    """The swept values that make the problem."""
    size: int
    """How many settings, values or revisions there are to choose from."""
    size_is_exact: bool = True
    steps: list[Step] = field(default_factory=list)
    input_axes: int = 0
    """How many of a cell's last places say which input of `across` it is for."""
    checkpoint: str = ""
    """The name of the file that remembers its steps."""

    @property
    def seconds(self) -> float:
        return sum(step.seconds for step in self.steps)

    @property
    def ids(self) -> list[str]:
        """A study may take two cells for one point."""
        return list(dict.fromkeys(step.id for step in self.steps))

    @property
    def ids_in_line(self) -> list[str]:
        return list(dict.fromkeys(key for ids in self.ids_by_place().values() for key in ids))

    def ids_by_setting(self) -> dict[Cell, list[str]]:
        """In the order of choice, each on its inputs."""
        settings: dict[Cell, list[Step]] = {}
        for step in self.steps:
            settings.setdefault(step.cell[: len(step.cell) - self.input_axes], []).append(step)
        return {
            cell: [step.id for step in sorted(steps, key=lambda step: step.cell)]
            for cell, steps in settings.items()
        }

    def sides_by_place(self) -> dict[int, list[list[str]]]:
        """Along a line: the settings at each place, each on its inputs."""
        places: dict[int, list[list[str]]] = {}
        for cell, ids in sorted(self.ids_by_setting().items()):
            places.setdefault(cell[0], []).append(ids)
        return places

    def by_input(self) -> list["SearchState"]:
        inputs: dict[Cell, list[Step]] = {}
        for step in self.steps:
            inputs.setdefault(step.cell[len(step.cell) - self.input_axes :], []).append(step)
        return [replace(self, steps=inputs[cell]) for cell in sorted(inputs)] or [self]

    def ids_by_place(self) -> dict[int, list[str]]:
        places: dict[int, list[str]] = {}
        for step in sorted(self.steps, key=lambda step: step.cell):
            places.setdefault(step.cell[0], []).append(step.id)
        return places
