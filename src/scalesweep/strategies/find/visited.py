"""The points that a find has measured, and what they showed."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.edges import Bisection, answer_of, crossover_ratio
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.states import SearchState
from scalesweep.stats.ratios import Ratio
from scalesweep.stats.times import Times
from scalesweep.strategies.find.strategy import Find


@dataclass(frozen=True, kw_only=True)
class Visited:
    """Of one problem."""

    aim: Find
    state: SearchState
    line: Bisection
    results: dict[int, list[PointResult]]
    """By place: the point, or in a crossover those of `than` and `faster`. Of several inputs, the
    one that decides: the first on which it fails, or else the longest."""
    gains: dict[int, Ratio]
    """By place, where a crossover qualifies: the cost of `than` over that of `faster`."""


def visited_in(table: SweepTable) -> Iterator[Visited]:
    aim = table.sweep.strategy
    assert isinstance(aim, Find)
    by_id, rules = {result.id: result for result in table.results}, table.sweep.rules()
    for state in table.sweep.states:
        results, answers, gains = {}, {}, {}
        for place, ids in state.sides_by_place().items():
            sides = [[by_id[key] for key in side] for side in ids]
            results[place] = [max(side, key=_decides) for side in sides]
            times = [[r.times if r.rounds else Times(r.id, []) for r in side] for side in sides]
            if len(sides) == (2 if aim.rivals else 1):
                answers[place] = answer_of(times, rules)
            if aim.rivals and answers.get(place) == "yes":
                gains[place] = crossover_ratio(times, rules).turned()
        line = Bisection.of(state.size, answers, rules)
        yield Visited(aim=aim, state=state, line=line, results=results, gains=gains)


def _decides(result: PointResult) -> tuple[bool, bool, float]:
    return result.status != Status.OK, bool(result.misses), result.seconds
