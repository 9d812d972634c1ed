"""The pairs of points that a verdict sets against each other, and whose gap a profile explains."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scalesweep.analysis.change import Change
from scalesweep.analysis.columns import TIME_COLUMN
from scalesweep.analysis.decision import Decision
from scalesweep.analysis.levels import ratio_of
from scalesweep.analysis.plain_answers import plainest_point
from scalesweep.analysis.results import PointResult
from scalesweep.core.points import Point
from scalesweep.core.sweeps import Rules
from scalesweep.stats.ratios import Ratio

LEAST_GAP = 1.08
"""The ratio below which a second of samples could show nothing."""
SURE_AT_ONCE = 1.5
"""The ratio from which one round makes a gap likely."""


@dataclass(frozen=True)
class Gap:
    slow: PointResult
    fast: PointResult
    ratio: Ratio
    """The time of the slow one over what it is held to."""
    ideal: float = 1.0
    """The share of the fast one's time that this is. Below 1, it stands for perfect scaling."""

    @property
    def is_likely(self) -> bool:
        least = max(LEAST_GAP, 1 + self.slow.rules.precision)
        return self.ratio.value >= (least if self.ratio.rounds > 1 else max(least, SURE_AT_ONCE))

    @property
    def is_clear(self) -> bool:
        is_slower = self.ratio.outcome(self.slow.rules.precision) == "slower"
        return is_slower and self.ratio.value >= LEAST_GAP


def pairs_to_explain(
    points: Sequence[Point], seconds: Mapping[str, float], best: str, rules: Rules
) -> Iterator[tuple[str, str, float]]:
    """The ids of a slow and a fast point with their `ideal`, the most telling first.

    Where only the cores differ, the question is why the most fall short of perfect scaling.
    """
    counts = {rules.roles.threads, rules.roles.ranks}
    others = {repr([v for n, v in p.parameters.items() if n not in counts]) for p in points}
    cores = {p.id: rules.roles.allocation(p.parameters).cores(1) for p in points}
    fewest, most = min(cores, key=cores.__getitem__), max(cores, key=cores.__getitem__)
    if len(others) == 1 and cores[fewest] < cores[most]:
        yield most, fewest, cores[fewest] / cores[most]
        return
    slowest_first = sorted(seconds, key=lambda key: -seconds[key])
    for key in dict.fromkeys([plainest_point(points, rules).id, *slowest_first]):
        yield from [(key, best, 1.0)] * (key != best)


def gaps_of_a_decision(decision: Decision) -> Iterator[Gap]:
    """The most telling first. Of several inputs, they are on the one that takes longest."""
    leader, rules = decision.leader, decision.rules
    if not (leader and decision.is_a_choice and rules.goal.is_of_time):
        return
    own = decision.settings[leader]
    best = max(own, key=lambda result: result.seconds)
    problem = next(results for results in decision.inputs if best in results)
    sound = {each.id: each for each in problem if each.is_sound and not each.is_a_quantity}
    points, seconds = [r.point for r in sound.values()], {k: r.seconds for k, r in sound.items()}
    for slow, fast, ideal in pairs_to_explain(points, seconds, best.id, rules) if sound else ():
        ratio = ratio_of([sound[slow]], [sound[fast]], TIME_COLUMN, rules.risk)
        yield Gap(sound[slow], sound[fast], ratio.times(1 / ideal), ideal)


def gap_of_a_change(change: Change) -> Gap | None:
    old, new, main, ratio = change.old, change.new, change.telling, change.ratio
    if not (old and new and ratio and main and main.column.is_time and old.is_sound):
        return None
    return Gap(new, old, ratio) if ratio.value > 1 else Gap(old, new, ratio.turned())
