"""What the engine, the tables and the report ask of a strategy."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from scalesweep.analysis.costs import costs_of
from scalesweep.analysis.decision import Standing, ranked_among, standings
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.config.fields import Keys
from scalesweep.config.keys import SweepConfig
from scalesweep.core.conditions import bounds
from scalesweep.core.contests import Case, Contest, Exploration, History, Proposal, SweepPlan
from scalesweep.core.points import Point
from scalesweep.core.report import Status
from scalesweep.core.rounds import RoundsById, status_of
from scalesweep.core.sweeps import ENVIRONMENT, Rules, Sweep
from scalesweep.engine.planning.limits import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.snapshot import Snapshot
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
class Strategy(ABC):
    """Its fields are its terms, which the manifest stores under its key.

    `propose` is a pure function of a contest and its stored rounds. So a strategy goes on after a
    kill with no state of its own, and a finished one proposes nothing.
    """

    key: ClassVar[str] = ""
    """The key of a sweep that chooses this strategy."""
    keys: ClassVar[type[Keys]] = Keys
    adapts: ClassVar[bool] = False
    """It chooses its points as it goes."""
    shows: ClassVar[Basis] = Basis.RANKING

    # Planning.

    @classmethod  # noqa: B027
    def check(cls, sweep: SweepConfig) -> None:
        """Raises ValueError where its key does not go with the sweep's others."""

    @classmethod
    @abstractmethod
    def reserve(cls, planner: SweepPlanner, allowance: Allowance) -> None:
        """Takes the points that can be counted from the config alone."""

    @classmethod
    def completed(cls, planner: SweepPlanner, snapshot: Snapshot) -> SweepPlanner:
        """With the parameters that are not in the config, such as the names of benchmarks."""
        return planner.completed([planner.target(snapshot).additions()])

    @classmethod
    @abstractmethod
    def plan(cls, planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan: ...

    @abstractmethod
    def problems(self, sweep: Sweep) -> list[list[Point]]: ...

    @abstractmethod
    def contests(
        self, plan: SweepPlan, inferred: Sequence[str], on_cluster: bool
    ) -> Iterator[Contest]: ...

    @abstractmethod
    def trades_accuracy(self, sweep: Sweep, problem: Sequence[Point]) -> bool:
        """Where settings trade accuracy for time, passing the check is not enough."""

    def rules(self, sweep: Sweep, problem: Sequence[Point]) -> Rules:
        environment = sweep.study.added.get(ENVIRONMENT)
        roles = sweep.study.roles
        settings = [name for name in sweep.swept if name in sweep.study.settings]
        return Rules(
            goal=sweep.goal,
            settings=settings,
            hardware=[name for name in settings if name in (roles.threads, roles.ranks)],
            rounds=sweep.rounds,
            least_rounds=1 if self.adapts else sweep.least_rounds,
            is_brief=sweep.is_brief,
            precision=sweep.precision,
            tolerance=sweep.tolerance,
            limits={
                name: most
                for name, most in sweep.study.limits.items()
                if not bounds(sweep.goal.limits, name)[1]
            },
            units=sweep.study.units,
            trades_accuracy=self.trades_accuracy(sweep, problem),
            reading=sweep.study.reading,
            plain=sweep.study.plain,
            benchmarks=max(1, sweep.benchmarks),
            environment=environment if environment in sweep.study.plain else None,
        )

    # Measuring.

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        return race.propose(contest, history)

    def leader(self, contest: Contest, history: History) -> tuple[Case, float] | None:
        """The best so far and its time, for the progress bar."""
        return race.leader(contest, history)

    def to_profile(self, contest: Contest, rounds: RoundsById) -> Collection[str]:
        """The ids of those that get a round under the profiler, once their timing is done."""
        tolerance = contest.rules.tolerance
        return {k for k, own in rounds.items() if own and status_of(own, tolerance)[0] == Status.OK}

    def step_label(self, exploration: Exploration, number: int) -> str:
        return f"{self.key} {number}"

    def outlook(self, exploration: Exploration) -> str:
        """What `status` says of the points that are yet to be chosen."""
        return ""

    def seconds_to_explore(self, contest: Contest) -> float:
        """What a cluster job asks for beyond the rounds that are due."""
        return 0.0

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
