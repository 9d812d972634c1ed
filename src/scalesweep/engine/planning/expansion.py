"""From `fixed`, `grid` and `zip` to combinations of values."""

import difflib
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from scalesweep import conditions
from scalesweep.conditions import Sieve, is_same
from scalesweep.config.errors import ConfigError
from scalesweep.engine.planning.answers import Shape
from scalesweep.model.points import Parameters
from scalesweep.model.ranges import Range
from scalesweep.wording import suggestion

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


def ends_of_ranges(axes: Axes) -> Axes:
    return {name: [v[0], v[-1]] if isinstance(v, Range) else v for name, v in axes.items()}


def check_where(checked: Shape) -> None:
    known = {name: [value] for name, value in checked.fixed.items()} | checked.grid | checked.zip
    for condition in checked.where:
        for name in sorted(conditions.names_in(condition) - known.keys()):
            is_a_value = any(name in values for values in known.values())
            hint = f"Text needs quotes: '{name}'." if is_a_value else suggestion(name, known)
            raise ConfigError(f"where: {condition}: '{name}' is no parameter. {hint}")
        for name, text in conditions.texts_in(condition):
            texts = {v.lower(): v for v in known.get(name, ()) if isinstance(v, str)}
            near = difflib.get_close_matches(text.lower(), texts, 1, cutoff=0.75)
            if near and text not in known[name]:
                hint = f"Did you mean '{texts[near[0]]}'?"
                raise ConfigError(f"where: {condition}: {name} is never '{text}'. {hint}")


def nothing_left(shape: Shape) -> ConfigError:
    keys = [f"'{key}'" for key in ("exclude", "where") if getattr(shape, key)]
    verb = "remove" if keys[1:] else "removes"
    return ConfigError(f"{' and '.join(keys)} {verb} every point, so the sweep is empty.")


def all_allowed(checked: Shape, as_json: Callable[[Any], Any] = lambda v: v) -> list[Parameters]:
    sieve, allowed = Sieve(checked.where), list[Parameters]()
    for values in combinations(checked.fixed, checked.grid, checked.zip, checked.exclude):
        try:
            if not sieve.where or sieve.passes({n: as_json(values[n]) for n in sieve.names}):
                allowed.append(values)
        except ValueError as error:
            raise ConfigError(str(error)) from None
        if len(allowed) > checked.most_points:
            raise ConfigError(
                f"'where' leaves more than {checked.most_points:,} points, the limit. Shorten the "
                "grid, raise 'max_points', or add a 'search'."
            )
    if not allowed:
        raise nothing_left(checked)
    return allowed
