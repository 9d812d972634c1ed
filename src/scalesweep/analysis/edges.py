"""What a find knows of its axis. The strategy and the report both go by this.

Place 0 is the safe end, which should qualify. The wanted value is the last that does.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from scalesweep.analysis.decision import Decision, NoWinner, Standing
from scalesweep.analysis.levels import ratio_of
from scalesweep.analysis.results import PointResult
from scalesweep.core.report import Status
from scalesweep.core.spaces import SearchState
from scalesweep.core.sweeps import Rules
from scalesweep.core.terms import FindTerms
from scalesweep.stats.ratios import SAME_TIME, Ratio

Qualifies = Literal["yes", "no", "unclear", "failed", "skipped"]
"""`unclear` is for two settings that are tied, or that noise does not let be told apart."""
FindOutcome = Literal["found", "all", "none", "unmeasured", "not_monotonic", "unfinished"]
_BY_RATIO: Mapping[str, Qualifies] = {"faster": "yes", "slower": "no"}
REACH = 8
"""How far on either side of a skipped value another is looked for."""


@dataclass(frozen=True)
class Bisection:
    size: int
    answers: Mapping[int, Qualifies]
    needs_reference: bool = False
    """The others are held to the answer nearest to the safe end, so that one must be found."""

    def places(self, *kinds: Qualifies) -> list[int]:
        return sorted(place for place, answer in self.answers.items() if answer in kinds)

    @property
    def beyond(self) -> int:
        """The first measured place that ends the run of those that qualify, or else the size."""
        first = self.places("yes")[0]
        return next((p for p in self.places("no", "unclear", "failed") if p > first), self.size)

    @property
    def edge(self) -> int:
        """The last place of that run."""
        return max(place for place in self.places("yes") if place < self.beyond)

    @property
    def clearly_beyond(self) -> int:
        """Between the edge and this place, two settings are not told apart."""
        return next((p for p in self.places("no", "failed") if p > self.edge), self.size)

    @property
    def is_monotonic(self) -> bool:
        """Failures at the safe end do not count: a value may be too costly there to run at all."""
        if not (qualifying := self.places("yes")):
            return True
        starts_badly = any(place < qualifying[0] for place in self.places("no", "unclear"))
        return not starts_badly and qualifying[-1] < self.clearly_beyond

    @property
    def outcome(self) -> FindOutcome:
        if self.next_place() is not None:
            return "unfinished"
        if not self.places("yes"):
            return "none" if self.places("no", "unclear") else "unmeasured"
        if not self.is_monotonic:
            return "not_monotonic"
        return "found" if self.places("no", "unclear", "failed") else "all"

    def next_place(self) -> int | None:
        wanted = (place for place in self._wanted() if place is not None)
        return next((place for place in wanted if place not in self.answers), None)

    def _wanted(self) -> list[int | None]:
        ends = [self._around(0), self._around(self.size - 1)]
        middle = self._around((self.size - 1) // 2)
        ran = min(self.places("yes", "no", "unclear"), default=self.size - 1)
        failed = max((place for place in self.places("failed") if place < ran), default=None)
        past_the_failures = None if failed is None else self._halfway(failed, ran)
        if not self.places("yes"):  # Those that qualify may lie between the failed and the wrong.
            return [*ends, middle, past_the_failures]
        if self.needs_reference:
            ends.append(past_the_failures)
        if not self.is_monotonic:
            return ends
        if self.beyond == self.size:
            return [*ends, middle, self._halfway(self.edge, self.size)]
        unclear = max(p for p in self.places("yes", "unclear") if p < self.clearly_beyond)
        halfway = self._halfway(self.edge, self.beyond), self._halfway(unclear, self.clearly_beyond)
        neighbours = [self._around(self.edge - 1, high=self.edge)]
        if self.places("failed") == [self.beyond]:  # One crash shows less than a wrong answer.
            neighbours.append(self._around(self.beyond + 1, low=self.beyond))
        return [*ends, *halfway, *neighbours]

    def _around(self, place: int, low: int = -1, high: int | None = None) -> int | None:
        """The nearest place between the two that is not known to be skipped."""
        allowed = range(low + 1, self.size if high is None else high)
        near = sorted(range(place - REACH, place + REACH + 1), key=lambda at: abs(at - place))
        return next(
            (at for at in near if at in allowed and self.answers.get(at) != "skipped"), None
        )

    def _halfway(self, low: int, high: int) -> int | None:
        """A long stretch of skipped values ends the line, as when the cores run out."""
        while high - low > 1:
            middle = (low + high) // 2
            if (place := self._around(middle, low, high)) is not None:
                return place
            high = middle
        return None


class Edge:
    """What the find of one problem has measured, and what that shows."""

    def __init__(
        self, aim: FindTerms, state: SearchState, results: Iterable[PointResult], rules: Rules
    ) -> None:
        """The results must be `assessed`."""
        by_id = {result.id: result for result in results}
        self.aim, self.state, self._rules = aim, state, rules
        self.sides = {
            place: [[by_id[key] for key in side] for side in ids]
            for place, ids in state.sides_by_place().items()
        }
        """By place: the setting, or in a crossover those of `than` and `faster`."""
        self.results = {at: [max(s, key=_decides) for s in own] for at, own in self.sides.items()}
        """The same, each by the one input that decides: where it fails, or else takes longest."""
        whole = (at for at, own in self.sides.items() if len(own) == (2 if aim.rivals else 1))
        needs_reference = bool(rules.reading and rules.reading.agree)
        self.line = Bisection(
            state.size, {at: self._qualifies(at) for at in whole}, needs_reference
        )

    @property
    def found(self) -> PointResult | None:
        """The point at the value that was asked for."""
        return self.results[self.line.edge][-1] if self.line.outcome in ("found", "all") else None

    def ratio(self, place: int) -> Ratio:
        """In a crossover: the cost of `faster` over that of `than`."""
        than, faster = self.sides[place]
        return ratio_of(
            faster, than, than[0].column(self._rules.goal.objective.column), self._rules.risk
        )

    def _qualifies(self, place: int) -> Qualifies:
        """Whether one setting may be used, or the second of two is clearly the better."""
        results = [result for side in self.sides[place] for result in side]
        if not any(result.rounds for result in results):
            return "skipped"
        if unfit := [result for result in results if result.exclusion]:
            return "no" if any(r.is_timed for r in unfit) and not self.aim.rivals else "failed"
        if not self.aim.rivals:
            return "yes"
        return _BY_RATIO.get(self.ratio(place).outcome(self._rules.precision), "unclear")


def _decides(result: PointResult) -> tuple[bool, bool, float]:
    return result.status != Status.OK, bool(result.exclusion), result.seconds


class EdgeDecision(Decision):
    """The winner of a find without rivals is the value that it found, however long that takes."""

    def __init__(self, edge: Edge, inputs: Sequence[Sequence[PointResult]], rules: Rules) -> None:
        super().__init__(inputs, rules)
        self.edge = edge

    @cached_property
    def contenders(self) -> list[PointResult]:
        at_the_edge = self.edge.sides[self.edge.line.edge][0] if self.edge.found else []
        return [setting for setting in self.settings if setting in at_the_edge]

    @cached_property
    def standings(self) -> dict[PointResult, Standing]:
        return dict.fromkeys(self.contenders, Standing("best", SAME_TIME))

    def standing_of(self, result: PointResult) -> None:
        """None, since a find's points have not been timed against each other."""

    @property
    def no_winner(self) -> NoWinner | None:
        return None if self.winner else NoWinner.NO_EDGE
