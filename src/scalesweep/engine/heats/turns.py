"""A heat's turns: their order, their length, and when there have been enough."""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from scalesweep.core.contests import Request
from scalesweep.core.rounds import ONE_SLOW_CALL, Measurement
from scalesweep.engine.heats.series import Series
from scalesweep.stats.samples import median_interval, spread
from scalesweep.worker.protocol import LONG_RUN, MANY_CALLS

LONG_CALL = 0.025
"""From this many seconds, waking threads and refilling caches hardly count in a call."""
FEWEST_TURNS = 3
"""However far apart two rivals are. With fewer, one slow turn of the quicker sets their ratio."""
ENOUGH_TURNS = 8
ENOUGH_SAMPLES = 15
MOST_TEXT = 8_000_000
"""Of a command's outputs in one round. They are all stored."""
TIGHT_ALONE = (0.01, 0.05)
"""Half the interval of a median at which sampling may stop, at first and at last. It loosens as
the budget is spent, because on a restless machine a longer process tells little more."""
TIGHT_QUOTE = 0.05
"""The same for a large gap after its first round. Turns cost less than a further process would."""
FAR_BEHIND = 1.5
"""A screened point stops if its best turn takes this many times as long as the leader's worst."""
WATCHED_SAMPLES = 15
WATCHED_BUDGETS = 5
"""A kernel that is watched for pauses gives that many samples, within that many budgets."""


@dataclass(frozen=True, kw_only=True)
class Pace:
    turn_seconds: float = 0.012
    """Short enough that the machine's speed hardly changes from one rival's turn to the next."""
    least_share: float = 0.1
    """Of the budget, which is spent however steady the times are, unless it holds `MANY_CALLS`."""
    tight_ratio: tuple[float, float] = (0.6, 2.6)
    """As `TIGHT_ALONE`, for a ratio, in units of the precision."""
    watches_the_leader: bool = True


USUAL = Pace()
IN_A_SUITE = Pace(
    turn_seconds=0.005, least_share=0.025, tight_ratio=(0.35, 0.8), watches_the_leader=False
)
"""Most of its heats are to show a tie. Two tight ones do that sooner than many loose ones."""


class Player(Protocol):
    request: Request
    series: Series
    ending: Measurement | None
    sample_seconds: float

    def take_turn(self, seconds: float, lead_in: int) -> None: ...


def take_turns(
    players: Sequence[Player],
    budget: float,
    precision: float,
    generator: random.Random,
    pace: Pace = USUAL,
) -> None:
    _play_cycles(players, budget, precision, generator, pace)
    standing = [p for p in players if p.ending is None and not p.request.is_a_first_look]
    for player in standing:
        has_strayed = ONE_SLOW_CALL in player.series.unevenness and not player.request.is_screening
        if player.request.has_paused or has_strayed:
            _watch_for_pauses(player, budget)
    # An early stop could miss a rare pause, which matters only for whoever would win.
    is_first = any(p.request.round == 0 and not p.request.is_screening for p in standing)
    if len(standing) > 1 and is_first and pace.watches_the_leader:
        for player in sorted(standing, key=lambda p: statistics.median(p.series.medians)):
            _watch_for_pauses(player, budget)
            if player.ending is None and not player.series.goes_by_the_mean:
                break


def _watch_for_pauses(player: Player, budget: float) -> None:
    series = player.series
    while player.ending is None and series.wall_seconds < WATCHED_BUDGETS * budget:
        has_seen_enough = series.wall_seconds >= budget and series.calls >= WATCHED_SAMPLES
        # A single slow call either comes again, or fades among the others.
        has_seen_enough = has_seen_enough and ONE_SLOW_CALL not in series.unevenness
        if has_seen_enough or series.kept_text > MOST_TEXT:
            return
        player.take_turn(budget / 10, lead_in=0)


def gather_calls(player: Player, count: int, most_seconds: float) -> None:
    """For a percentile. The samples of a quick kernel are batches, so it sees to that itself."""
    series = player.series
    while player.ending is None and not series.is_batched and len(series.counted_samples) < count:
        if series.wall_seconds > most_seconds or series.kept_text > MOST_TEXT:
            return
        player.take_turn(2 * LONG_CALL, lead_in=0)


