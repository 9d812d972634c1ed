"""The turns of one round: its own time, and its ratio to a rival's."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from scalesweep.measure.disturbance import Disturbance, which_disturbed
from scalesweep.measure.protocol import Samples
from scalesweep.measure.samples import flags, has_pauses, median_interval
from scalesweep.model.rounds import BUSY, PAUSES, SLOW_FIRST_CALL, Measurement, Meeting, Turn

ENOUGH_CALM_TURNS = 8
SLOW_FIRST_FACTOR = 4
SLOW_FIRST_EXCESS = 1e-3
"""Seconds. Cold caches and page faults alone explain a smaller excess."""


class Series:
    """Rivals start together, so turns at the same place in two series were taken side by side."""

    def __init__(self) -> None:
        self._samples: list[Samples] = []
        self._disturbances: list[Disturbance] = []
        self.medians: list[float] = []
        self.calm: list[int] = []
        """The places of the turns that were not disturbed."""
        self.wall_seconds, self.calls = 0.0, 0
        self.shared = 0
        """How many turns it took in the heat's cycles. Any later ones it took alone."""

    def __len__(self) -> int:
        return len(self._samples)

    def add(self, samples: Samples, disturbance: Disturbance) -> None:
        self._samples.append(samples)
        self._disturbances.append(disturbance)
        self.medians.append(statistics.median(samples.finished))
        self.wall_seconds += disturbance.wall
        self.calls += samples.calls
        self.calm = [at for at, hit in enumerate(which_disturbed(self._disturbances)) if not hit]

    def samples(self, places: Sequence[int]) -> list[float]:
        return [value for at in places for value in self._samples[at].finished]

    def calm_with(self, rival: "Series") -> list[int]:
        return sorted(set(self.calm) & set(rival.calm) & set(range(min(self.shared, rival.shared))))

    def ratios(self, rival: "Series", places: Sequence[int]) -> list[float]:
        return [self.medians[at] / rival.medians[at] for at in places]

    def counted(self) -> Samples:
        """The samples that the round's time rests on."""
        places, _ = _usable(self.calm, len(self))
        returned = [value for at in places for value in self._samples[at].returned]
        return Samples(
            self.samples(places), returned, sum(self._samples[at].calls for at in places)
        )

    @property
    def is_busy(self) -> bool:
        return _usable(self.calm, len(self))[1]

    @property
    def pauses(self) -> bool:
        return has_pauses(self.counted().finished)

    def meeting(self, rival: "Series") -> Meeting:
        places, busy = _usable(self.calm_with(rival), min(self.shared, rival.shared))
        by_means = self.pauses or rival.pauses
        if by_means:
            own, other = (statistics.fmean(series.counted().finished) for series in (self, rival))
            ratio, doubt = own / other, 0.0
        else:
            logs = [math.log(ratio) for ratio in self.ratios(rival, places)]
            low, high = median_interval(logs)
            ratio, doubt = math.exp(statistics.median(logs)), (high - low) / 2
        return Meeting(ratio=ratio, doubt=doubt, turns=len(places), busy=busy, by_means=by_means)

    def complete(self, found: Measurement) -> Measurement:
        """Adds the times to what the worker reported."""
        counted, calm = self.counted(), set(self.calm)
        seconds = statistics.median(counted.finished)
        low, high = median_interval(counted.finished)
        # On a busy machine, pauses may be the neighbours' and not the kernel's.
        raised = {BUSY: self.is_busy, PAUSES: self.pauses and not self.is_busy}
        raised[SLOW_FIRST_CALL] = _may_lack_a_reset(found, seconds)
        return replace(
            found,
            seconds=seconds,
            seconds_low=low,
            seconds_high=high,
            mean_seconds=statistics.fmean(counted.finished),
            return_seconds=statistics.median(counted.returned),
            samples=len(counted.finished),
            flags=found.flags + flags(counted.finished) + [f for f, up in raised.items() if up],
            turns=[self._turn(at, disturbed=at not in calm) for at in range(len(self))],
        )

    def _turn(self, at: int, disturbed: bool) -> Turn:
        disturbance = self._disturbances[at]
        return Turn(
            seconds=self.medians[at],
            wall_seconds=round(disturbance.wall, 6),
            wait_seconds=round(disturbance.longest_wait, 6),
            steal_seconds=round(disturbance.steal, 6),
            throttled_seconds=round(disturbance.throttled, 6),
            disturbed=disturbed,
        )


def _usable(calm: Sequence[int], turns: int) -> tuple[Sequence[int], bool]:
    """The turns to go by, and whether the machine was too busy to leave enough calm ones."""
    if len(calm) >= min(ENOUGH_CALM_TURNS, turns / 2):
        return calm, False
    return range(turns), True


def _may_lack_a_reset(found: Measurement, seconds: float) -> bool:
    """A kernel that changes its input does its real work only in the first call."""
    if found.compile_seconds or found.has_reset or found.first_call_seconds is None:
        return False
    return found.first_call_seconds > max(SLOW_FIRST_FACTOR * seconds, seconds + SLOW_FIRST_EXCESS)
