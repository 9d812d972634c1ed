"""From `fixed`, `grid` and `zip` to combinations of values, and how many there may be."""

import difflib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.core import conditions
from scalesweep.core.conditions import Sieve
from scalesweep.core.points import Cell, Parameters
from scalesweep.core.spaces import Rows
from scalesweep.core.sweeps import RoundCount
from scalesweep.core.values import is_same
from scalesweep.core.wording import suggestion
from scalesweep.engine.planning.answers import Shape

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


def _check_where(checked: Shape) -> None:
    known = {name: [value] for name, value in checked.fixed.items()} | checked.grid | checked.zip
    for condition in checked.where:
        for name in sorted(conditions.names_used(condition) - known.keys()):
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


def rows_wanted(checked: Shape, chosen: list[Rows] | None) -> list[Rows]:
    """Those that a strategy has chosen, or else all that `exclude` and `where` leave."""
    _check_where(checked)
    if chosen is not None:
        return chosen
    sieve, allowed = Sieve(checked.where), list[Rows]()
    for rows, values in _combinations(checked):
        if any(all(is_same(values[name], rule[name]) for name in rule) for rule in checked.exclude):
            continue
        try:
            if sieve.passes(values):
                allowed.append(rows)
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


def _combinations(shape: Shape) -> Iterator[tuple[Rows, Parameters]]:
    axes, zipped = shape.zip | shape.grid, max(map(len, shape.zip.values()), default=1)
    for row, *cell in all_cells([zipped, *map(len, shape.grid.values())]):
        rows = dict(zip(axes, [row] * len(shape.zip) + cell, strict=True))
        yield rows, shape.fixed | {name: axes[name][at] for name, at in rows.items()}


def all_cells(lengths: Sequence[int]) -> Iterator[Cell]:
    return itertools.product(*map(range, lengths))


MOST_ROUNDS_IN_ALL = 500_000


class Allowance:
    def __init__(self, most_points: int) -> None:
        self._most_points = most_points
        self._points = self._rounds = 0

    def take(self, points: int, each: RoundCount, remedy: str = "Shorten the grid") -> None:
        self._points += points
        self._rounds += 0 if each == "auto" else points * each
        if self._points > self._most_points:
            raise ConfigError(
                f"this brings the config to {self._points:,} points, and the limit is "
                f"{self._most_points:,}. {remedy}, or raise 'max_points'."
            )
        if self._rounds > (most := max(MOST_ROUNDS_IN_ALL, self._most_points)):
            raise ConfigError(
                f"this brings the config to {self._rounds:,} rounds, and the limit is {most:,}. "
                "Shorten the grid, or lower 'rounds'."
            )
