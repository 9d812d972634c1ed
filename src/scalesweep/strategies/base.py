"""What the engine, the tables and the report ask of a strategy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from scalesweep.analysis.costs import costs_of
from scalesweep.analysis.decision import Standing, ranked_among, standings
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.contests import Case, Contest, History, Proposal
from scalesweep.core.sweeps import Rules, Sweep
from scalesweep.engine.planning.sweeps import Strategy
from scalesweep.present.advice import Advice, by_the_ranking
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.findings.fastest import Fastest
from scalesweep.present.findings.front import Front
from scalesweep.present.findings.overall import Overall
from scalesweep.strategies import race

if TYPE_CHECKING:  # Planning must not wait for the libraries that draw.
    from scalesweep.present.style import Drawing
    from scalesweep.present.view import SweepView


@dataclass(frozen=True, kw_only=True)
class Racing(Strategy):
    """A strategy whose points race each other, unless it says otherwise."""

    shows: ClassVar[Basis] = Basis.RANKING

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        return race.propose(contest, history)

    def leader(self, contest: Contest, history: History) -> tuple[Case, float] | None:
        """The best so far and its time, for the progress bar."""
        return race.leader(contest, history)

    # Results.

    def standings(self, problem: list[PointResult], rules: Rules) -> dict[str, Standing]:
        ranked = ranked_among((result.times for result in problem if result.is_timed), rules)
        return standings([costs_of(times, rules.goal.objective, rules) for times in ranked], rules)

    def table(self, sweep: Sweep, problems: list[list[PointResult]]) -> SweepTable:
        by_id = {result.id: result for problem in problems for result in problem}
        return SweepTable(sweep, [by_id[point.id] for point in sweep.points], problems)

    def findings(self) -> Sequence[type[Finding]]:
        """Those that answer its question. The registered ones follow them."""
        return [Overall, Front, Fastest]

    def advice(self, table: SweepTable) -> Iterable[Advice]:
        """For `scalesweep.best`."""
        return by_the_ranking(table)

    def chooses(self) -> list[str]:
        """Parameters that belong to its advice, though they are no settings."""
        return []

    def why_no_winner(self, problem: list[PointResult], table: SweepTable) -> str:
        """Where the reason is the strategy's, and not the points'."""
        return ""

    def figures(self, analysis: Analysis, view: "SweepView") -> Iterator["Drawing"]:
        """The first is the one that shows the verdict."""
        from scalesweep.present.figures.times import time_figures

        return time_figures(analysis.table, view)
