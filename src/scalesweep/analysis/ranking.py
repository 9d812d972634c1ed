"""The settings of one problem by all their objectives, and over all the inputs of `across`."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from scalesweep.analysis.costs import Total, cost_ratio, costs_of
from scalesweep.analysis.decision import Standing, ranked_among, standings, strict_outcome
from scalesweep.core.goals import Objective
from scalesweep.core.sweeps import Rules
from scalesweep.stats.ratios import Outcome, Ratio
from scalesweep.stats.times import Times


def entries_of(points: Iterable[Times], rules: Rules, inputs: int) -> list[list[Times]]:
    """For each setting that is ranked on every one of so many inputs, its points."""
    if not rules.goal.across:
        return [[times] for times in ranked_among(points, rules)]
    by_input: dict[str, list[Times]] = {}
    for times in points:
        if times.rounds:
            by_input.setdefault(rules.goal.input_of(times.rounds[0].parameters), []).append(times)
    by_setting: dict[Hashable, list[Times]] = {}
    for name in sorted(by_input):
        for times in ranked_among(by_input[name], rules):
            parameters = times.rounds[0].parameters
            by_setting.setdefault(repr([parameters[n] for n in rules.settings]), []).append(times)
    return [parts for parts in by_setting.values() if len(parts) == inputs]


class Ranking:
    """An entry is one setting's points, one for each input. It goes by the id of the first."""

    def __init__(self, entries: Sequence[Sequence[Times]], rules: Rules) -> None:
        self.rules, self.entries = rules, {parts[0].id: parts for parts in entries}
        self.costs = [self._costs(objective) for objective in rules.goal.objectives]
        """For each objective, by id."""

    def _costs(self, objective: Objective) -> dict[str, Times]:
        each = {k: [costs_of(t, objective, self.rules) for t in p] for k, p in self.entries.items()}
        if not self.rules.goal.across:
            return {key: parts[0] for key, parts in each.items()}
        is_positive = all(part.is_positive for parts in each.values() for part in parts)
        return {
            key: Total(parts, objective, self.rules, is_positive) for key, parts in each.items()
        }

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """By the first objective."""
        return standings(list(self.costs[0].values()), self.rules)

    @cached_property
    def leader(self) -> str | None:
        return next((key for key, each in self.standings.items() if each.leads), None)

    def ratios(self, one: str, other: str) -> list[Ratio]:
        return [cost_ratio(costs[one], costs[other], self.rules.risk) for costs in self.costs]

    def _outcomes(self, one: str, other: str) -> list[Outcome]:
        return [strict_outcome(ratio, self.rules.precision) for ratio in self.ratios(one, other)]

    @cached_property
    def _places(self) -> dict[str, list[float]]:
        """On each count. Ratios from turns put times in order better than their own rounds do."""
        columns = []
        for costs in self.costs:
            relative = {k: s.relative for k, s in standings([*costs.values()], self.rules).items()}
            are_factors = all(ratio.is_a_factor for ratio in relative.values())
            columns.append({k: relative[k].value if are_factors else costs[k].cost for k in costs})
        return {key: [column[key] for column in columns] for key in self.entries}

    @cached_property
    def front(self) -> list[str]:
        """Those that nothing beats on all counts, from the best by the first objective on.

        A lead within the precision does not keep one there, unless whoever beats it has left too.
        """
        unbeaten, kept = pareto_front(self._places), dict[str, bool]()

        def stays(key: str) -> bool:
            if key not in kept:
                kept[key] = True
                kept[key] = not any(self._beats(rival, key) and stays(rival) for rival in unbeaten)
            return kept[key]

        return list(filter(stays, unbeaten))

    def _beats(self, one: str, other: str) -> bool:
        outcomes = [] if one == other else self._outcomes(one, other)
        counts = zip(outcomes, self._places[one], self._places[other], strict=False)
        return "faster" in outcomes and all(said == "same" or a <= b for said, a, b in counts)

    def open_pairs(self) -> Iterator[tuple[str, str, Ratio]]:
        """Those whose further rounds could change the front, with the ratio that is unclear."""
        for key in self.entries:
            unclear = []
            for rival in (each for each in self.front if each != key):
                ratios = self.ratios(rival, key)
                outcomes = [strict_outcome(ratio, self.rules.precision) for ratio in ratios]
                if "inconclusive" not in outcomes and "slower" not in outcomes:
                    break
                if "inconclusive" in outcomes and not {"faster", "slower"} <= set(outcomes):
                    unclear.append((rival, key, ratios[outcomes.index("inconclusive")]))
            else:
                yield from unclear


def pareto_front(places: dict[str, list[float]]) -> list[str]:
    """The keys to which no other is equal or lower on every count and lower on one."""
    front: list[str] = []
    for key in sorted(places, key=places.__getitem__):
        own = places[key]
        others = (places[each] for each in front if places[each] != own)
        if not any(all(a <= b for a, b in zip(other, own, strict=True)) for other in others):
            front.append(key)
    return front
