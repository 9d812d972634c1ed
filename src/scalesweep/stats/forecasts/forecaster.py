"""From measurements with named sizes and cores to a forecast, or to what it still needs."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scalesweep.stats.forecasts.fitting import Fit, Points
from scalesweep.stats.forecasts.intervals import (
    ONTO_MORE_NODES,
    Backtest,
    backtest,
    misses,
    misses_in_size,
    usual_misses,
)

Place = Mapping[str, float]
"""Positive values of the sizes and of the cores, by name."""
ALONG_ONE, ALONG_SEVERAL = 4, 3
"""The values that a parameter needs. One is held out to test the law, and a law has two factors."""
STEEPEST = 6
_OFF_THE_LINE = 0.1
"""As a logarithm. Sizes that grow with the cores are rounded."""


class TooFewPoints(ValueError):
    def __init__(self, reason: str, wanted: list[dict[str, float]]) -> None:
        super().__init__(reason)
        self.wanted = wanted
        """The cheapest further points that would do."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    """A 90% interval."""

    def times(self, factor: float) -> "Estimate":
        return Estimate(factor * self.value, factor * self.low, factor * self.high)


class Forecaster:
    """For one target. `cores` is the name that stands for the hardware, if any does."""

    def __init__(
        self,
        measured: Sequence[tuple[Place, float]],
        target: Place,
        cores: str | None,
        *,
        node_cores: float = math.inf,
        lawfulness: float = 1.0,
        least_values: int = ALONG_ONE,
    ) -> None:
        """`node_cores` is given where nothing was measured on more than one node."""
        self.target, self._node_cores, self._lawfulness = target, node_cores, lawfulness
        self.measured = _sliced(measured, target)
        self.varied = [name for name in target if len(_values(self.measured, name)) > 1]
        _require_enough(self.measured, target, cores, least_values)
        self.cores = cores if cores in self.varied else None
        self.sizes = [name for name in self.varied if name != cores]
        self.is_weak = bool(self.cores and self.sizes) and self._rank(self.varied) == 1
        """The size grows with the cores, which then stand for both."""
        self._powers = {} if self.is_weak else self._size_powers()
        by_place: dict[tuple[float, ...], list[float]] = {}
        for place, value in self.measured:
            by_place.setdefault(tuple(self._coordinates(place)), []).append(value)
        values = np.array([np.median(each) for each in by_place.values()])
        self._points, self._at = Points(np.array(list(by_place)), values), self._coordinates(target)
        self._fit = Fit(self._points, self._points.nearest_inside(self._at))
        if abs(self._fit.slope or 0) > STEEPEST:
            raise TooFewPoints(
                f"it goes with {self.sizes[0]} to a power of {self._fit.slope:.0f}, and may be "
                "exponential. Give the size that the work grows with, such as the number of cells",
                [],
            )

    def _logs(self, names: Sequence[str]) -> np.ndarray:
        return _centred_logs([place for place, _ in self.measured], names)

    def _rank(self, names: Sequence[str]) -> int:
        return len(_directions(self._logs(names)))

    def _size_powers(self) -> dict[str, float]:
        """Several sizes count as one, each with the power that it has beside the first."""
        if len(self.sizes) < 2:
            return dict.fromkeys(self.sizes, 1.0)
        values = np.log([value for _, value in self.measured])
        design = self._logs([*self.sizes, *filter(None, [self.cores])])
        slopes = np.linalg.lstsq(design, values - values.mean(), rcond=0.02)[0][: len(self.sizes)]
        largest = slopes[abs(slopes).argmax()] or 1.0
        return {n: round(float(s / largest), 2) for n, s in zip(self.sizes, slopes, strict=True)}

    def _coordinates(self, place: Place) -> np.ndarray:
        size = math.prod(place[name] ** power for name, power in self._powers.items())
        return np.array([size, place[self.cores] if self.cores else 1], float)

    @cached_property
    def backtest(self) -> Backtest | None:
        return backtest(self._points, self._at)

    def leaves_the_node(self, place: Place) -> bool:
        return self.cores is not None and place[self.cores] > self._node_cores

    def at(self, place: Place) -> Estimate:
        """At the target, or on the way there."""
        where = self._coordinates(place)
        sides = misses(self._points, where, self._fit, self.backtest, self._lawfulness)
        if self.sizes[1:] and not self.is_weak:  # As one size, their reaches may cancel.
            farthest = max((self._beyond(place, name) for name in self.sizes), default=1)
            sides = np.maximum(sides, misses_in_size(math.log2(farthest)) / self._lawfulness)
        below, above = sides + ONTO_MORE_NODES * self.leaves_the_node(place)
        centre = self._fit.at(where)[0]
        return Estimate(*map(math.exp, (centre, centre - below, centre + above)))

    @cached_property
    def estimate(self) -> Estimate:
        return self.at(self.target)

    @property
    def law(self) -> str:
        parts = [
            n if power == 1 else f"{n}^{power:g}" for n, power in self._powers.items() if power
        ]
        size = f"({'·'.join(parts)})" if parts[1:] else "".join(parts)
        return self._fit.law(size, self.cores or "")

    @property
    def reach(self) -> dict[str, float]:
        """The factor by which the target lies beyond the values that were measured."""
        factors = {name: self._beyond(self.target, name) for name in self.varied}
        return {name: factor for name, factor in factors.items() if factor > 1}

    def _beyond(self, place: Place, name: str) -> float:
        values = _values(self.measured, name)
        return max(1, place[name] / values[-1], values[0] / place[name])

    @property
    def by_the_law(self) -> float:
        return self._fit.by_the_law(self._at)

    @property
    def next_point(self) -> dict[str, float] | None:
        """Of those within twice the measured ones, that which narrows the interval most."""
        options = {}
        for name in self.varied:
            values, wanted = _values(self.measured, name), self.target[name]
            edge = min(max(wanted, values[0]), values[-1])
            gap = wanted / edge
            factor = (1 + gap) / 2 if 0.5 <= gap <= 2 else 2.0 if gap > 1 else 0.5
            options[name] = dict.fromkeys([edge, _like(edge * factor, values)])
        found = [
            dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())
        ]
        known = [{name: place[name] for name in options} for place, _ in self.measured]
        new = [place for place in found[-1:] if self.is_weak] or found
        return min((p for p in new if p not in known), key=self._width_after, default=None)

    def _width_after(self, place: Place) -> float:
        places = np.vstack([self._points.places, self._coordinates(place)])
        width = usual_misses(Points(places, np.ones(len(places))), self._at).sum()
        is_new = self.leaves_the_node(self.target) and not self.leaves_the_node(place)
        return float(width + ONTO_MORE_NODES.sum() * is_new)


def _values(measured: Sequence[tuple[Place, float]], name: str) -> list[float]:
    return sorted({place[name] for place, _ in measured})


def _like(value: float, others: Sequence[float]) -> float:
    return (
        max(1, round(value))
        if all(each == round(each) for each in others)
        else float(f"{value:.3g}")
    )


def _centred_logs(places: Sequence[Place], names: Sequence[str]) -> np.ndarray:
    logs = np.log([[place[name] for name in names] for place in places])
    return np.asarray(logs - logs.mean(axis=0))


def _directions(logs: np.ndarray) -> np.ndarray:
    """Those along which the points differ by more than rounding."""
    _, lengths, directions = np.linalg.svd(logs, full_matrices=False)
    return np.asarray(directions[lengths / math.sqrt(len(logs)) > _OFF_THE_LINE / 3])


def _sliced(measured: Sequence[tuple[Place, float]], target: Place) -> list[tuple[Place, float]]:
    """A parameter with too few values for a law is held at the target's, if that was measured."""
    for name, wanted in target.items():
        if wanted in (values := _values(measured, name)) and len(values) < ALONG_SEVERAL:
            measured = [(place, value) for place, value in measured if place[name] == wanted]
    return list(measured)


