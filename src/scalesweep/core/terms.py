"""The terms of the strategies that choose their points as they go, as the manifest stores them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from scalesweep.core.points import Point
from scalesweep.core.spaces import SearchState
from scalesweep.core.sweeps import Rules, Sweep, Terms

WORKING = "working"
"""The name of the working tree among revisions."""


@dataclass(frozen=True, kw_only=True)
class AdaptiveTerms(Terms):
    adapts = True

    def ranked_together(self, state: SearchState) -> Iterable[list[str]]:
        return [state.ids_in_line]

    def problems(self, sweep: Sweep) -> list[list[Point]]:
        points = {point.id: point for point in sweep.points}
        groups = (
            ids
            for state in sweep.states
            for part in state.by_input()
            for ids in self.ranked_together(part)
        )
        return [[points[key] for key in dict.fromkeys(ids)] for ids in groups]

    def trades_accuracy(self, sweep: Sweep, problem: Sequence[Point]) -> bool:
        """Its rules must not change as points are added."""
        return not set(sweep.swept).isdisjoint(sweep.study.approximations)


@dataclass(frozen=True, kw_only=True)
class SearchTerms(AdaptiveTerms):
    key = "search"

    points: int

    minutes: float | None = None
    """Both are per problem, and the first to run out ends it."""

    seed: int = 0

    def ranked_together(self, state: SearchState) -> Iterable[list[str]]:
        return [state.ids]

    def rules(self, sweep: Sweep, problem: Sequence[Point]) -> Rules:
        return replace(super().rules(sweep, problem), screened=True)


@dataclass(frozen=True, kw_only=True)
class FindTerms(AdaptiveTerms):
    key = "find"

    along: str

    smallest: bool

    rivals: list[str] = field(default_factory=list)
    """The parameters of `faster` and `than`. Without any, a value qualifies by being correct."""

    def ranked_together(self, state: SearchState) -> Iterable[list[str]]:
        return state.ids_by_place().values() if self.rivals else [state.ids_in_line]

    def rules(self, sweep: Sweep, problem: Sequence[Point]) -> Rules:
        return replace(super().rules(sweep, problem), is_a_line=not self.rivals)


@dataclass(frozen=True, kw_only=True)
class Revision:
    name: str
    """As it was typed, or in a range the start of its hash."""
    commit: str
    """Empty for the working tree."""
    subject: str
    follows: bool = True
    """In a range: the revision before it is its first parent."""


@dataclass(frozen=True, kw_only=True)
class RevisionTerms(AdaptiveTerms):
    key = "revisions"

    listed: list[Revision]
    """The first is the base."""

    is_range: bool = False

    @property
    def goes_by_the_times(self) -> bool:
        return self.is_range

    def trades_accuracy(self, sweep: Sweep, problem: Sequence[Point]) -> bool:
        return False

    def rules(self, sweep: Sweep, problem: Sequence[Point]) -> Rules:
        return replace(super().rules(sweep, problem), has_revisions=True)
