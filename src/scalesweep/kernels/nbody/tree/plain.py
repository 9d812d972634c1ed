"""The tree's mathematics in NumPy. It is slow, and serves to check the tuned one."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from scalesweep.kernels.nbody.tree.rules import (
    CROWDING,
    INTERPOLATES_FROM,
    LEAF_BODIES,
    NARROWER,
    NODES,
)


class Cell:
    """Some bodies, in the least box. It is cut across the middle of its longest side."""

    def __init__(self, mass: np.ndarray, position: np.ndarray, members: np.ndarray) -> None:
        self.members, self.masses, self.points = members, mass[members], position[members]
        self.low, self.high = self.points.min(axis=0), self.points.max(axis=0)
        self.middle, self.half = (self.low + self.high) / 2, (self.high - self.low) / 2
        self.mass = self.masses.sum()
        shares = self.masses / (self.mass or 1)
        self.centre = shares @ self.points if self.mass else self.low
        offsets = self.points - self.centre
        self.moments = offsets.T * shares @ offsets
        self.radius = np.linalg.norm(abs(self.centre - self.middle) + self.half)
        self.radius *= max(1, len(members) / LEAF_BODIES) ** CROWDING
        self.children = []
        if len(members) > LEAF_BODIES:
            axis = self.half.argmax()
            is_lower = self.points[:, axis] < self.middle[axis]
            if not is_lower.any():  # They coincide.
                is_lower = np.arange(len(members)) < len(members) // 2
            self.children = [Cell(mass, position, members[side]) for side in (is_lower, ~is_lower)]

    def distance_to(self, point: np.ndarray) -> float:
        return float(np.linalg.norm(point - np.clip(point, self.low, self.high)))

    def nodes(self) -> np.ndarray:
        return np.asarray(self.middle + self.half * np.array(list(product(NODES, repeat=3))))

    def interpolated(self, at_nodes: np.ndarray, points: np.ndarray) -> np.ndarray:
        scaled = (points - self.middle) / np.where(self.half > 0, self.half, 1)
        weights = scaled[..., None] ** np.arange(3) @ np.linalg.inv(np.vander(NODES, 3, True))
        values = at_nodes.reshape(3, 3, 3, -1)
        return np.asarray(np.einsum("pi,pj,pk,ijkc->pc", *weights.swapaxes(0, 1), values))


@dataclass(frozen=True)
class Walk:
    """A field has a row for each point: the acceleration, and the depth of the potential."""

    opening: float
    softening: float

    def of_a_cell(self, source: Cell, points: np.ndarray) -> np.ndarray:
        """Up to its quadrupole."""
        offset = source.centre - points
        inverse = ((offset**2).sum(axis=1, keepdims=True) + self.softening**2) ** -0.5
        turned = offset @ source.moments * inverse**2
        along = (turned * offset).sum(axis=1, keepdims=True) * inverse**2
        trace = np.trace(source.moments) * inverse**2
        pull = inverse**3 * (offset * (1 + 7.5 * along - 1.5 * trace) - 3 * turned)
        return np.asarray(source.mass * np.hstack([pull, inverse * (1 + 1.5 * along - trace / 2)]))

    def of_bodies(self, source: Cell, target: Cell) -> np.ndarray:
        offset = source.points - target.points[:, None]
        squared = (offset**2).sum(axis=2) + self.softening**2
        inverse = np.where(source.members == target.members[:, None], np.inf, squared) ** -0.5
        pull = np.einsum("ts,tsc->tc", source.masses * inverse**3, offset)
        return np.column_stack([pull, inverse @ source.masses])

    def sift(self, target: Cell, sources: list[Cell]) -> tuple[list[Cell], list[Cell]]:
        """Those whose multipoles act on this cell, and those that are left to its parts."""
        far, near = list[Cell](), list[Cell]()
        size = np.linalg.norm(target.half) if target.children else 0
        may_take = not target.children or len(target.members) >= INTERPOLATES_FROM
        for source in (waiting := list(sources)):
            reach = self.opening * target.distance_to(source.centre)
            if not source.mass:
                continue
            if source.radius <= reach:
                (far if may_take and size <= NARROWER * reach else near).append(source)
            elif source.children and source.radius > size:
                waiting += source.children
            else:
                near.append(source)
        return far, near

    def add(self, field: np.ndarray, target: Cell, sources: list[Cell]) -> None:
        far, near = self.sift(target, sources)
        points = target.nodes() if target.children else target.points
        pulled = sum((self.of_a_cell(each, points) for each in far), np.zeros((len(points), 4)))
        if target.children:
            field[target.members] += target.interpolated(pulled, target.points)
            for child, sibling in (target.children, target.children[::-1]):
                self.add(field, child, [*near, sibling])
        else:
            field[target.members] += pulled + sum(
                self.of_bodies(c, target) for c in [*near, target]
            )


def plain_field(
    pull: np.ndarray, position: np.ndarray, opening: float, softening: float
) -> np.ndarray:
    """`pull` is G·m."""
    field = np.zeros((len(pull), 4))
    Walk(opening, softening).add(field, Cell(pull, position, np.arange(len(pull))), [])
    return field
