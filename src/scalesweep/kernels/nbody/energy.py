"""Total energy along a trajectory, in float64."""

from typing import Any

import numpy as np
from numba import njit

MOST_SUMMED, OPENING = 10_000, 0.35
"""With more bodies, a run by the tree gets its energy from a tree of this opening."""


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


def _bindings_by_a_tree(mass: np.ndarray, position: np.ndarray, softening: float) -> np.ndarray:
    from scalesweep.kernels.nbody.tree.gravity import Gravity

    total, bindings = mass.sum() or 1.0, []
    with Gravity(mass / total, OPENING, None) as gravity:
        for record in position:
            gravity.update(np.ascontiguousarray(record, np.float64), float(softening) ** 2)
            bindings.append(total * (mass @ gravity.field[:, 3]) / 2)
    return np.array(bindings)


def total_energy(
    mass: np.ndarray,
    position: np.ndarray,
    velocity: np.ndarray,
    G: float = 1.0,
    softening: float = 0.0,
    by_a_tree: bool = False,
) -> np.ndarray:
    """One value per record of arrays of shape (time, body, component)."""
    kinetic = 0.5 * (velocity.astype(np.float64) ** 2).sum(axis=2) @ mass
    if by_a_tree and len(mass) > MOST_SUMMED:
        return np.asarray(kinetic - G * _bindings_by_a_tree(mass, position, softening))
    rows = (np.ascontiguousarray(record.T, np.float64) for record in position)
    return np.asarray(
        kinetic - G * np.array([_binding(mass, *xyz, float(softening) ** 2) for xyz in rows])
    )
