"""A sweep's checked values as a space, cut into one smaller space for each problem."""

from collections.abc import Iterator

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import SweepConfig
from scalesweep.core.conditions import Sieve
from scalesweep.core.points import Cell
from scalesweep.core.spaces import Axis, Range, Space
from scalesweep.engine.planning.answers import Shape
from scalesweep.engine.planning.expansion import all_cells


def whole_space(sweep: SweepConfig, checked: Shape) -> Space:
    """Its axes are in the order of their names, so that their order in the config is no change."""
    given, values = sweep.grid | sweep.zip, checked.grid | checked.zip
    values |= {name: axis for name, axis in given.items() if isinstance(axis, Range)}
    groups = [[name] for name in sweep.grid]
    if sweep.zip:
        groups.append(sorted(sweep.zip))
    axes = [Axis.of({name: values[name] for name in group}) for group in sorted(groups)]
    return Space(axes, checked.fixed, sieve=Sieve(checked.where, checked.exclude))


def problem_spaces(whole: Space, explored: list[Axis], most: int) -> Iterator[Space]:
    """A space of the explored axes for each combination of the others."""
    others = [axis for axis in whole.axes if axis.columns.keys().isdisjoint(_names(explored))]
    problems = Space(others, whole.held, sieve=whole.sieve)
    if problems.size > most:
        raise ConfigError(
            f"the values of {', '.join(problems.names)} make {problems.size:,} problems, each of "
            f"which needs points of its own, and the limit is {most:,} points. Shorten them, or "
            "raise 'max_points'."
        )
    for cell in all_cells([len(axis) for axis in others]):
        yield problems.held_at(cell, explored)


def _names(axes: list[Axis]) -> set[str]:
    return {name for axis in axes for name in axis.columns}


def is_allowed(space: Space, cell: Cell) -> bool:
    try:
        return space.allows(cell)
    except ValueError as error:
        raise ConfigError(str(error)) from None
