"""All the laws fitted to some points, each weighed by how well it fits those near the target."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from scalesweep.stats.forecasts.laws import LOGARITHM, Law, laws

LEAST_MISFIT = 0.02
"""No law is trusted to be truer than this, so that a lucky one does not outweigh the rest."""
NOISE, ENOUGH_FREEDOM = 0.015, 4
"""The scatter within which points follow a law, if they are so many more than it has terms. Fewer
must come far closer, since some law would fit them by luck."""
AMDAHL = 5
"""How much likelier another law must be, to be taken in place of Amdahl's."""
AMDAHLS_NOISE = (0, 0, 0.006, 0.01, 0.02)
"""The same scatter for Amdahl's law, by that surplus of points. With more, the real series of
docs/performance.md are forecast worse: some follow the law on few nodes, and then leave it."""
FADING = 0.5
"""A point weighs less by this power of its factor from the nearest, in size and in cores."""
MOST_TELLING = 12
"""Points. More of them share their faults, and say little more of which law is right."""


@dataclass(frozen=True)
class Points:
    """No two are at one place."""

    places: np.ndarray
    """A row for each: its size and its cores."""
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def where(self, chosen: np.ndarray) -> "Points":
        return Points(self.places[chosen], self.values[chosen])

    def counts(self) -> list[int]:
        """How many sizes there are, and how many numbers of cores."""
        return [len(np.unique(column)) for column in self.places.T]

    def nearest_inside(self, place: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(place, self.places.min(axis=0), self.places.max(axis=0)))

    def doublings_to(self, place: np.ndarray) -> np.ndarray:
        """From each point, in size and in cores."""
        return np.asarray(np.log2(place / self.places))


class Fit:
    def __init__(self, points: Points, focus: np.ndarray) -> None:
        self._points, self._unit = points, np.array([1, points.places[:, 1].min()])
        nearness = 2 ** -(FADING * abs(points.doublings_to(focus)).sum(axis=1))
        weights = nearness / nearness.max()
        self.slope, in_cores = _slopes(points, weights)
        self._laws = list(laws(self.slope, in_cores))
        terms = {term for law in self._laws for term in law.terms}
        shares = {term: term(*(points.places / self._unit).T) / points.values for term in terms}
        self._factors, fitted = [], []
        for law in self._laws:
            design = np.column_stack([shares[term] for term in law.terms])
            scale = design.max(axis=0)
            parts = nnls(design / scale * weights[:, None], weights)[0]
            self._factors.append(np.where(parts > 1e-6, parts, 0) / scale)
            fitted.append(design @ self._factors[-1])
        self._misses = -np.log(fitted)
        misfits = self._misses**2 @ weights**2 / (weights**2).sum()
        telling = max(1, min(len(points) - 2, MOST_TELLING))
        beliefs = np.array([law.belief for law in self._laws])
        odds = beliefs * (1 + misfits / LEAST_MISFIT**2) ** (-telling / 2)
        self._odds = odds / odds.sum()
        if (followed := _law_followed(self._laws, misfits, len(points))) is not None:
            self._odds = np.eye(1, len(self._laws), followed)[0]
        self.misfit = float(np.sqrt(misfits.min() * len(points) / max(1, len(points) - 2)))
        """Of the best law, as the scatter of a logarithm."""

    def at(self, place: np.ndarray) -> tuple[float, float]:
        """The logarithm of the value, and how far the laws scatter around that.

        Each law is moved so that it passes through the points that are nearest.
        """
        points, at = self._points, (place / self._unit)[:, None]
        distances = np.hypot(*points.doublings_to(points.nearest_inside(place)).T)
        pull = 1 / (distances**2 + 0.05) ** 2
        likely = np.flatnonzero(self._odds > 1e-4 * self._odds.max())
        values = [
            self._factors[index] @ [term(*at)[0] for term in self._laws[index].terms]
            for index in likely
        ]
        logs = np.log(values) + self._misses[likely] @ pull / pull.sum()
        mean = np.average(logs, weights=self._odds[likely])
        return float(mean), float(
            np.sqrt(np.average((logs - mean) ** 2, weights=self._odds[likely]))
        )

    def by_the_law(self, place: np.ndarray) -> float:
        """By the likeliest alone."""
        index, at = int(self._odds.argmax()), (place / self._unit)[:, None]
        return float(self._factors[index] @ [term(*at)[0] for term in self._laws[index].terms])

    def law(self, size: str, cores: str) -> str:
        """The likeliest, with the factors that it was fitted with."""
        index = int(self._odds.argmax())
        return _in_symbols(self._laws[index], self._factors[index], self._unit[1], size, cores)


def _law_followed(candidates: list[Law], misfits: np.ndarray, count: int) -> int | None:
    """The place of the simplest law from which the points differ only by noise, if one is so.

    The other laws all have some further cost, so an average with them would lean high.
    """
    freedom = np.array([count - len(law.terms) for law in candidates])
    scatter = np.sqrt(misfits * count / np.maximum(1, freedom))
    is_within = scatter < NOISE * np.clip(freedom / ENOUGH_FREEDOM, 0, 1) ** 2
    beliefs = np.array([law.belief * (AMDAHL if law.is_amdahls else 1) for law in candidates])
    evidence = np.log(beliefs) - min(count - 2, MOST_TELLING) * np.log(scatter + 1e-6)
    likeliest = int(evidence.argmax())
    if is_within[likeliest]:
        return likeliest
    # Amdahl's law is expected beforehand, so it does not fit by being one of many.
    allowed = np.take(AMDAHLS_NOISE, freedom, mode="clip")
    amdahls = [i for i, law in enumerate(candidates) if law.is_amdahls and scatter[i] < allowed[i]]
    return max(amdahls, key=evidence.__getitem__, default=None)


def _slopes(points: Points, weights: np.ndarray) -> list[float | None]:
    """The powers of the size and of the cores. None for one that does not vary."""
    varies = [count > 1 for count in points.counts()]
    design = np.column_stack([np.log(points.places[:, varies]), np.ones(len(points))])
    logs = np.log(points.values)
    fitted = iter(np.linalg.lstsq(design * weights[:, None], logs * weights, rcond=None)[0])
    return [float(next(fitted)) if each else None for each in varies]


def _in_symbols(law: Law, factors: np.ndarray, fewest: float, size: str, cores: str) -> str:
    """The laws count cores in units of the fewest."""
    parts, one = [], np.ones(1)
    for term, factor in zip(law.terms, factors, strict=True):
        name = cores
        if term.in_cores == LOGARITHM:
            name = f"({2 / fewest:g}·{cores})" if fewest < 2 else f"({cores}/{fewest / 2:g})"
        else:
            factor *= term(one, one / fewest)[0] / term(one, one)[0]
        if factor:
            parts.append(f"{factor:.3g}{term.symbols(size, name)}")
    return " + ".join(parts)
