"""Systems of bodies, standard initial conditions, and the plain sums that define the answers."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Bodies:
    mass: np.ndarray
    """Shape (bodies,)."""
    position: np.ndarray
    velocity: np.ndarray
    """Shape (bodies, 3)."""

    def __post_init__(self) -> None:
        for name in ("mass", "position", "velocity"):
            values = np.array(getattr(self, name), np.float64)
            object.__setattr__(self, name, values)
            if (
                values.shape != (np.size(self.mass), 3)[: 1 if name == "mass" else 2]
                or not values.size
            ):
                raise ValueError(
                    f"{name} has shape {values.shape}, for {np.size(self.mass)} bodies"
                )
            if not np.isfinite(values).all():
                raise ValueError(f"{name} holds NaN or infinity")
        if (self.mass < 0).any():
            raise ValueError(f"body {int(np.argmin(self.mass))} has a negative mass")


def require_apart(position: np.ndarray, softening: float) -> None:
    if softening > 0:
        return
    mixed = np.sort(position[:, 0] + math.e * position[:, 1] + math.pi * position[:, 2])
    if (mixed[1:] != mixed[:-1]).all():  # Sorting by three keys takes longer than a tree's force.
        return
    order = np.lexsort(position.T)
    for at in np.flatnonzero((position[order[1:]] == position[order[:-1]]).all(axis=1))[:1]:
        first, second = sorted(order[at : at + 2])
        raise ValueError(
            f"bodies {first} and {second} (counted from 0) coincide in {position.dtype}, so their "
            "force is infinite. Move one, or set softening above 0."
        )


def uniform(count: int, seed: int = 0) -> Bodies:
    """Masses, positions and velocities uniform in [0, 1)."""
    generator = np.random.default_rng(seed)
    return Bodies(
        generator.random(count), generator.random((count, 3)), generator.random((count, 3))
    )


def plummer(count: int, seed: int = 0, G: float = 1.0) -> Bodies:
    """A Plummer sphere in equilibrium, with total mass 1 and virial radius 1, at rest."""
    generator = np.random.default_rng(seed)

    def directions() -> np.ndarray:
        normal = generator.normal(size=(count, 3))
        return np.asarray(normal / np.linalg.norm(normal, axis=1, keepdims=True))

    scale = 3 * math.pi / 16
    enclosed = 0.999 * (1 - generator.random(count))  # The outermost 0.1% would be far outliers.
    radius = scale / np.sqrt(enclosed ** (-2 / 3) - 1)
    # The share q of the escape speed has the density q²(1 - q²)^3.5, so q² is Beta(3/2, 9/2).
    speed = np.sqrt(generator.beta(1.5, 4.5, count) * 2 * G / np.hypot(radius, scale))
    position, velocity = radius[:, None] * directions(), speed[:, None] * directions()
    return Bodies(
        np.full(count, 1 / count), position - position.mean(0), velocity - velocity.mean(0)
    )


def plain_acceleration(
    mass: np.ndarray, position: np.ndarray, G: float, softening: float, targets: np.ndarray
) -> np.ndarray:
    """Of the bodies `targets`, in float64."""
    components, result = np.array(position.T, np.float64, order="C"), np.empty((len(targets), 3))
    pull = G * mass
    for row, body in enumerate(targets):
        offset = components - components[:, body, None]
        squared = np.einsum("ij,ij->j", offset, offset) + softening**2
        squared[body] = np.inf
        result[row] = offset @ (pull / squared / np.sqrt(squared))
    return result
