"""The cells that a search measures next: first some at random, then the most promising."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from scalesweep.core.points import Cell
from scalesweep.core.spaces import Space
from scalesweep.stats.surrogate import Forecast, features_of
from scalesweep.strategies.search.planning import SearchSpace

MOST_CANDIDATES = 20_000
"""Of a larger space, a sample is looked at, and the neighbours of the best."""
SAMPLE = 2_000
LEADERS = 5
NEIGHBOURS = 200


def next_cells(
    exploration: SearchSpace, scores: Mapping[Cell, float], count: int, seed: int, at_random: bool
) -> list[Cell]:
    """`scores` are logarithms of times for all cells so far, and infinite for failures."""
    generator = random.Random(f"{seed} {len(scores)}")
    leaders = sorted((cell for cell in scores if scores[cell] < math.inf), key=lambda c: scores[c])
    at_random = at_random or len(leaders) < 2
    around = [] if at_random else leaders[:LEADERS]
    first = [] if scores else [exploration.plain]
    drawn = dict.fromkeys(_candidates(exploration, around, generator))
    candidates = [cell for cell in drawn if cell not in scores and cell not in first]
    generator.shuffle(candidates)
    if at_random or not candidates:
        return [*first, *candidates][:count]
    features = _features(exploration.space, [*scores, *candidates])
    forecast = Forecast(
        seen=features[: len(scores)],
        scores=np.array(list(scores.values())),
        candidates=features[len(scores) :],
        seed=generator.getrandbits(32),
    )
    chosen = [forecast.take(among=_beside_a_leader(candidates, around))]
    chosen += [forecast.take() for _ in range(min(count, len(candidates)) - 1)]
    return [candidates[index] for index in chosen]


def _beside_a_leader(cells: Sequence[Cell], leaders: Sequence[Cell]) -> np.ndarray:
    """Which differ from a leader on one axis, or else all. Trees miss the narrow optima there."""
    places = np.array(cells)
    for leader in leaders:
        is_beside: np.ndarray = (places != leader).sum(axis=1) == 1
        if is_beside.any():
            return is_beside
    return np.ones(len(cells), bool)


def _candidates(
    exploration: SearchSpace, leaders: Sequence[Cell], generator: random.Random
) -> Iterator[Cell]:
    space, state = exploration.space, exploration.state
    free = [len(axis) if space.is_free(axis) else 1 for axis in space.axes]
    if state.size_is_exact and state.size <= MOST_CANDIDATES:
        for cell in exploration.allowed:
            yield from itertools.product(*map(range, cell, np.add(cell, free).tolist()))
        return
    for cell in generator.choices(exploration.allowed, k=SAMPLE):
        yield tuple(at + generator.randrange(n) for at, n in zip(cell, free, strict=True))
    for leader in leaders:
        for _ in range(NEIGHBOURS):
            neighbour = _near(leader, space, generator)
            with suppress(ValueError):  # Planning saw only a sample, and here a condition fails.
                if space.allows(neighbour):
                    yield neighbour


def _near(cell: Cell, space: Space, generator: random.Random) -> Cell:
    """One or two axes move, as often by one to ten places as by ten to a hundred."""
    places = list(cell)
    for at in generator.choices(range(len(cell)), k=generator.choice((1, 2))):
        length = len(space.axes[at])
        step = int(length ** generator.random()) * generator.choice((-1, 1))
        places[at] = min(max(places[at] + step, 0), length - 1)
    return tuple(places)


def _features(space: Space, cells: Sequence[Cell]) -> np.ndarray:
    blocks = []
    for axis, places in zip(space.axes, np.array(cells).T, strict=True):
        distinct, index = np.unique(places, return_inverse=True)
        rows = [axis.rows[place] for place in distinct.tolist()]
        blocks += [
            features_of([column[row] for row in rows])[index] for column in axis.columns.values()
        ]
    return np.hstack(blocks)
