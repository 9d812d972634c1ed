"""A point's rounds, and the one time that they come to."""

import math
import statistics
from collections.abc import Sequence
from functools import cached_property

from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.rounds import BUSY, BY_THE_MEAN, ONE_SLOW_CALL, PairedRatio, Round

TELLING_SAMPLES = 30
"""A round of fewer may miss uneven calls that another has seen."""


FAR_APART = 3.0
"""The factor past which a gap needs no second round, without steady turns."""


class Times:
    """Its subclasses stand for other costs than time, which are compared in the same way."""

    far, factor = FAR_APART, 1.0
    """That factor, and what a time must be multiplied by to be a cost."""
    is_exact, is_positive = False, True

    def __init__(self, point_id: str, rounds: Sequence[Round], cores: int = 1) -> None:
        self.id, self.rounds, self.cores = point_id, rounds, cores
        calm = [found for found in rounds if BUSY not in found.flags]
        self.is_busy = not are_enough(len(calm), len(rounds))
        """The machine left too few calm rounds."""
        self.counted = rounds if self.is_busy else calm
        self.paired_ratios: dict[str, dict[str, PairedRatio]] = {}
        """By rival and heat."""
        for found in rounds:
            for rival, paired_ratio in found.rivals.items():
                self.paired_ratios.setdefault(rival, {})[found.heat] = paired_ratio

    @cached_property
    def by_the_mean(self) -> bool:
        """Uneven calls in half of its rounds. A single slow one counts only if it comes again."""
        uneven = sum(not BY_THE_MEAN.isdisjoint(found.flags) for found in self.counted)
        strays = sum(ONE_SLOW_CALL in found.flags for found in self.counted)
        if uneven and any(0 < (found.samples or 0) < TELLING_SAMPLES for found in self.counted):
            return True
        return (uneven > 0 or strays > 1) and 2 * (uneven + strays) >= len(self.counted)

    @cached_property
    def of_each_round(self) -> list[float]:
        return [
            (self.by_the_mean and found.mean_seconds) or found.seconds or math.nan
            for found in self.counted
        ]

    @cached_property
    def seconds(self) -> float:
        """What a call costs, going by its own rounds alone."""
        return statistics.median(self.of_each_round)

    @property
    def sample_range(self) -> tuple[float, float]:
        """The shortest and the longest of its samples, as far as its rounds keep them."""
        seen = [self.seconds]
        for round_ in self.counted:
            seen += filter(None, [round_.cost, round_.seconds_low, round_.seconds_high])
            if round_.calls_per_sample == 1 and round_.single_calls:  # They have four digits.
                seen += [round_.single_calls[0] * 1.0005, round_.single_calls[-1] / 1.0005]
            elif not round_.transcripts:  # A command's turns go by the wall clock.
                seen += [turn.seconds for turn in round_.turns if not turn.disturbed]
        return min(seen), max(seen)

    @property
    def load_factor(self) -> float:
        """How many times as long its turns took as they had a CPU. Infinite if that is unknown."""
        turns = [turn for round_ in self.counted for turn in round_.turns]
        wall = sum(turn.wall_seconds for turn in turns)
        lost = sum(
            turn.wait_seconds + turn.steal_seconds + turn.throttled_seconds for turn in turns
        )
        return wall / (wall - lost) if wall > lost else math.inf

    @property
    def cost(self) -> float:
        """To sort by. The lowest is the best."""
        return self.seconds

    def beside(self, other: "Times") -> dict[str, PairedRatio]:
        """By heat, as far as its own rounds know."""
        return self.paired_ratios.get(other.id, {})


def are_enough(count: int, out_of: int) -> bool:
    return count >= max(1, min(ENOUGH_ROUNDS, out_of / 2))
