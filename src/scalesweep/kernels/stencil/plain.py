"""The same differences in NumPy, with weights from the textbook table rather than the formula."""

import numpy as np

from scalesweep.kernels.stencil.scheme import Scheme

_CENTRAL = {
    (1, 2): [1 / 2],
    (1, 4): [2 / 3, -1 / 12],
    (1, 6): [3 / 4, -3 / 20, 1 / 60],
    (1, 8): [4 / 5, -1 / 5, 4 / 105, -1 / 280],
    (2, 2): [1.0],
    (2, 4): [4 / 3, -1 / 12],
    (2, 6): [3 / 2, -3 / 20, 1 / 90],
    (2, 8): [8 / 5, -1 / 5, 8 / 315, -1 / 560],
}


def interior_difference(extended: np.ndarray, axis: int, scheme: Scheme) -> np.ndarray:
    """Of an array that already includes the scheme's reach at both ends."""
    if scheme.order == 1:
        return np.diff(extended, axis=axis) / scheme.spacing
    rows, half = np.moveaxis(extended, axis, 0), scheme.order // 2
    count = len(rows) - 2 * half
    here, total = rows[half : half + count], np.zeros_like(rows[:count])
    for k, weight in enumerate(_CENTRAL[scheme.derivative, scheme.order], 1):
        ahead, behind = rows[half + k :][:count], rows[half - k :][:count]
        total += weight * (
            ahead - behind if scheme.derivative == 1 else ahead - here + (behind - here)
        )
    return np.moveaxis(total, 0, axis) / scheme.spacing**scheme.derivative
