"""A matrix plus its transpose, in tiles. One of the two is always read against the grain."""

import numba
import numpy as np

from scalesweep import Study, Trial

STUDY = Study(plain={"rows": 32, "columns": 32})  # The gain is given over this setting.


@numba.njit
def add_transpose(
    a: np.ndarray, out: np.ndarray, rows: int, columns: int, down_first: bool
) -> np.ndarray:
    n = len(a)
    for top in range(0, n, rows):
        for left in range(0, n, columns):
            bottom, right = min(top + rows, n), min(left + columns, n)
            if down_first:
                for j in range(left, right):
                    for i in range(top, bottom):
                        out[i, j] = a[i, j] + a[j, i]
            else:
                for i in range(top, bottom):
                    for j in range(left, right):
                        out[i, j] = a[i, j] + a[j, i]
    return out


def prepare(n: int = 2048, rows: int = 32, columns: int = 32, down_first: bool = False) -> Trial:
    a = np.random.default_rng(0).random((n, n))
    out = np.zeros_like(a)
    return Trial(
        run=lambda: add_transpose(a, out, rows, columns, down_first),
        expected=lambda: a + a.T,
        bytes_moved=2 * a.nbytes,
    )
