"""What a search has seen, and what a find has found."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scalesweep.findings.influence import setting_axes
from scalesweep.model.states import SearchState
from scalesweep.stats.ratios import Times
from scalesweep.strategies.find.bisection import Bisection, answer_of
from scalesweep.strategies.find.strategy import Find
from scalesweep.strategies.search.screening import ranked_scores
from scalesweep.strategies.search.surrogate import features_of, importance
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable

FEWEST_FOR_IMPORTANCE = 15
LEAST_EXPLAINED = 0.3
"""Of the variance among points that the model has not seen. Below it, nothing is said to matter."""


@dataclass(frozen=True, kw_only=True)
class Coverage:
    state: SearchState
    results: list[PointResult]
    shares: dict[str, float]
    """Of the differences in time, by parameter, the largest first. Empty if that is not known."""


@dataclass(frozen=True, kw_only=True)
class Found:
    aim: Find
    state: SearchState
    line: Bisection
    results: dict[int, list[PointResult]]
    """By place: the point, or in a crossover those of `than` and `faster`."""


def coverage(table: SweepTable) -> Iterator[Coverage]:
    for state, results in zip(table.sweep.states, table.problems, strict=True):
        yield Coverage(state=state, results=results, shares=_shares(table, results))


def _shares(table: SweepTable, results: list[PointResult]) -> dict[str, float]:
    scores = ranked_scores({result.id: result.rounds for result in results}, table.sweep.rules())
    ranked = [result for result in results if result.id in scores]
    axes = setting_axes(table)
    if len(ranked) < FEWEST_FOR_IMPORTANCE or np.std(list(scores.values())) < table.sweep.precision:
        return {}
    blocks = [
        np.hstack([features_of([r[name] for r in ranked]) for name in axis])
        for axis in axes.values()
    ]
    explained, shares = importance(blocks, np.array([scores[result.id] for result in ranked]))
    if explained < LEAST_EXPLAINED:
        return {}
    named = zip(axes, shares, strict=True)
    return dict(sorted(named, key=lambda pair: -pair[1]))


def found_values(table: SweepTable, aim: Find) -> Iterator[Found]:
    by_id, rules = {result.id: result for result in table.results}, table.sweep.rules()
    for state in table.sweep.states:
        results = {at: [by_id[key] for key in ids] for at, ids in state.ids_by_place().items()}
        answers = {
            place: answer_of([r.times if r.rounds else Times(r.id, []) for r in sides], rules)
            for place, sides in results.items()
            if len(sides) == (2 if aim.rivals else 1)
        }
        line = Bisection.of(state.size, answers, rules)
        yield Found(aim=aim, state=state, line=line, results=results)
