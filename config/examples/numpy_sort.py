"""Sorting in place. The kernel changes its input, so `reset` restores it outside the timing."""

from typing import Literal

import numpy as np

from scalesweep import Trial


def prepare(size: int = 100_000, variant: Literal["stable", "quicksort"] = "stable") -> Trial:
    ordered = np.arange(size, dtype=float)
    shuffled = np.random.default_rng(0).permutation(ordered)
    values = shuffled.copy()

    def run() -> np.ndarray:
        values.sort(kind=variant)
        return values

    return Trial(run=run, reset=lambda: np.copyto(values, shuffled), expected=lambda: ordered)
