"""From `fixed`, `grid` and `zip` to combinations of values."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scalesweep.plan.errors import ConfigError
from scalesweep.plan.values import is_same

Axes = Mapping[str, Sequence[Any]]


def count_points(fixed: Mapping[str, Any], grid: Axes, zipped: Axes) -> int:
    """Checks the sweep's shape and counts its combinations, without making them."""
    sections = {"fixed": fixed, "grid": grid, "zip": zipped}
    for (one, first), (other, second) in itertools.combinations(sections.items(), 2):
        for name in sorted(first.keys() & second.keys()):
            raise ConfigError(f"'{name}' is given twice, under '{one}' and '{other}'. Keep one.")
    for name, values in {**grid, **zipped}.items():
        if not values:
            raise ConfigError(f"'{name}' has an empty list of values, so the sweep has no points.")
    if len({len(values) for values in zipped.values()}) > 1:
        lengths = ", ".join(f"'{name}' has {len(values)}" for name, values in zipped.items())
        raise ConfigError(f"the lists under 'zip' must be of equal length, but {lengths}.")
    return math.prod(map(len, [*grid.values(), *list(zipped.values())[:1]]))


def combinations(
    fixed: Mapping[str, Any], grid: Axes, zipped: Axes, exclude: Sequence[Mapping[str, Any]]
) -> Iterator[dict[str, Any]]:
    rows = list(zip(*zipped.values(), strict=True)) or [()]
    for row, *cell in itertools.product(rows, *grid.values()):
        values = {**fixed, **dict(zip([*zipped, *grid], [*row, *cell], strict=True))}
        if not any(all(is_same(values[name], rule[name]) for name in rule) for rule in exclude):
            yield values
