"""The verdicts within one contest. A race and the report both go by these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scalesweep.model.points import Parameters, Point
from scalesweep.model.risks import ENOUGH_ROUNDS
from scalesweep.model.rounds import Round, status_of
from scalesweep.model.sweeps import Rules
from scalesweep.stats.quantities import is_a_quantity
from scalesweep.stats.ratios import SAME_TIME, Ratio, time_ratio
from scalesweep.stats.times import Times
from scalesweep.worker.allocation import Allocation, Roles
from scalesweep.worker.report import Status

Verdict = Literal["best", "tied", "slower", "undecided"]
_VERDICTS: Mapping[str, Verdict] = {"same": "tied", "slower": "slower"}


@dataclass(frozen=True)
class Standing:
    verdict: Verdict
    relative: Ratio
    """Its time over the best's."""
    is_finalist: bool = True
    """False for a point that a search measured only once."""
    leads: bool = False
    """It is the best, or would be if no rival had stayed busy."""

    @property
    def is_a_close_call(self) -> bool:
        return self.verdict == "undecided" and self.is_finalist and not self.leads


def is_ranked(rounds: Sequence[Round], rules: Rules) -> bool:
    """Correct in every round, and within the study's limits in every round."""
    if not rounds or is_a_quantity(rounds) or status_of(rounds, rules.tolerance)[0] != Status.OK:
        return False
    return all(
        isinstance(value := found.metrics.get(name), int | float) and value <= most
        for found in rounds
        for name, most in rules.limits.items()
    )


def times_of(point_id: str, allocation: Allocation, rounds: Sequence[Round]) -> Times:
    machine = rounds[0].machine
    return Times(point_id, rounds, cores=allocation.cores(machine.nodes) + machine.gpus)


def standings(ranked: Sequence[Times], rules: Rules) -> dict[str, Standing]:
    """By id. Among points that are as fast as the leader, the best has the fewest cores."""
    if not ranked:
        return {}
    leader, ratios = _leader(ranked, rules)
    as_fast = [times for times in ranked if _may_be_a_tie(ratios[times.id], rules.precision)]
    best = min(as_fast, key=lambda times: (times.cores, ratios[times.id].value))
    if best is not leader:
        ratios = _ratios_to(best, ranked, rules)
    found = {
        key: Standing(_VERDICTS.get(ratio.outcome(rules.precision), "undecided"), ratio)
        for key, ratio in ratios.items()
    }
    busy = [times.id for times in ranked if times.is_busy and times is not best]
    found |= {key: Standing("undecided", ratios[key]) for key in busy}
    return found | {best.id: Standing("undecided" if busy else "best", ratios[best.id], leads=True)}


def plainest(points: Sequence[Point], roles: Roles, plain: Parameters) -> Point:
    """The study's plain values, then the first variant, on the fewest threads and devices."""
    wanted = {roles.variant: points[0].parameters[roles.variant]} if roles.variant else {}

    def distance(point: Point) -> tuple[int, ...]:
        differences = [point.parameters[name] != value for name, value in (wanted | plain).items()]
        has = roles.allocation(point.parameters)
        return (*differences, has.threads, has.devices, has.processes, has.ranks)

    return min(points, key=distance)


def yardstick(table: Mapping[str, Standing], plain: str, precision: float) -> str | None:
    """The id over which the leader's gain is given: the plain setting's, or the runner-up's."""
    rivals = {key: s.relative for key, s in table.items() if s.is_finalist and not s.leads}
    if plain in rivals:
        return plain

    def behind(key: str) -> float:
        """One that has had its rounds keeps its place, or each lucky rival would get them too."""
        return rivals[key].value * (1 if rivals[key].rounds >= ENOUGH_ROUNDS else 1 + 2 * precision)

    return min(rivals, key=behind, default=None)


def _may_be_a_tie(ratio: Ratio, precision: float) -> bool:
    """More cores must earn their place: a small gain that is not yet shown does not count."""
    return ratio.outcome(precision) != "slower" and ratio.value <= 1 + 2 * precision


def _leader(ranked: Sequence[Times], rules: Rules) -> tuple[Times, dict[str, Ratio]]:
    """Starts from the shortest time, which may be luck, and moves to whoever beat it in turns."""
    leader, tried = min(ranked, key=lambda times: times.seconds), set()
    while True:
        ratios = _ratios_to(leader, ranked, rules)
        tried.add(leader.id)
        challenger = min(ranked, key=lambda times: ratios[times.id].value)
        if challenger.id in tried:
            return leader, ratios
        leader = challenger


def _ratios_to(base: Times, ranked: Sequence[Times], rules: Rules) -> dict[str, Ratio]:
    itself = replace(SAME_TIME, rounds=len(base.rounds))
    return {
        times.id: itself if times is base else time_ratio(times, base, rules.risk)
        for times in ranked
    }
