"""The key `search`, and where each of a sweep's searches may look."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field, model_validator

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import Keys, Positive, Whole
from scalesweep.core.contests import Exploration
from scalesweep.core.points import Cell, Parameters
from scalesweep.core.spaces import Axis, SearchState, Space
from scalesweep.core.sweeps import SIZE, Description
from scalesweep.core.values import to_integer
from scalesweep.core.wording import label
from scalesweep.engine.planning.expansion import all_cells
from scalesweep.strategies.adaptive.cells import is_allowed, problem_spaces

MOST_COUNTED = 50_000
"""Combinations of the axes that the conditions mention. Of more, a sample is drawn."""
MOST_COUNTED_IF_RARE = 1_100_000
MOST_DRAWN = 100_000
FEWEST_FOUND, ENOUGH_FOUND = 200, 2_000
_NEAR_THE_START = 1_000


@dataclass(frozen=True)
class _Allowed:
    allowed: list[Cell]
    size: int
    is_exact: bool


@dataclass(frozen=True, kw_only=True)
class SearchSpace(Exploration):
    allowed: list[Cell]
    """All or many of the cells that the conditions allow, with each free axis at 0."""
    plain: Cell


def searches(
    points: int | None, whole: Space, study: Description, most: int
) -> tuple[int, list[Exploration]]:
    """With the points that each may take, if none were given."""
    spaces = list(problem_spaces(whole, _searched_axes(whole, study), most))
    points = points or most // len(spaces)
    surveys: dict[str, _Allowed] = {}
    found: list[Exploration] = []
    for space in spaces:
        key = repr([value for name, value in space.held.items() if name in space.sieve.names])
        survey = surveys[key] = surveys.get(key) or _survey(space)
        if survey.allowed:
            plain = tuple(_plain_place(axis, study.plain) for axis in space.axes)
            held = {name: space.held[name] for name in space.held_rows}
            exploration = SearchSpace(
                most_points=min(points, survey.size),
                space=space,
                state=SearchState(held=held, size=survey.size, size_is_exact=survey.is_exact),
                allowed=survey.allowed,
                plain=plain if is_allowed(space, plain) else min(survey.allowed),
            )
            found.append(exploration)
    if not found and not survey.is_exact:
        raise ConfigError(
            f"'where' allows none of {MOST_DRAWN:,} settings that were drawn at random. If it "
            "allows any, narrow the ranges around them."
        )
    return points, found


def _searched_axes(whole: Space, study: Description) -> list[Axis]:
    """The other axes make the problems, each of which gets a search of its own."""
    axes = [axis for axis in whole.axes if {*study.settings} >= axis.columns.keys()]
    undeclared = [n for n in study.undeclared if n in whole.names and n != (study.size or SIZE)]
    if undeclared or not axes:
        names = ", ".join(undeclared or whole.names) or "tile"
        raise ConfigError(
            "a 'search' must know which swept parameters are settings, and so leave the problem "
            f"as it is. Name them, as in `settings: [{names}]`."
        )
    return axes


def _survey(space: Space) -> _Allowed:
    lengths = [1 if space.is_free(axis) else len(axis) for axis in space.axes]
    bound = math.prod(lengths)
    if bound > MOST_COUNTED:
        survey = _sampled(space, lengths, _anywhere)
        if len(survey.allowed) >= FEWEST_FOUND:
            return survey
        if bound > MOST_COUNTED_IF_RARE:
            return max(
                survey, _sampled(space, lengths, _mostly_small), key=lambda s: len(s.allowed)
            )
    allowed = [cell for cell in all_cells(lengths) if is_allowed(space, cell)]
    return _Allowed(allowed, len(allowed) * (space.size // bound), is_exact=True)


def _anywhere(length: int, generator: random.Random) -> tuple[int, float]:
    """A place, and the chance of drawing it."""
    return generator.randrange(length), 1 / length


def _mostly_small(length: int, generator: random.Random) -> tuple[int, float]:
    """A limit on a product leaves only the start of each long range."""
    place = min(int((length + 1) ** generator.random()), length) - 1
    return place, math.log((place + 2) / (place + 1), length + 1)


def _sampled(
    space: Space, lengths: list[int], draw: Callable[[int, random.Random], tuple[int, float]]
) -> _Allowed:
    generator, allowed, weight, draws = random.Random(0), list[Cell](), 0.0, 0
    while draws < MOST_DRAWN and len(allowed) < ENOUGH_FOUND:
        draws += 1
        cell, chances = zip(*(draw(length, generator) for length in lengths), strict=True)
        if is_allowed(space, cell):
            allowed.append(cell)
            weight += 1 / math.prod(chances)
    size = round(weight / draws) * (space.size // math.prod(lengths))
    return _Allowed(sorted(set(allowed)), max(size, len(set(allowed))), is_exact=False)


def _plain_place(axis: Axis, plain: Parameters) -> int:
    """That of the study's plain values, or else the first."""

    def differences(place: int) -> int:
        values = axis.at(place)
        return sum(label(values[name]) != label(plain[name]) for name in values if name in plain)

    return min(range(min(len(axis), _NEAR_THE_START)), key=differences)


class SearchConfig(Keys):
    points: Whole | None = None
    """How many settings to measure, per problem."""
    minutes: Positive | None = None
    """How long to go on, per problem."""
    seed: Annotated[int, Field(ge=0, lt=2**32), BeforeValidator(to_integer)] = 0

    @model_validator(mode="after")
    def _has_a_budget(self) -> "SearchConfig":
        if not (self.points or self.minutes):
            raise ValueError("it needs 'points' or 'minutes', as in {points: 100}")
        return self


class SearchKeys(Keys):
    search: SearchConfig | None = None
    """Measures only the settings that are most likely to win."""
