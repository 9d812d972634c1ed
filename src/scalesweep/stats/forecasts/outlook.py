"""All that is forecast of one run: its time, its memory, and where more cores stop paying."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from scalesweep.stats.forecasts.forecaster import (
    ALONG_SEVERAL,
    Estimate,
    Forecaster,
    Place,
    TooFewPoints,
)
from scalesweep.stats.ratios import GOOD_EFFICIENCY

MEMORY_LAWFULNESS = 2.0
"""It has no cliffs, so its forecasts miss by less than those of a time."""
LOOKS_AHEAD = 4
"""The factor beyond the target's cores up to which their limit is looked for."""


@dataclass(frozen=True, kw_only=True)
class Observation:
    place: Place
    seconds: float
    megabytes: float = math.nan
    nodes: int = 1


class Outlook:
    """Raises TooFewPoints."""

    def __init__(
        self,
        observed: Sequence[Observation],
        target: Place,
        cores: str | None,
        node_cores: float = math.inf,
    ) -> None:
        self.target, self._observed, self._cores = target, observed, cores
        self.node_cores = node_cores if all(each.nodes == 1 for each in observed) else math.inf
        """Finite only where no run has spanned several nodes."""
        times = [(each.place, each.seconds) for each in observed]
        self.time = Forecaster(times, target, cores, node_cores=self.node_cores)

    @property
    def seconds(self) -> Estimate:
        return self.time.estimate

    @cached_property
    def memory(self) -> Estimate | None:
        """It is that of one node, so it follows another law once there are several."""
        spread = [each for each in self._observed if each.nodes > 1]
        for observed in (spread, self._observed):
            known = [(each.place, each.megabytes) for each in observed if each.megabytes > 0]
            with suppress(TooFewPoints):
                estimate = Forecaster(
                    known,
                    self.target,
                    self._cores,
                    lawfulness=MEMORY_LAWFULNESS,
                    least_values=ALONG_SEVERAL,
                ).estimate
                return estimate.times(1 / self._nodes)
        return None

    @property
    def _nodes(self) -> int:
        """Those over which the target spreads what all measured runs held on one."""
        count = self.target[self.time.cores] if self.time.cores else 0
        return max(1, math.ceil(count / self.node_cores))

    @cached_property
    def by_cores(self) -> dict[float, float]:
        """Seconds at the target's size, for the measured counts and then each doubling."""
        if (name := self.time.cores) is None or not (self.time.is_weak or self._gains(name)):
            return {}
        counts = sorted({place[name] for place, _ in self.time.measured})
        while counts[-1] < LOOKS_AHEAD * self.target[name]:
            counts.append(2 * counts[-1])
        places = ({**self.target, name: count} for count in sorted({*counts, self.target[name]}))
        return {place[name]: self.time.at(place).value for place in places}

    def _gains(self, name: str) -> bool:
        """If more cores never did, the problem may have grown with them unseen."""
        counts = sorted({place[name] for place, _ in self.time.measured})
        times = [self.time.at({**self.target, name: count}).value for count in counts]
        return min(times) < times[0] / 1.2

    def efficiency(self, count: float) -> float:
        fewest, seconds = min(self.by_cores), self.by_cores
        return seconds[fewest] / seconds[count] * (1 if self.time.is_weak else fewest / count)

    @property
    def last_efficient(self) -> float | None:
        """None if all that were looked at are efficient."""
        good = [count for count in self.by_cores if self.efficiency(count) >= GOOD_EFFICIENCY]
        return max(good) if good and max(good) < max(self.by_cores) else None

    @property
    def last_gaining(self) -> float | None:
        """Beyond it, no count is even a twentieth faster. None if the time goes on falling."""
        if self.time.is_weak or not self.by_cores:
            return None
        least = min(self.by_cores.values())
        count = min(count for count, seconds in self.by_cores.items() if seconds < 1.05 * least)
        return count if count < max(self.by_cores) else None
