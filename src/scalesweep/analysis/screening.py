"""A search's first rounds choose its finalists. Only the rounds after those choose the best."""

import math
import random
import statistics
from collections.abc import Sequence
from functools import cached_property

from scalesweep.analysis.columns import Column, value_of
from scalesweep.analysis.costs import costs_of
from scalesweep.analysis.decision import Decision, by_input, pareto_front
from scalesweep.analysis.limits import with_exclusions
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.scaling import with_gains
from scalesweep.core.points import is_number
from scalesweep.core.sweeps import Rules
from scalesweep.stats.times import Times

BY_TURNS, BY_OWN_TIME = 4, 2
"""How many finalists each measure names. Both can be lucky, but not in the same way."""
ON_A_FRONT = 12
"""The most finalists of a trade-off. They are spread along its front."""


class Screening:
    """The settings that are ranked so far, each by the id of its point on the first input."""

    def __init__(self, results: Sequence[PointResult], rules: Rules) -> None:
        """The results come in the order of their choice, as `results_of` gives them."""
        self._results, self._rules = with_exclusions(with_gains(results, rules)), rules
        inputs = by_input(self._results, rules.goal)
        self._columns = [Column(each.column) for each in rules.goal.objectives]
        self.entries: dict[str, list[PointResult]] = {}
        if inputs:
            decision = Decision(inputs, rules)
            self._columns = decision.columns
            self.entries = {first.id: setting for first, setting in decision.settings.items()}

    @cached_property
    def scores(self) -> list[dict[str, float]]:
        """For each objective: logarithms of the first rounds' costs, or else values like them."""
        return list(map(self._scores, self._columns))

    def _first_costs(self, column: Column) -> dict[str, Times]:
        """The costs in the first round of all that ran, since a wrong one may link two others."""
        costs = {}
        for result in (result for result in self._results if result.is_timed):
            times = Times(result.id, result.rounds[:1], result.times.cores)
            if is_number(value := value_of(column.name, times)) and math.isfinite(value):
                costs[result.id] = costs_of(times, column, self._rules.reading)
        return costs

    def _scores(self, column: Column) -> dict[str, float]:
        first = self._first_costs(column)
        entries = {
            key: [first.get(r.id) or r.costs(column) for r in parts]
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
        """The ids of the most promising settings, and of the plain one for a fair gain over it."""
        scored = self.scores[0]
        if self.scores[1:]:
            front = pareto_front({key: [each[key] for each in self.scores] for key in scored})
            places = (round(k * (len(front) - 1) / (ON_A_FRONT - 1)) for k in range(ON_A_FRONT))
            chosen = [front[place] for place in places if front]
        else:
            first = self._first_costs(column := self._columns[0])
            own = {
                k: sum((first.get(r.id) or r.costs(column)).cost for r in self.entries[k])
                for k in scored
            }
            chosen = sorted(scored, key=scored.__getitem__)[:BY_TURNS]
            chosen += sorted(scored, key=own.__getitem__)[:BY_OWN_TIME]
        kept = {*list(scored)[:1], *chosen}
        return [result.id for key in scored if key in kept for result in self.entries[key]]


def _own_score(costs: Times) -> float:
    return math.log(statistics.median(costs.of_each_round))


def _chained(first_rounds: list[Times]) -> dict[str, float]:
    """Logarithms of their costs, had the machine kept its first speed.

    The leader is a reference in each heat, so a chain of ratios leads back to the first one.
    """
    logs, by_id = dict[str, float](), {costs.id: costs for costs in first_rounds}
    for costs in first_rounds:
        links = [
            logs[rival] + math.log(each.ratio)
            for rival in costs.rounds[0].rivals
            if rival in logs and not costs.is_exact
            for each in costs.beside(by_id[rival]).values()
        ]
        logs[costs.id] = statistics.median(links) if links else _own_score(costs)
    return logs
