"""Sharing out the time on the wall among what several threads or devices did in it."""

from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)
Window = Sequence[float]
"""The start and end of calls that a clock would have timed, by the monotonic clock."""


class Role(IntEnum):
    """A moment goes to those of the first role that has any, since the others wait for them."""

    WORKING = 0
    COMMUNICATING = 1
    WAITING = 2


class _Span(NamedTuple):
    start: float
    end: float
    role: Role


class WallTime(Generic[Key]):
    def __init__(self, windows: Iterable[Window]) -> None:
        self._edges = [edge for window in windows for edge in window]
        self._spans: list[tuple[_Span, Key]] = []
        self.seconds = sum(self._edges[1::2]) - sum(self._edges[::2])

    def covers(self, moment: float) -> bool:
        return bisect(self._edges, moment) % 2 == 1

    def window_of(self, moment: float) -> int:
        return bisect(self._edges, moment) // 2

    def add(self, key: Key, start: float, end: float, role: Role) -> None:
        self._spans.append((_Span(start, end, role), key))

    def shares(self) -> dict[Key, float]:
        """Those that run at once get equal parts. They add up to 1 less the idle time."""
        changes = [(span.start, 1, span.role, key) for span, key in self._spans]
        changes += [(span.end, -1, span.role, key) for span, key in self._spans]
        running, seconds, before = [Counter[Key]() for _ in Role], dict[Key, float](), 0.0
        for moment, step, role, changed in sorted(changes, key=lambda each: (each[0], -each[1])):
            active = next(filter(None, running), Counter[Key]())
            for key, count in active.items():
                seconds[key] = seconds.get(key, 0.0) + (moment - before) * count / active.total()
            running[role][changed] += step
            if not running[role][changed]:
                del running[role][changed]
            before = moment
        whole = max(self.seconds, sum(seconds.values()))
        return {key: spent / whole for key, spent in seconds.items() if spent}
