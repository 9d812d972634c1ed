"""A heat's turns: their order, their length, and when there have been enough."""

import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from scalesweep.measure.protocol import Samples
from scalesweep.measure.samples import flags, median_interval, spread
from scalesweep.measure.timing import LONG_RUN
from scalesweep.model.rounds import Measurement

TURN_SECONDS = 0.025
TIGHT = 0.01
"""Sampling may stop when the median's interval is within this share of it."""
ENOUGH_SAMPLES = 15
FEWEST_TURNS = 3


@dataclass(frozen=True)
class TakenTurn:
    samples: Samples
    wall_seconds: float


class Player(Protocol):
    turns: list[TakenTurn]
    ending: Measurement | None

    def take_turn(self, seconds: float, lead_in: bool) -> None: ...


def take_turns(player: Player, budget: float, generator: random.Random) -> None:
    while player.ending is None:
        player.take_turn(min(TURN_SECONDS, budget / 10), lead_in=False)
        if player.ending is None and _is_enough(player.turns, budget):
            return


def _is_enough(turns: Sequence[TakenTurn], budget: float) -> bool:
    elapsed = sum(turn.wall_seconds for turn in turns)
    if elapsed >= budget:
        return len(turns) >= FEWEST_TURNS or elapsed >= LONG_RUN
    values = [value for turn in turns for value in turn.samples.finished]
    return len(values) >= ENOUGH_SAMPLES and elapsed >= budget / 5 and spread(values) <= TIGHT


def with_times(found: Measurement, turns: Sequence[TakenTurn]) -> Measurement:
    finished = [value for turn in turns for value in turn.samples.finished]
    returned = [value for turn in turns for value in turn.samples.returned]
    low, high = median_interval(finished)
    return replace(
        found,
        seconds=statistics.median(finished),
        seconds_low=low,
        seconds_high=high,
        return_seconds=statistics.median(returned),
        samples=len(finished),
        flags=flags(finished),
    )
