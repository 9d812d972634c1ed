"""A range of numbers, which is never written out, however long it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any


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
