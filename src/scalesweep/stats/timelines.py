"""The samples of one round, turn by turn: its own time, and its ratio to a rival's."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from scalesweep.model.rounds import BUSY, PAUSES, Measurement, PairedRatio
from scalesweep.stats.samples import flags, has_pauses, median_interval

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
    def pauses(self) -> bool:
        return has_pauses(self.samples(self.counted_places))

    @property
    def mean(self) -> float:
        return statistics.fmean(self.samples(self.counted_places))

    def paired_ratio(self, rival: "Timeline") -> PairedRatio:
        places, busy = _usable(self.calm_with(rival), min(self.shared, rival.shared))
        by_means = self.pauses or rival.pauses
        if by_means:
            ratio, doubt = self.mean / rival.mean, 0.0
        else:
            logs = [math.log(ratio) for ratio in self.ratios(rival, places)]
            low, high = median_interval(logs)
            ratio, doubt = math.exp(statistics.median(logs)), (high - low) / 2
        return PairedRatio(
            ratio=ratio, doubt=doubt, turns=len(places), busy=busy, by_means=by_means
        )

    def timed(self, found: Found) -> Found:
        counted = self.samples(self.counted_places)
        low, high = median_interval(counted)
        # On a busy machine, pauses may be the neighbours' and not the kernel's.
        raised = {BUSY: self.is_busy, PAUSES: self.pauses and not self.is_busy}
        return replace(
            found,
            seconds=statistics.median(counted),
            seconds_low=low,
            seconds_high=high,
            mean_seconds=self.mean,
            samples=len(counted),
            flags=found.flags + flags(counted) + [flag for flag, up in raised.items() if up],
        )


def _usable(calm: Sequence[int], turns: int) -> tuple[Sequence[int], bool]:
    """The turns to go by, and whether the machine was too busy to leave enough calm ones."""
    if len(calm) >= min(ENOUGH_CALM_TURNS, turns / 2):
        return calm, False
    return range(turns), True
