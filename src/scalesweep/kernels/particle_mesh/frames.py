"""The part of the mesh that one device's particles can reach."""

from dataclasses import dataclass

GUARD = 2
"""Cells beyond the halo. They take the weight of escaped particles and give them no force, and
they hold the potential that the slope at the halo's edge needs."""


@dataclass(frozen=True)
class Frame:
    block: tuple[int, ...]
    margins: tuple[int, ...]
    """The halo and the guard, on each side. An axis that has none is whole, and wraps round."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(n + 2 * margin for n, margin in zip(self.block, self.margins, strict=True))
