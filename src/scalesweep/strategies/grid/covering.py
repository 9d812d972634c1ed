"""An order of a grid's problems in which any first few cover every axis."""

from collections import deque
from collections.abc import Sequence

from scalesweep.core.points import Point


def in_covering_order(problems: list[list[Point]], axes: Sequence[list[str]]) -> list[list[Point]]:
    """One diagonal of the grid after another. Each holds every value of every axis."""
    if not axes:
        return problems
    ranks = [_ranks([repr([p[0].parameters[n] for n in axis]) for p in problems]) for axis in axes]
    longest, *others = sorted(ranks, key=max, reverse=True)
    lengths = [max(axis) + 1 for axis in others]

    def diagonal_and_place(index: int) -> list[int]:
        pairs = zip(others, lengths, strict=True)
        return [*((axis[index] - longest[index]) % size for axis, size in pairs), longest[index]]

    return [problems[index] for index in sorted(range(len(problems)), key=diagonal_and_place)]


def _ranks(values: list[str]) -> list[int]:
    distinct = list(dict.fromkeys(values))
    rank_of = {distinct[place]: rank for rank, place in enumerate(_coarse_to_fine(len(distinct)))}
    return [rank_of[value] for value in values]


def _coarse_to_fine(count: int) -> list[int]:
    """The ends, then the middle, then the middles of the halves."""
    places, gaps = list(dict.fromkeys([0, count - 1])), deque([(0, count - 1)])
    while gaps:
        low, high = gaps.popleft()
        if high - low > 1:
            places.append(middle := (low + high) // 2)
            gaps += [(low, middle), (middle, high)]
    return places
