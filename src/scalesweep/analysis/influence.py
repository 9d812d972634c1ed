"""Which settings matter: by their main effects in a grid, and by a model in a search."""

import math
import statistics
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from scalesweep.analysis.results import PointResult, grouped
from scalesweep.analysis.table import SweepTable
from scalesweep.stats.surrogate import features_of, importance

FEWEST_FOR_IMPORTANCE = 15

LEAST_EXPLAINED = 0.3
"""Of the variance among points that the model has not seen. Below it, nothing is said to matter."""


@dataclass(frozen=True)
class Influence:
    problem: list[PointResult]
    shares: dict[str, float]
    """Each axis's share of the differences in cost, the largest first. Empty if that is unknown."""
    scores: dict[str, float] = field(default_factory=dict)
    """In a search: the logarithm of each setting's first cost, by id."""


def influence_in_a_grid(table: SweepTable) -> Influence | None:
    """In the main problem: how much of the variance of log cost each axis accounts for."""
    axes, problem = table.setting_axes, list(table.main_decision.inputs[-1])
    logs = {r: math.log(each.relative.value) for r in problem if (each := table.standing(r))}
    differ = bool(table.main_decision.rivals("slower"))
    if len(axes) < 2 or not differ or len(logs) <= len(axes) + 1 or table.pending:
        return None
    effects = {}
    for name, axis in axes.items():
        groups = grouped(logs, axis)
        means, sizes = (
            [statistics.fmean(logs[r] for r in each) for each in groups],
            list(map(len, groups)),
        )
        overall = statistics.fmean(means, sizes)
        effects[name] = statistics.fmean([(mean - overall) ** 2 for mean in means], sizes)
    total, order = sum(effects.values()), sorted(effects, key=lambda name: -effects[name])
    return Influence(problem, {name: effects[name] / total for name in order}) if total else None


@lru_cache(maxsize=1)  # Its finding and its figures both ask.
def influences_in_a_search(table: SweepTable) -> list[Influence]:
    """One for each problem."""
    influences = []
    for decision in table.decisions:
        scores, problem = table.screening(decision.inputs).scores[0], list(decision.inputs[0])
        influences.append(Influence(problem, _shares(table, problem, scores), scores))
    return influences


def _shares(
    table: SweepTable, results: list[PointResult], scores: dict[str, float]
) -> dict[str, float]:
    ranked = [result for result in results if result.id in scores]
    axes = table.setting_axes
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
