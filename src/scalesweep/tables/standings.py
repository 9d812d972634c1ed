"""The verdicts within one contest. A race and the report both go by these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from scalesweep.model.rounds import Round, status_of
from scalesweep.model.sweeps import Rules
from scalesweep.stats.ratios import Ratio, Times, time_ratio
from scalesweep.worker.allocation import Allocation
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

    @property
    def is_a_close_call(self) -> bool:
        return self.verdict == "undecided" and self.is_finalist


def is_ranked(rounds: Sequence[Round], rules: Rules) -> bool:
    """Correct in every round, and within the study's limits in every round."""
    if not rounds or status_of(rounds, rules.tolerance)[0] != Status.OK:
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
    return found | {best.id: Standing("best", ratios[best.id])}


def _may_be_a_tie(ratio: Ratio, precision: float) -> bool:
    """More cores must earn their place: a small gain that is not yet shown does not count."""
    return ratio.outcome(precision) != "slower" and ratio.value <= 1 + 2 * precision


def _leader(ranked: Sequence[Times], rules: Rules) -> tuple[Times, dict[str, Ratio]]:
    """Starts from the shortest time, which may be luck, and moves to whoever beat it in turns."""
    leader, tried = min(ranked, key=lambda times: times.alone().mean), set()
    while True:
        ratios = _ratios_to(leader, ranked, rules)
        tried.add(leader.id)
        challenger = min(ranked, key=lambda times: ratios[times.id].value)
        if challenger.id in tried:
            return leader, ratios
        leader = challenger


def _ratios_to(base: Times, ranked: Sequence[Times], rules: Rules) -> dict[str, Ratio]:
    itself = Ratio(value=1.0, low=1.0, high=1.0, rounds=len(base.rounds), side_by_side=True)
    return {
        times.id: itself if times is base else time_ratio(times, base, rules.risk)
        for times in ranked
    }
