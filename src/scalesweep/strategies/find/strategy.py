"""Bisecting along one axis. Each value is decided before the next is chosen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from scalesweep.analysis.decision import Standing, times_of
from scalesweep.analysis.edges import Bisection, answer_of
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import (
    Contest,
    Exploration,
    History,
    Proposal,
    SweepPlan,
    stored_rounds,
)
from scalesweep.core.spaces import Space
from scalesweep.core.sweeps import Description, Rules, Sweep
from scalesweep.core.terms import FindTerms
from scalesweep.core.wording import assignments
from scalesweep.engine.planning.limits import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.snapshot import Snapshot
from scalesweep.present.advice import Advice
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.stats.times import Times
from scalesweep.store.names import stored_as
from scalesweep.strategies import race
from scalesweep.strategies.adaptive.strategy import Adaptive
from scalesweep.strategies.find.keys import FindConfig, FindKeys
from scalesweep.strategies.find.planning import finds
from scalesweep.strategies.race import owed_rounds

if TYPE_CHECKING:  # Planning must not wait for the libraries that draw.
    from scalesweep.present.style import Drawing
    from scalesweep.present.view import SweepView


@dataclass(frozen=True, kw_only=True)
class Find(FindTerms, Adaptive):
    keys = FindKeys
    most_openings = 40
    shows = Basis.POINTS

    @classmethod
    def check(cls, sweep: SweepConfig) -> None:
        """A crossover measures its two settings, whatever else the grid lists for them."""
        given = _given(sweep)
        for name, faster in given.faster.items():
            if name in sweep.fixed or name in sweep.zip or name == given.along:
                raise ValueError(f"find: '{name}' is in 'faster', so it needs an axis of its own")
            sweep.grid[name] = [given.than[name], faster]

    @classmethod
    def explorations(
        cls, planner: SweepPlanner, whole: Space, study: Description, allowance: Allowance
    ) -> tuple[Self, list[Exploration]]:
        given = _given(planner.given)
        aim = cls(along=given.along, smallest=bool(given.smallest), rivals=list(given.faster))
        found = finds(aim, whole, planner.max_points)
        allowance.take(sum(each.most_points for each in found), planner.measure.rounds)
        return aim, found

    @classmethod
    def plan(cls, planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan:
        """One that asks what is correct is bound to meet wrong answers."""
        plan = super().plan(planner, snapshot, allowance)
        if _given(planner.given).faster:
            return plan
        return replace(plan, sweep=replace(plan.sweep, allow_inaccurate=True))

    def described(self, study: Description, explored: list[str]) -> Description:
        return super().described(study, self.rivals or explored)

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        exploration = contest.exploration
        assert exploration is not None
        if self.rivals:
            proposal = _open_pair(contest, exploration, history)
        else:
            proposal = owed_rounds(contest, history)
        if proposal:
            return proposal
        line = _line(contest, exploration, history)
        if (place := line.next_place()) is not None:
            return Proposal(
                [],
                cells=exploration.on_each_input(
                    [(place, 0), (place, 1)] if self.rivals else [(place,)]
                ),
            )
        has_a_gain = self.rivals and line.outcome == "found"
        return _open_pair(contest, exploration, history, quoted=line.edge) if has_a_gain else None

    def leader(self, contest: Contest, history: History) -> None:
        return None

    def standings(self, problem: list[PointResult], rules: Rules) -> dict[str, Standing]:
        """One that asks what is correct has not timed its points against each other."""
        return super().standings(problem, rules) if self.rivals else {}

    def table(self, sweep: Sweep, problems: list[list[PointResult]]) -> SweepTable:
        """In the order of its axis, not of the bisection."""
        by_id = {result.id: result for problem in problems for result in problem}
        return SweepTable(sweep, list(by_id.values()), problems)

    def findings(self) -> Sequence[type[Finding]]:
        from scalesweep.present.findings.edges import Found

        return [Found]

    def chooses(self) -> list[str]:
        return [] if self.rivals else [self.along]

    def advice(self, table: SweepTable) -> Iterable[Advice]:
        """The value that was found. In a crossover, the better of the two at each value."""
        from scalesweep.present.findings.edges import Found

        if self.rivals:
            yield from super().advice(table)
            return
        for found in Analysis(table).of(Found):
            results, line = found.visited.results, found.visited.line
            yield results[min(results)][0], results[line.edge] if found.supported else found.text

    def figures(self, analysis: Analysis, view: "SweepView") -> Iterator["Drawing"]:
        from scalesweep.present.figures.edges import figures

        return figures(analysis, view)


stored_as(Find, "along smallest rivals")


def _given(sweep: SweepConfig) -> FindConfig:
    given = sweep.own(FindKeys).find
    assert given is not None
    return given


def _open_pair(
    contest: Contest, exploration: Exploration, history: History, quoted: int | None = None
) -> Proposal | None:
    for place, ids in exploration.state.ids_by_place().items():
        of_the_pair = {key: history[key] for key in ids if key in history}
        if proposal := race.propose(contest.among(ids), of_the_pair, gives_a_gain=place == quoted):
            return replace(proposal, place=assignments(exploration.space.axes[0].at(place)))
    return None


def _line(contest: Contest, exploration: Exploration, history: History) -> Bisection:
    stored, places = stored_rounds(history), exploration.state.sides_by_place()
    # A command's `agree` holds within a pair, or else along the whole line.
    pairs = [[*sides[0], *sides[1]] for sides in places.values() if sides[1:]]
    groups = pairs or [exploration.state.ids_in_line]
    allocations = {case.id: case.allocation for case in contest.cases}
    times = {key: Times(key, []) for key in exploration.state.ids}
    for ids in groups:
        read = contest.rules.read({key: stored[key] for key in ids if stored.get(key)})
        times |= {key: times_of(key, allocations[key], rounds) for key, rounds in read.items()}
    answers = {
        place: answer_of([[times[key] for key in ids] for ids in sides], contest.rules)
        for place, sides in places.items()
    }
    return Bisection.of(exploration.state.size, answers, contest.rules)
