"""The key `find`, and the lines along which a sweep's finds bisect."""

import math
from dataclasses import replace
from typing import Any

from pydantic import model_validator

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import Keys, Text
from scalesweep.core.contests import Exploration
from scalesweep.core.points import is_number
from scalesweep.core.spaces import Axis, Range, SearchState, Space
from scalesweep.core.terms import FindTerms
from scalesweep.core.wording import label, suggestion
from scalesweep.strategies.adaptive.cells import is_allowed, problem_spaces

LONGEST_SIFTED = 100_000


def finds(aim: FindTerms, whole: Space, most: int) -> list[Exploration]:
    """A cell is a place from the safe end, and then 0 for `than` or 1 for `faster`."""
    columns = {name: column for axis in whole.axes for name, column in axis.columns.items()}
    if aim.along not in columns:
        hint = suggestion(aim.along, columns) if columns else "Give its values under 'grid'."
        raise ConfigError(f"find: '{aim.along}' is not swept. {hint}")
    axes = [_from_the_safe_end(next(a for a in whole.axes if aim.along in a.columns), aim)]
    if aim.rivals:
        axes.append(Axis({name: columns[name] for name in aim.rivals}, rows=[0, 1]))
    found = []
    for space in map(_sifted, problem_spaces(whole, axes, most)):
        if size := len(space.axes[0]):
            held = {name: space.held[name] for name in space.held_rows}
            state, halvings = SearchState(held=held, size=size), math.ceil(math.log2(size))
            points = 2 * (2 * halvings + 3) if aim.rivals else halvings + 3
            found.append(Exploration(space=space, state=state, most_points=points))
    return found


def _from_the_safe_end(axis: Axis, aim: FindTerms) -> Axis:
    """That is the end which should qualify: the largest value, if the smallest is wanted."""
    column = axis.columns[aim.along]
    if isinstance(column, Range):
        rising = axis.rows if column.rises else axis.rows[::-1]
    else:
        rising = sorted(axis.rows, key=lambda row: _magnitude(aim.along, column[row]))
    return replace(axis, rows=rising[::-1] if aim.smallest else rising)


def _magnitude(name: str, value: Any) -> float:
    lengths = value if isinstance(value, list) else [value]
    if not all(map(is_number, lengths)):
        raise ConfigError(f"find: {name} = {label(value)!r} is no number, so it has no order.")
    return float(math.prod(lengths))


def _sifted(space: Space) -> Space:
    """Keeps the places at which the conditions allow every side."""
    line, *rivals = space.axes
    sides = [(0,), (1,)] if rivals else [()]

    def is_kept(place: int) -> bool:
        return all(is_allowed(space, (place, *side)) for side in sides)

    if space.is_free(line):
        rows = line.rows if is_kept(0) else []
    elif len(line) <= LONGEST_SIFTED:
        rows = [row for place, row in enumerate(line.rows) if is_kept(place)]
    else:
        raise ConfigError(
            f"find: its axis has {len(line):,} values, and with a condition on it the limit is "
            f"{LONGEST_SIFTED:,}. Let the range itself say where it ends."
        )
    return replace(space, axes=[replace(line, rows=rows), *rivals])


class FindConfig(Keys):
    smallest: Text | None = None
    """The parameter whose smallest qualifying value is wanted."""
    largest: Text | None = None
    faster: dict[str, Any] = {}  # noqa: RUF012
    """A value qualifies if this setting is clearly faster. The default is that it is correct."""
    than: dict[str, Any] = {}  # noqa: RUF012

    @property
    def along(self) -> str:
        return self.smallest or self.largest or ""

    @model_validator(mode="after")
    def _asks_one_question(self) -> "FindConfig":
        if bool(self.smallest) == bool(self.largest):
            raise ValueError("it needs one of 'smallest' and 'largest', as in {smallest: halo}")
        if self.faster.keys() != self.than.keys():
            raise ValueError(
                "'faster' and 'than' must name the same parameters, as in "
                "faster: {threads: 2}, than: {threads: 1}"
            )
        return self


class FindKeys(Keys):
    find: FindConfig | None = None
    """Bisects along one parameter."""
