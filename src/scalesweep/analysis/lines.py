"""What a find knows of its axis. The strategy and the report both go by this.

Place 0 is the safe end, which should qualify. The wanted value is the last that does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from scalesweep.analysis.difference import Times, time_ratio
from scalesweep.analysis.standings import is_ranked
from scalesweep.model.rounds import status_of
from scalesweep.model.sweeps import Rules

Answer = Literal["yes", "no", "unclear", "failed"]
"""`unclear` is for two settings that are tied, or that noise does not let be told apart."""
Outcome = Literal["found", "all", "none", "not_monotonic", "unfinished"]
_BY_RATIO: Mapping[str, Answer] = {"faster": "yes", "slower": "no"}


def answer_of(sides: Sequence[Times], rules: Rules) -> Answer:
    """Whether one point is correct, or whether the second of two is clearly the faster."""
    if not all(is_ranked(side.rounds, rules) for side in sides):
        rounds = sides[0].rounds
        ran = rounds and status_of(rounds, rules.tolerance)[0] in ("ok", "inaccurate")
        return "no" if ran and len(sides) == 1 else "failed"
    if len(sides) == 1:
        return "yes"
    if sides[0].id == sides[1].id:
        return "unclear"
    ratio = time_ratio(sides[1], sides[0], rules.risk)
    return _BY_RATIO.get(ratio.outcome(rules.precision), "unclear")


@dataclass(frozen=True)
class Line:
    size: int
    answers: Mapping[int, Answer]

    def places(self, *kinds: Answer) -> list[int]:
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
            return "none"
        if not self.is_monotonic:
            return "not_monotonic"
        return "all" if self.beyond == self.size and self.answers[0] == "yes" else "found"

    def next_place(self) -> int | None:
        wanted = (place for place in self._wanted() if 0 <= place < self.size)
        return next((place for place in wanted if place not in self.answers), None)

    def _wanted(self) -> list[int]:
        ends, middle = [0, self.size - 1], (self.size - 1) // 2
        if not self.places("yes"):
            # Those that qualify may lie between the ones that fail to run and the wrong ones.
            wrong = min(self.places("no", "unclear"), default=self.size - 1)
            failed = max((place for place in self.places("failed") if place < wrong), default=0)
            return [*ends, middle, (failed + wrong) // 2]
        if not self.is_monotonic:
            return ends
        if self.beyond == self.size:
            return [*ends, middle]
        unclear = max(place for place in self.answers if place < self.clearly_beyond)
        halfway = [(self.edge + self.beyond) // 2, (unclear + self.clearly_beyond) // 2]
        return [*ends, *halfway, self.edge - 1]
