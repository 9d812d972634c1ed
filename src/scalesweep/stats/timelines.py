"""The samples of one round, turn by turn: its own time, and its ratio to a rival's."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from scalesweep.core.rounds import (
    BUSY,
    BY_THE_MEAN,
    ONE_SLOW_CALL,
    PAUSES,
    TWO_MODES,
    Measurement,
    PairedRatio,
)
from scalesweep.stats.samples import flags, median_interval, thinned, two_modes, unevenness

ENOUGH_CALM_TURNS = 8
Found = TypeVar("Found", bound=Measurement)


class Timeline:
    """Rivals start together, so turns at the same place in two were taken side by side."""

    def __init__(self) -> None:
        self._by_turn: list[list[float]] = []
        self.medians: list[float] = []
        self.calm: list[int] = []
        """The places of the turns that were not disturbed."""
        self.shared = 0
        """How many turns it took in the heat's cycles. Any later ones it took alone."""
        self._judged: tuple[object, list[str]] = None, []

    def __len__(self) -> int:
        return len(self._by_turn)

    def add_turn(self, samples: list[float]) -> None:
        self._by_turn.append(samples)
        self.medians.append(statistics.median(samples))

    def samples(self, places: Sequence[int]) -> list[float]:
        return [value for at in places for value in self._by_turn[at]]

    def calm_with(self, rival: "Timeline") -> list[int]:
        return sorted(set(self.calm) & set(rival.calm) & set(range(min(self.shared, rival.shared))))

    def ratios(self, rival: "Timeline", places: Sequence[int]) -> list[float]:
        return [self.medians[at] / rival.medians[at] for at in places]

    @property
    def counted_places(self) -> Sequence[int]:
        """The turns that the round's time rests on."""
        return _usable(self.calm, len(self))[0]

    @property
    def is_busy(self) -> bool:
        return _usable(self.calm, len(self))[1]

    @property
    def unevenness(self) -> list[str]:
        """On a busy machine, slow calls may be the neighbours' doing and not the kernel's."""
        state = len(self), len(self.calm)
        if self._judged[0] != state:
            self._judged = state, [] if self.is_busy else unevenness(self.counted_samples)
        return self._judged[1]

    @property
    def goes_by_the_mean(self) -> bool:
        return not BY_THE_MEAN.isdisjoint(self.unevenness)

    @property
    def counted_samples(self) -> list[float]:
        return self.samples(self.counted_places)

    @property
    def doubt_of_the_mean(self) -> float:
        """Half its 95% interval, as a share of it."""
        counted, mean = self.counted_samples, self.mean
        return 2 * math.sqrt(math.fsum((value / mean - 1) ** 2 for value in counted)) / len(counted)

    @property
    def mean(self) -> float:
        return statistics.fmean(self.counted_samples)

    def paired_ratio(self, rival: "Timeline") -> PairedRatio:
        places, busy = _usable(self.calm_with(rival), min(self.shared, rival.shared))
        logs = [math.log(ratio) for ratio in self.ratios(rival, places)]
        low, high = median_interval(logs)
        of_medians, of_means = math.exp(statistics.median(logs)), self.mean / rival.mean
        if {PAUSES, ONE_SLOW_CALL}.isdisjoint([*self.unevenness, *rival.unevenness]):
            # Only a rare pause needs the turns that one of them took alone.
            own, other = (statistics.fmean(each.samples(places)) for each in (self, rival))
            of_means = own / other
        by_means = self.goes_by_the_mean or rival.goes_by_the_mean
        return PairedRatio(
            ratio=of_means if by_means else of_medians,
            otherwise=of_medians if by_means else of_means,
            doubt=(high - low) / 2,
            turns=len(places),
            busy=busy,
            by_means=by_means,
        )

    def timed(self, found: Found) -> Found:
        counted = self.counted_samples
        low, high = median_interval(counted)
        singles = counted if found.calls_per_sample == 1 else found.single_calls
        return replace(
            found,
            single_calls=thinned(singles),
            single_call_count=len(singles),
            seconds=statistics.median(counted),
            seconds_low=low,
            seconds_high=high,
            mean_seconds=self.mean,
            modes=two_modes(counted) if TWO_MODES in self.unevenness else None,
            samples=len(counted),
            flags=[*found.flags, *flags(counted), *([BUSY] if self.is_busy else self.unevenness)],
        )


def _usable(calm: Sequence[int], turns: int) -> tuple[Sequence[int], bool]:
    """The turns to go by, and whether the machine was too busy to leave enough calm ones."""
    if len(calm) >= min(ENOUGH_CALM_TURNS, turns / 2):
        return calm, False
    return range(turns), True
