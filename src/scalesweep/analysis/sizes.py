"""The size of a point's problem."""

import math
from functools import lru_cache
from typing import Any

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.settings import may_be_the_size
from scalesweep.analysis.table import SweepTable
from scalesweep.analysis.values import is_number


def magnitude(result: PointResult, name: str) -> float:
    return magnitude_of(result.point.parameters[name])


def magnitude_of(value: Any) -> float:
    """A parameter's number, or the product of its lengths. NaN for anything else."""
    if isinstance(value, list) and value and all(type(length) is int for length in value):
        value = math.prod(value)
    return float(value) if is_number(value) and value > 0 else math.nan


@lru_cache(maxsize=1)  # It reads every result, and is asked for each.
def size_name(table: SweepTable) -> str | None:
    """The swept parameter that the study calls its size, or else one that is named like a size."""
    named = (name for name in table.problem_names if may_be_the_size(name, table.sweep))
    return next(
        (name for name in named if all(magnitude(r, name) > 0 for r in table.results)), None
    )


def elements(table: SweepTable, result: PointResult) -> float:
    return result.rounds[0].elements or magnitude(result, size_name(table) or "")


def axis_of_the_size(table: SweepTable) -> list[str]:
    """The size, and the parameters that are zipped with it."""
    size = size_name(table)
    return [name for axis in table.sweep.axes if size in axis for name in axis]


def is_largest(table: SweepTable, result: PointResult) -> bool:
    """Among all that were swept, whatever became of them."""
    size = size_name(table) or ""
    return magnitude(result, size) >= max(magnitude(each, size) for each in table.results)
