"""What a find knows of its axis. The strategy and the report both go by this.

Place 0 is the safe end, which should qualify. The wanted value is the last that does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from scalesweep.analysis.decision import ranked_among, strict_outcome
from scalesweep.analysis.ranking import Ranking
from scalesweep.core.report import Status
from scalesweep.core.rounds import status_of
from scalesweep.core.sweeps import Rules
from scalesweep.stats.ratios import Ratio
from scalesweep.stats.times import Times

Qualifies = Literal["yes", "no", "unclear", "failed", "skipped"]
"""`unclear` is for two settings that are tied, or that noise does not let be told apart."""
Outcome = Literal["found", "all", "none", "unmeasured", "not_monotonic", "unfinished"]
_BY_RATIO: Mapping[str, Qualifies] = {"faster": "yes", "slower": "no"}
_HAS_RUN = (Status.OK, Status.INACCURATE)
REACH = 8
"""How far on either side of a skipped value another is looked for."""


def answer_of(sides: Sequence[Sequence[Times]], rules: Rules) -> Qualifies:
    """Whether one setting is correct and within the limits, or the second of two is clearly the
    better. A side has a point for each input."""
    points = [times for side in sides for times in side]
    if not any(times.rounds for times in points):
        return "skipped"
    if unfit := [times for times in points if not ranked_among([times], rules)]:
        ran = (t.rounds and status_of(t.rounds, rules.tolerance)[0] in _HAS_RUN for t in unfit)
        return "no" if any(ran) and len(sides) == 1 else "failed"
    if len(sides) == 1:
        return "yes"
    if sides[0][0].id == sides[1][0].id:
        return "unclear"
    return _BY_RATIO.get(strict_outcome(crossover_ratio(sides, rules), rules.precision), "unclear")


def crossover_ratio(sides: Sequence[Sequence[Times]], rules: Rules) -> Ratio:
    """The cost of the second over that of the first."""
    return Ranking(sides, rules).ratios(sides[1][0].id, sides[0][0].id)[0]


@dataclass(frozen=True)
class Bisection:
    size: int
    answers: Mapping[int, Qualifies]
    needs_reference: bool = False
    """The others are held to the answer nearest to the safe end, so that one must be found."""

    @classmethod
    def of(cls, size: int, answers: Mapping[int, Qualifies], rules: Rules) -> "Bisection":
        return cls(size, answers, needs_reference=bool(rules.reading and rules.reading.agree))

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
    def outcome(self) -> Outcome:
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
