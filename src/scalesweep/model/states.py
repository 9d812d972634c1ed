"""`search`, `find` and `revisions`: sweeps that choose their next points from the earlier ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from scalesweep.model.points import Cell, Parameters, Point
from scalesweep.model.revisions import FIRST_FEW, Revisions

if TYPE_CHECKING:  # Every worker imports this module, and needs no conditions.
    from scalesweep.model.spaces import Space


@dataclass(frozen=True, kw_only=True)
class Search:
    points: int
    minutes: float | None = None
    """Both are per problem, and the first to run out ends it."""
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class Find:
    along: str
    smallest: bool
    rivals: list[str] = field(default_factory=list)
    """The parameters of `faster` and `than`. Without any, a value qualifies by being correct."""


@dataclass(frozen=True, kw_only=True)
class Step:
    cell: Cell
    """In a `find`: its place from the safe end, then 0 for `than` or 1 for `faster`.
    Of revisions: its place in their list."""
    id: str
    seconds: float = 0.0
    """The time spent on choosing, building and measuring, since the last step that has one."""


@dataclass(frozen=True, kw_only=True)
class SearchState:
    """The points that one search, find or history has chosen, in the order of choice."""

    held: Parameters
    """The swept values that make the problem."""
    size: int
    """How many settings, values or revisions there are to choose from."""
    size_is_exact: bool = True
    steps: list[Step] = field(default_factory=list)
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

    def ids_by_place(self) -> dict[int, list[str]]:
        places: dict[int, list[str]] = {}
        for step in sorted(self.steps, key=lambda step: step.cell):
            places.setdefault(step.cell[0], []).append(step.id)
        return places


@dataclass(frozen=True, kw_only=True)
class Exploration:
    """A state, with all that is needed to go on with it."""

    aim: Search | Find | Revisions
    space: "Space"
    state: SearchState
    points: dict[str, Point] = field(default_factory=dict)
    """Those of its steps, by id."""
    allowed: list[Cell] = field(default_factory=list)
    """Of a search: all or many of the cells that the conditions allow, with each free axis at 0."""
    plain: Cell = ()

    @property
    def most_points(self) -> int:
        if isinstance(self.aim, Search):
            return min(self.aim.points, self.state.size)
        halvings = math.ceil(math.log2(self.state.size))
        if isinstance(self.aim, Revisions):  # A range gets room for two steps.
            size = self.state.size
            return min(size, FIRST_FEW + 2 * halvings) if self.aim.is_range else size
        return 2 * (2 * halvings + 3) if self.aim.rivals else halvings + 3

    def extended(self, cells: Sequence[Cell], points: Sequence[Point]) -> "Exploration":
        steps = [Step(cell=cell, id=point.id) for cell, point in zip(cells, points, strict=True)]
        state = replace(self.state, steps=[*self.state.steps, *steps])
        return replace(self, state=state, points=self.points | {p.id: p for p in points})

    def having_spent(self, seconds: float) -> "Exploration":
        *earlier, last = self.state.steps
        steps = [*earlier, replace(last, seconds=last.seconds + seconds)]
        return replace(self, state=replace(self.state, steps=steps))
