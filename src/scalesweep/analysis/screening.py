"""A search's first rounds choose its finalists. Only the rounds after those choose the best."""

import math
import random
import statistics
from collections.abc import Iterable, Sequence
from functools import cached_property

from scalesweep.analysis.costs import cost_ratio, costs_of, has_a_value
from scalesweep.analysis.decision import Standing, standings, strict_outcome, times_of
from scalesweep.analysis.ranking import entries_of, pareto_front
from scalesweep.analysis.results import PointResult
from scalesweep.core.goals import Objective
from scalesweep.core.sweeps import Rules
from scalesweep.stats.times import Times

BY_TURNS, BY_OWN_TIME = 4, 2
"""How many finalists each measure names. Both can be lucky, but not in the same way."""
ON_A_FRONT = 12
"""The most finalists of a trade-off. They are spread along its front."""


class Screening:
    """The settings that are ranked so far, each by the id of its point on the first input."""

    def __init__(self, points: Iterable[Times], rules: Rules, inputs: int = 1) -> None:
        """They come in the order of their choice, with all their rounds."""
        self._points, self._rules = list(points), rules
        self.entries = {parts[0].id: parts for parts in entries_of(self._points, rules, inputs)}

    @classmethod
    def of(cls, problems: Sequence[Sequence[PointResult]]) -> "Screening":
        """One problem for each input."""
        timed = (result for problem in problems for result in problem if result.is_timed)
        points = (times_of(result.id, result.allocation, result.rounds) for result in timed)
        return cls(points, problems[0][0].rules, len(problems))

    @cached_property
    def scores(self) -> list[dict[str, float]]:
        """For each objective: logarithms of the first rounds' costs, or else values like them."""
        return [self._scores(objective) for objective in self._rules.goal.objectives]

    def _first_costs(self, objective: Objective) -> dict[str, Times]:
        """Of all that ran, since a wrong one may link two others."""
        ran = (Times(t.id, t.rounds[:1], t.cores) for t in self._points if t.rounds[0].seconds)
        valued = (times for times in ran if has_a_value(times, objective))
        return {times.id: costs_of(times, objective, self._rules) for times in valued}

    def _scores(self, objective: Objective) -> dict[str, float]:
        first = self._first_costs(objective)
        entries = {
            key: [first.get(t.id) or costs_of(t, objective, self._rules) for t in parts]
            for key, parts in self.entries.items()
        }
        if not all(each.is_positive for parts in entries.values() for each in parts):
            totals = {key: sum(each.cost for each in parts) for key, parts in entries.items()}
            scale = statistics.median([abs(each) for each in totals.values() if each] or [1])
            return {key: math.asinh(total / scale) for key, total in totals.items()}
        logs = _chained([each for each in first.values() if each.is_positive])
        return {
            key: math.log(sum(math.exp(logs.get(t.id, _own_score(t))) for t in parts))
            for key, parts in entries.items()
        }

    def blended(self, generator: random.Random) -> dict[str, float]:
        """One score for each. Several objectives get new weights for each batch, so that the
        search goes along the whole front (Knowles's ParEGO, 2006)."""
        if not (self.scores[1:] and self.entries):
            return self.scores[0]
        weights = [generator.expovariate(1) for _ in self.scores]
        parts: dict[str, list[float]] = {key: [] for key in self.entries}
        for weight, scores in zip(weights, self.scores, strict=True):
            low, high = min(scores.values()), max(scores.values())
            for key, score in scores.items():
                parts[key].append(weight / sum(weights) * (score - low) / (high - low or 1))
        return {key: max(each) + 0.05 * sum(each) for key, each in parts.items()}

    @cached_property
    def finalists(self) -> list[str]:
        """With the plain setting, the first, so that the gain over it is measured fairly."""
        scored = self.scores[0]
        if self.scores[1:]:
            front = pareto_front({key: [each[key] for each in self.scores] for key in scored})
            places = (round(k * (len(front) - 1) / (ON_A_FRONT - 1)) for k in range(ON_A_FRONT))
            chosen = [front[place] for place in places if front]
        else:
            first = self._first_costs(self._rules.goal.objective)
            own = {k: sum(first.get(t.id, t).cost for t in self.entries[k]) for k in scored}
            chosen = sorted(scored, key=scored.__getitem__)[:BY_TURNS]
            chosen += sorted(scored, key=own.__getitem__)[:BY_OWN_TIME]
        kept = {*list(scored)[:1], *chosen}
        return [times.id for key in scored if key in kept for times in self.entries[key]]

    def standings(self) -> dict[str, Standing]:
        """On one input. Empty until the final has been run."""
        rules, objective = self._rules, self._rules.goal.objective
        ranked = {key: parts[0] for key, parts in self.entries.items()}
        ids = (
            [key for key in ranked if ranked[key].rounds[1:]]
            if rules.goal.across
            else self.finalists
        )
        fresh = [Times(key, ranked[key].rounds[1:], ranked[key].cores) for key in ids]
        if not fresh or not all(times.rounds and has_a_value(times, objective) for times in fresh):
            return {}
        found = standings([costs_of(times, objective, rules) for times in fresh], rules)
        best, scored = next(key for key, each in found.items() if each.leads), self.scores[0]
        first = self._first_costs(objective)
        for key in scored.keys() & first.keys() - found.keys() if best in first else ():
            ratio = cost_ratio(first[key], first[best], rules.risk)
            if ratio.is_a_factor and all(
                first[each].is_positive for each in scored if each in first
            ):
                # The chain gives the better value. How far a gap must be stays that of one look.
                ratio = ratio.times(math.exp(scored[key] - scored[best]) / ratio.value)
            is_slower = strict_outcome(ratio, rules.precision) == "slower"
            found[key] = Standing("slower" if is_slower else "undecided", ratio, is_finalist=False)
        return found


def _own_score(costs: Times) -> float:
    return math.log(statistics.median(costs.of_each_round))


def _chained(first_rounds: list[Times]) -> dict[str, float]:
    """Logarithms of their costs, had the machine kept its first speed.

    The leader is a reference in each heat, so a chain of ratios leads back to the first one.
    """
    found, by_id = dict[str, float](), {costs.id: costs for costs in first_rounds}
    for costs in first_rounds:
        links = [
            found[rival] + math.log(each.ratio)
            for rival in costs.rounds[0].rivals
            if rival in found and not costs.is_exact
            for each in costs.beside(by_id[rival]).values()
        ]
        found[costs.id] = statistics.median(links) if links else _own_score(costs)
    return found
