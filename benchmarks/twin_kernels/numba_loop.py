"""The twins as a parallel Numba loop, on every core of the point."""

import numba
import numpy as np

from scalesweep import Trial


@numba.njit(parallel=True)
def sum_of_sines(count: int) -> float:
    total = 0.0
    for i in numba.prange(count):
        total += np.sin(i * 1e-6)
    return total


def prepare(case: int = 0, variant: str = "a") -> Trial:
    count = 330_000 if variant == "slow" else 300_000
    return Trial(
        run=lambda: sum_of_sines(count), expected=lambda: np.sin(np.arange(count) * 1e-6).sum()
    )
