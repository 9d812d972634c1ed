"""A sweep's combinations as a space, which is visited cell by cell and never written out."""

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