def _play_cycles(
    players: Sequence[Player], budget: float, precision: float, generator: random.Random, pace: Pace
) -> None:
    """In each cycle, everyone who is still playing has one turn, in a new order."""
    length = min(pace.turn_seconds, budget / 10)
    # A long call needs no lead-in. Near that length all are treated alike.
    quickest = min((player.sample_seconds for player in players), default=0.0)
    lead_in_below = 2 * LONG_CALL if quickest < LONG_CALL and len(players) > 1 else 0.0
    playing = list(players)
    is_for_a_ratio = len(players) > 1 and all(player.request.round != 0 for player in players)
    while playing:
        # With turns all alike, a pause on every nth call could fall into every lead-in.
        seconds, lead_in = length * generator.uniform(0.5, 1.5), generator.choice((1, 1, 2))
        for player in generator.sample(playing, len(playing)):
            player.take_turn(seconds, lead_in if player.sample_seconds < lead_in_below else 0)
            player.series.shared = len(player.series)
        playing = [p for p in playing if p.ending is None and not _is_spent(p.series, budget)]
        if any(player.request.is_screening for player in playing):
            playing = _without_the_hopeless(playing, players)
        if is_for_a_ratio and len(playing) == 1 and len(playing[0].series) >= FEWEST_TURNS:
            return
        all_series = [player.series for player in playing]
        if playing and _is_settled(all_series, budget, precision, is_for_a_ratio, pace):
            return


def _without_the_hopeless(playing: list[Player], players: Sequence[Player]) -> list[Player]:
    """Ends the heat if only the reference is left. A new rival may be fast because it is wrong."""
    sound = [player for player in players if player.ending is None and player.request.round != 0]
    if not sound:
        return playing
    leader = min(sound, key=lambda player: statistics.median(player.series.medians)).series
    for player in playing:
        series = player.series
        if player.request.is_screening and (len(series) > 1 or series.wall_seconds >= LONG_RUN):
            series.stopped_early = min(series.medians) > FAR_BEHIND * max(leader.medians)
    hopeful = [player for player in playing if not player.series.stopped_early]
    return [] if all(player.request.is_reference for player in hopeful) else hopeful


def _is_spent(series: Series, budget: float) -> bool:
    enough = len(series) >= FEWEST_TURNS or series.wall_seconds >= LONG_RUN
    return enough and (series.wall_seconds >= budget or series.kept_text > MOST_TEXT)


def _is_settled(
    all_series: Sequence[Series], budget: float, precision: float, is_quoted: bool, pace: Pace
) -> bool:
    """Disturbed turns do not count here, which is how they come to be repeated."""
    if any(s.wall_seconds < pace.least_share * budget and s.calls < MANY_CALLS for s in all_series):
        return False
    samples = [series.samples(series.calm) for series in all_series]
    if min(map(len, samples)) < ENOUGH_SAMPLES:
        return False
    leader = min(all_series, key=lambda series: statistics.median(series.medians))
    spent = min(1.0, leader.wall_seconds / budget) if budget else 1.0
    if len(all_series) == 1:
        return spread(samples[0]) <= _between(*TIGHT_ALONE, spent)
    wanted = precision * _between(*pace.tight_ratio, spent)
    return all(_is_tight(s, leader, wanted, is_quoted) for s in all_series if s is not leader)


def _between(first: float, last: float, share: float) -> float:
    return first + share * (last - first)


def _is_tight(series: Series, leader: Series, wanted: float, is_quoted: bool) -> bool:
    ratios = series.ratios(leader, series.calm_with(leader))
    if len(ratios) < ENOUGH_TURNS:
        return False
    low, high = median_interval(ratios)
    gap = abs(math.log(statistics.median(ratios)))
    allowed = max(wanted, min(gap / 10, TIGHT_QUOTE) if is_quoted else gap / 10)
    if math.log(high / low) / 2 > allowed:
        return False
    return all(s.doubt_of_the_mean <= allowed for s in (series, leader) if s.goes_by_the_mean)
