"""Where no setting varies: the two points that show what the time depends on."""

from dataclasses import dataclass

from scalesweep.analysis.results import PointResult, magnitude
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.stats.ratios import FAR_IN_TURNS

MOST_CONTENDERS = 6
"""Among points that take alike, a new one is the extreme whenever the last has had more rounds."""


@dataclass(frozen=True)
class Span:
    first: PointResult
    last: PointResult
    held: list[str]
    is_steady: bool = True
    """False if the ends of the range of sizes are not the extremes of the time."""


def span(table: SweepTable) -> Span | None:
    """Where size varies with something else, that is compared at the largest size."""
    size, results = table.sweep.size, [r for r in table.ok if r.has(table.objective)]
    if not results or any(problem[1:] for problem in table.problems):
        return None
    if size:
        results = sorted(results, key=lambda result: magnitude(result, size))
        largest = [result for result in results if result[size] == results[-1][size]]
        if len(largest) == 1:
            return _over_sizes(table, results)
        results = largest
    return Span(*_extremes(table, results), [size] if size else [])


def _over_sizes(table: SweepTable, results: list[PointResult]) -> Span:
    ends, (fastest, slowest) = (results[0], results[-1]), _extremes(table, results)
    has_a_dip = all(end is not fastest and table.is_better(fastest, end) for end in ends)
    has_a_peak = all(end is not slowest and table.is_better(end, slowest) for end in ends)
    if has_a_dip or has_a_peak:
        return Span(fastest, slowest, held=[], is_steady=False)
    return Span(*ends, held=[])


def _extremes(table: SweepTable, results: list[PointResult]) -> tuple[PointResult, PointResult]:
    known = [result.seconds for result in results if len(result.rounds) >= ENOUGH_ROUNDS]
    if len(known) >= MOST_CONTENDERS and table.objective.is_time:
        low, high = min(known) / FAR_IN_TURNS, max(known) * FAR_IN_TURNS
        results = [
            r for r in results if len(r.rounds) >= ENOUGH_ROUNDS or not low < r.seconds < high
        ]
    return min(results, key=table.cost), max(reversed(results), key=table.cost)