def _require_enough(
    measured: Sequence[tuple[Place, float]], target: Place, cores: str | None, least: int
) -> None:
    if not measured:
        raise TooFewPoints("there is no correct point to go by", [])
    values = {name: _values(measured, name) for name in target}
    needed = [name for name in target if values[name] != [target[name]]]
    places = [place for place, _ in measured]
    base = dict(min(places, key=lambda place: math.prod(place.values())))
    logs = _centred_logs(places, needed) if needed else np.zeros((1, 0))
    directions = _directions(logs) if needed else logs
    offset = np.log([target[name] / base[name] for name in needed])
    is_reachable = np.linalg.norm(offset - offset @ directions.T @ directions) < 3 * _OFF_THE_LINE
    is_on_a_line = len(needed) > 1 and len(directions) == 1 and is_reachable
    least = min(least, ALONG_SEVERAL) if len(needed) > 1 and not is_on_a_line else least
    if few := [name for name in needed if len(values[name]) < least]:
        wanted = [
            base | {name: value}
            for name in (few[:1] if is_on_a_line else few)
            for value in itertools.islice(_cheapest_values(values[name]), least - len(values[name]))
        ]
        if is_on_a_line:
            powers = dict(zip(needed, offset / offset[needed.index(few[0])], strict=True))
            steps = [place[few[0]] / base[few[0]] for place in wanted]
            wanted = [
                base | {n: _like(base[n] * step**power, values[n]) for n, power in powers.items()}
                for step in steps
            ]
        has = f"{few[0]} has {len(values[few[0]])}"
        raise TooFewPoints(
            f"it takes {least} measured values of {' and '.join(few)}, and {has}", wanted
        )
    if narrow := [n for n in needed if values[n][-1] < 1.1 * values[n][0] and not is_reachable]:
        wanted = [base | {narrow[0]: next(_cheapest_values(values[narrow[0]]))}]
        raise TooFewPoints(f"the values of {narrow[0]} lie too close together", wanted)
    if not is_reachable:
        name = next((each for each in needed if each == cores), needed[-1])
        raise TooFewPoints(
            f"{' and '.join(needed)} only changed together, and the target is off that line",
            [base | {name: value} for value in values[name][1:3]],
        )


def _cheapest_values(values: list[float]) -> Iterator[float]:
    """Smaller ones cost less, in time or in core-hours. Then come gaps, then larger ones."""
    is_whole, seen = all(each == round(each) for each in values), set(values)
    smaller = [values[0] / 2**k for k in range(1, ALONG_ONE)]
    gaps = [math.sqrt(a * b) for a, b in itertools.pairwise(values) if b >= 4 * a]
    larger = [values[-1] * 2**k for k in range(1, ALONG_ONE)]
    for value in [*(each for each in smaller if each >= 1 or not is_whole), *gaps, *larger]:
        if (value := _like(value, values)) not in seen:
            seen.add(value)
            yield value
