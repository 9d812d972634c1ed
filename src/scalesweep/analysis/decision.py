"""The verdicts within one contest. A race and the report both go by these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scalesweep.analysis.costs import Total, cost_ratio, costs_of, has_a_value
from scalesweep.analysis.limits import misses_of
from scalesweep.core.allocation import Allocation, Roles
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.points import Parameters, Point
from scalesweep.core.report import Status
from scalesweep.core.rounds import Round, status_of
from scalesweep.core.sweeps import Rules
from scalesweep.stats.quantities import is_left_unranked
from scalesweep.stats.ratios import SAME_TIME, Outcome, Ratio
from scalesweep.stats.times import Times

Verdict = Literal["best", "tied", "slower", "undecided"]
_VERDICTS: Mapping[str, Verdict] = {"same": "tied", "slower": "slower"}


@dataclass(frozen=True)
class Standing:
    verdict: Verdict
    relative: Ratio
    """Its cost over the best's."""
    is_finalist: bool = True
    """False for a point that a search measured only once."""
    leads: bool = False
    """It is the best, or would be if no rival had stayed busy."""

    @property
    def is_a_close_call(self) -> bool:
        return self.verdict == "undecided" and self.is_finalist and not self.leads


def is_correct(rounds: Sequence[Round], rules: Rules) -> bool:
    return bool(rounds) and status_of(rounds, rules.tolerance)[0] == Status.OK


def ranked_among(problem: Iterable[Times], rules: Rules) -> list[Times]:
    """Those of one problem that are correct, within the limits, and have each objective's value.

    If nothing was swept to meet the study's limits and none does, all are ranked, and marked.
    """
    rivals = (times for times in problem if not is_left_unranked(times.rounds, rules.goal))
    correct = [times for times in rivals if is_correct(times.rounds, rules)]
    valued = [t for t in correct if all(has_a_value(t, each) for each in rules.goal.objectives)]
    misses = {times: misses_of(times, rules, correct) for times in valued}
    within = [times for times in valued if not misses[times]]
    if within or rules.trades_accuracy:
        return within
    return [times for times in valued if all(miss.is_the_studys for miss in misses[times])]


def times_of(point_id: str, allocation: Allocation, rounds: Sequence[Round]) -> Times:
    machine = rounds[0].machine
    return Times(point_id, rounds, cores=allocation.cores(machine.nodes) + machine.gpus)


def standings(ranked: Sequence[Times], rules: Rules) -> dict[str, Standing]:
    """By id, from their costs. Among those that tie with the leader, the best has fewest cores."""
    if not ranked:
        return {}
    leader, ratios = _leader(ranked, rules)
    as_fast = [times for times in ranked if _may_be_a_tie(ratios[times.id], rules.precision)]
    best = min(as_fast, key=lambda t: (t.cores, ratios[t.id].value, t.rounds[0].seconds))
    if rules.goal.is_a_trade_off and not isinstance(leader, Total):
        best = min(as_fast, key=lambda t: (ratios[t.id].value, _by_all_objectives(t, rules)))
    if best is not leader:
        ratios = _ratios_to(best, ranked, rules)
    found = {
        key: Standing(_VERDICTS.get(strict_outcome(ratio, rules.precision), "undecided"), ratio)
        for key, ratio in ratios.items()
    }
    busy = [times.id for times in ranked if times.is_busy and times is not best]
    found |= {key: Standing("undecided", ratios[key]) for key in busy}
    return found | {best.id: Standing("undecided" if busy else "best", ratios[best.id], leads=True)}


def _by_all_objectives(costs: Times, rules: Rules) -> list[float]:
    """Among equals by the first, this puts the best on the front."""
    times = Times(costs.id, costs.rounds, costs.cores)
    return [costs_of(times, each, rules).cost for each in rules.goal.objectives]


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


def strict_outcome(ratio: Ratio, precision: float) -> Outcome:
    """Exact values, such as the sizes of two files, tie only if they are equal."""
    return ratio.outcome(0 if ratio.is_exact else precision)


def _may_be_a_tie(ratio: Ratio, precision: float) -> bool:
    """More cores must earn their place: a small gain that is not yet shown does not count."""
    return strict_outcome(ratio, precision) != "slower" and ratio.value <= 1 + 2 * precision


def _leader(ranked: Sequence[Times], rules: Rules) -> tuple[Times, dict[str, Ratio]]:
    """Starts from the shortest time, which may be luck, and moves to whoever beat it in turns."""
    leader, tried = min(ranked, key=lambda times: times.cost), set()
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
        times.id: itself if times is base else cost_ratio(times, base, rules.risk)
        for times in ranked
    }
