"""A parallel sum of squares. Numba is given the point's threads; compilation is recorded apart."""

import numba
import numpy as np

from scalesweep import Trial


@numba.njit(parallel=True, fastmath=True)
def sum_of_squares(x: np.ndarray) -> float:
    total = 0.0
    for i in numba.prange(len(x)):
        total += x[i] * x[i]
    return total


def prepare(size: int = 1_000_000) -> Trial:
    x = np.random.default_rng(0).random(size)
    return Trial(
        run=lambda: sum_of_squares(x),
        expected=lambda: x @ x,
        bytes_moved=x.nbytes,
        working_set_bytes=x.nbytes,
        operations=2 * size,
    )
