"""How far a strategy has come that chooses its next points from the earlier ones."""

from dataclasses import dataclass, field, replace

from scalesweep.core.points import Cell, Parameters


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
