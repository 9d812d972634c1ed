"""Total energy along a trajectory, in float64."""

from typing import Any

import numpy as np
from numba import njit


@njit(error_model="numpy", fastmath={"reassoc"})
def _binding(mass: Any, x: Any, y: Any, z: Any, softening2: float) -> float:
    total = 0.0
    for i in range(len(mass)):
        potential = 0.0
        for j in range(i):
            squared = (x[j] - x[i]) ** 2 + (y[j] - y[i]) ** 2 + (z[j] - z[i]) ** 2
            potential += mass[j] / np.sqrt(squared + softening2)
        total += mass[i] * potential
    return total


def total_energy(
    mass: np.ndarray,
    position: np.ndarray,
    velocity: np.ndarray,
    G: float = 1.0,
    softening: float = 0.0,
) -> np.ndarray:
    """One value per record of arrays of shape (time, body, component)."""
    kinetic = 0.5 * (velocity.astype(np.float64) ** 2).sum(axis=2) @ mass
    rows = (np.ascontiguousarray(record.T, np.float64) for record in position)
    return np.asarray(
        kinetic - G * np.array([_binding(mass, *xyz, float(softening) ** 2) for xyz in rows])
    )
