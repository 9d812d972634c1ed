"""What to use for each problem, or for each group of inputs: one setting, or a front of them."""

from dataclasses import dataclass
from functools import lru_cache

from scalesweep.analysis.costs import Costs
from scalesweep.analysis.decision import ranked_among
from scalesweep.analysis.ranking import Ranking
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, grouped


@dataclass(frozen=True, eq=False)
class Choice:
    problems: list[list[PointResult]]
    """One for each input."""
    ranking: Ranking
    results: dict[str, list[PointResult]]
    """By the ranking's ids: a setting's result on each input."""

    @property
    def first(self) -> PointResult:
        return self.problems[0][0]

    def values(self, key: str) -> list[float]:
        """Of a setting, by each objective."""
        costs = (each[key] for each in self.ranking.costs)
        return [each.value if isinstance(each, Costs) else each.seconds for each in costs]

    @property
    def everything(self) -> list[PointResult]:
        return [result for problem in self.problems for result in problem]


def _choice(problems: list[list[PointResult]], table: SweepTable) -> Choice:
    rules, ranked = problems[0][0].rules, list[PointResult]()
    for problem in problems:
        sound = [r.times for r in problem if r.is_timed and not r.gives_another_answer]
        times = set(ranked_among(sound, rules))
        ranked += [r for r in problem if r.is_timed and r.times in times and _has_had_its_final(r)]
    whole = [each for each in grouped(ranked, table.setting_names) if len(each) == len(problems)]
    # Revisions with the same code share their id, and the first stands for them.
    results = {each[0].id: each for each in reversed(whole)}
    entries = [[result.times for result in each] for each in reversed(results.values())]
    return Choice(problems, Ranking(entries, rules), results)


def _has_had_its_final(result: PointResult) -> bool:
    return not result.was_screened or bool(result.standing and result.standing.is_finalist)


@lru_cache(maxsize=1)  # Each of a sweep's columns, findings and figures asks.
def choices(table: SweepTable) -> list[Choice]:
    return [_choice(problems, table) for problems in table.groups]


@lru_cache(maxsize=1)
def on_a_front(table: SweepTable) -> set[PointResult]:
    return {r for each in choices(table) for key in each.ranking.front for r in each.results[key]}
