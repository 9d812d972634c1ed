"""The size of a point's problem."""

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import magnitude_of


def magnitude(result: PointResult, name: str) -> float:
    return magnitude_of(result.point.parameters[name])


def elements(table: SweepTable, result: PointResult) -> float:
    return result.rounds[0].elements or magnitude(result, table.sweep.size or "")


def axis_of_the_size(table: SweepTable) -> list[str]:
    """The size, and the parameters that are zipped with it."""
    size = table.sweep.size
    return [name for axis in table.sweep.axes if size in axis for name in axis]


def is_largest(table: SweepTable, result: PointResult) -> bool:
    """Among all that were swept, whatever became of them."""
    size = table.sweep.size or ""
    return magnitude(result, size) >= max(magnitude(each, size) for each in table.results)
