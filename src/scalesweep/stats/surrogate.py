"""A model of time over settings: extra trees (Geurts, Ernst and Wehenkel, 2006).

It needs no distance between settings, and takes cliffs, choices and failures as they come.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from scalesweep.core.wording import label

TREES = 60
FEATURES_PER_SPLIT = 0.5
"""Trees that differ more give a fairer spread where nothing has been measured."""
_MOST_CHOICES = 32
_FEW_VALUES = 64
_FOLDS = 5


def features_of(values: Sequence[Any]) -> np.ndarray:
    """A row of features for each of one parameter's values."""
    cells = [label(value) for value in values]
    if not all(isinstance(cell, int | float) and math.isfinite(cell) for cell in cells):
        distinct, places = np.unique([repr(cell) for cell in cells], return_inverse=True)
        return np.eye(len(distinct))[places] if len(distinct) <= _MOST_CHOICES else places[:, None]
    numbers = np.array(cells, float)
    distinct, ranks = np.unique(numbers, return_inverse=True)
    # Hardware favours powers of two, and along a long range its first few values differ most.
    features = [ranks, np.frexp(numbers)[0] == 0.5]
    if len(distinct) > _FEW_VALUES:
        features.append(np.log1p(ranks))
    return np.column_stack(features)


def _fit(features: np.ndarray, targets: np.ndarray, seed: int) -> Any:
    from sklearn.ensemble import ExtraTreesRegressor

    trees = ExtraTreesRegressor(TREES, max_features=FEATURES_PER_SPLIT, random_state=seed)
    return trees.fit(features, targets)


class Forecast:
    """What the trees expect of the candidates."""

    def __init__(
        self, seen: np.ndarray, scores: np.ndarray, candidates: np.ndarray, seed: int
    ) -> None:
        """`scores` are logarithms of times, and infinite for failures.

        They are capped at their median, so that the trees spend no splits on ways to be slow.
        """
        has_time = np.isfinite(scores)
        cap = np.median(scores[has_time])
        for_a_failure = cap + max(cap - scores.min(), 0.1) / 2
        targets = np.where(has_time, np.minimum(scores, cap), for_a_failure)
        rows = np.ascontiguousarray(candidates, np.float32)
        trees = _fit(seen, targets, seed).estimators_
        guesses = np.array([tree.predict(rows, check_input=False) for tree in trees])
        mean, spread = guesses.mean(axis=0), guesses.std(axis=0) + 1e-9
        self._deviations = (guesses - mean) / spread
        self._promise = _expected_improvement(targets.min() - mean, spread)
        self._is_left = np.ones(len(rows), bool)

    def take(self, among: np.ndarray | bool = True) -> int:
        """The most promising one. Those that it will tell most about lose their promise."""
        index = int(np.where(self._is_left & among, self._promise, -np.inf).argmax())
        correlation = (self._deviations * self._deviations[:, [index]]).mean(axis=0)
        self._promise *= 1 - correlation.clip(0, 1)
        self._is_left[index] = False
        return index


def _expected_improvement(gain: np.ndarray, spread: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    z = gain / spread
    improvement: np.ndarray = gain * ndtr(z) + spread * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return improvement


def importance(blocks: Sequence[np.ndarray], scores: np.ndarray) -> tuple[float, list[float]]:
    """The share of the scores' variance that the model foresees in points that it has not seen,
    and how much of that is lost as each block of features is shuffled."""
    generator = np.random.default_rng(0)
    misses = np.zeros(1 + len(blocks))
    for held_out in np.array_split(generator.permutation(len(scores)), _FOLDS):
        known = np.setdiff1d(np.arange(len(scores)), held_out)
        model = _fit(np.hstack(list(blocks))[known], scores[known], seed=0)
        for shuffled in range(len(misses)):
            parts = [block[held_out] for block in blocks]
            if shuffled:
                parts[shuffled - 1] = generator.choice(blocks[shuffled - 1], len(held_out))
            misses[shuffled] += np.sum((model.predict(np.hstack(parts)) - scores[held_out]) ** 2)
    losses = np.maximum(misses[1:] - misses[0], 0)
    explained = 1 - misses[0] / max(len(scores) * float(scores.var()), 1e-12)
    return float(explained), (losses / max(losses.sum(), 1e-12)).tolist()
