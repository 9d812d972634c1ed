"""A strategy that visits a space cell by cell, with a search state for each problem."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import Contest, Exploration, SweepPlan
from scalesweep.core.goals import Goal
from scalesweep.core.points import Cell
from scalesweep.core.spaces import SearchState, Space, Step
from scalesweep.core.sweeps import Description, Rules
from scalesweep.core.terms import AdaptiveTerms
from scalesweep.core.wording import counted
from scalesweep.engine.planning.cases import CaseMaker
from scalesweep.engine.planning.expansion import Allowance, count_points, nothing_left
from scalesweep.engine.planning.goals import check_goal
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.snapshot import Snapshot
from scalesweep.identity.sources import plain_path
from scalesweep.store.digests import digest
from scalesweep.strategies.adaptive.cells import CellPlanner, CellsOfOneTarget, whole_space
from scalesweep.strategies.race import Racing

_SHORT_AXIS = 16


@dataclass(frozen=True, kw_only=True)
class Adaptive(AdaptiveTerms, Racing):
    """A new one gives `explorations`, and a `propose` that asks for cells."""

    most_openings: ClassVar[int] = 8
    """How often it may choose again at planning, while all that it has chosen is skipped."""

    @classmethod
    def explorations(
        cls, planner: SweepPlanner, whole: Space, study: Description, allowance: Allowance
    ) -> tuple[Self, list[Exploration]]:
        """Its terms, and for each problem the space that it may visit."""
        raise NotImplementedError

    def described(self, study: Description, explored: list[str]) -> Description:
        """What is compared counts as a setting, and nothing else does."""
        return replace(study, settings=explored, undeclared=[])

    def checkpoint_terms(self) -> object:
        """Those of its terms under which alone a checkpoint holds."""
        return self

    def within_budget(self, state: SearchState) -> list[Step]:
        return state.steps

    @classmethod
    def on_all_inputs(
        cls, planner: SweepPlanner, whole: Space, study: Description, allowance: Allowance
    ) -> tuple[Self, list[Exploration]]:
        """It explores the space without the axes of `across`."""
        across = planner.given.goal.across
        check_goal(planner.given, study, [*whole.held, *whole.names])
        for name in sorted(whole.sieve.names.intersection(across)):
            raise ConfigError(
                f"across: a {cls.key} measures each setting on every '{name}', so 'where' and "
                "'exclude' cannot name it."
            )
        inputs = [axis for axis in whole.axes if not axis.columns.keys().isdisjoint(across)]
        rest = replace(whole, axes=[axis for axis in whole.axes if axis not in inputs])
        strategy, found = cls.explorations(planner, rest, study, allowance)
        count = math.prod(map(len, inputs))
        allowance.take((count - 1) * sum(each.most_points for each in found), "auto")
        return strategy, [
            replace(
                each,
                inputs=inputs,
                most_points=count * each.most_points,
                state=replace(each.state, input_axes=len(inputs)),
            )
            for each in found
        ]

    @classmethod
    def reserve(cls, planner: SweepPlanner, allowance: Allowance) -> None:
        count_points(planner.given.fixed, planner.given.grid, planner.given.zip)

    @classmethod
    def plan(cls, planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan:
        target = planner.target(snapshot)
        outline = target.answer([])
        whole = whole_space(planner.given, outline.checked)
        strategy, found = cls.on_all_inputs(planner, whole, outline.description, allowance)
        if not found:
            raise nothing_left(outline.checked)
        cells = CellsOfOneTarget(
            planner=planner,
            description=strategy.described(outline.description, found[0].space.names),
            identity=CaseMaker(target, outline).identity_digest,
            may_need_opencl=target.may_need_opencl,
        )
        if planner.on_cluster:
            _require_one_allocation(cells, found, snapshot)
        found = cells.resumed([strategy._named(e, cells, snapshot) for e in found], snapshot)
        found = [each.with_steps(strategy.within_budget(each.state)) for each in found]
        lost = [each.on_each_input(each.state.ids_by_setting()) for each in found]
        found = cells.extended(found, lost, snapshot)
        found = strategy.opened(found, cells.description, cells, snapshot)
        _require_a_point_that_is_taken(found, planner.cores)
        return strategy.planned(planner, cells.description, found, cells)

    def planned(
        self,
        planner: SweepPlanner,
        study: Description,
        found: list[Exploration],
        cells: CellPlanner,
    ) -> SweepPlan:
        plan = planner.plan(self, study, (case for each in found for case in each.cases.values()))
        sweep = replace(plan.sweep, states=[each.state for each in found], is_sparse=True)
        return replace(plan, sweep=sweep, explorations=found, cells=cells)

    def _named(self, each: Exploration, cells: CellsOfOneTarget, snapshot: Snapshot) -> Exploration:
        """A checkpoint holds for one space, under any budget and any name of the sweep."""
        space, uses = each.space, snapshot.shared(_uses_of_checkpoints)
        key = digest(
            [
                plain_path(cells.description.name),
                cells.identity,
                self.checkpoint_terms(),
                [repr(axis.columns) for axis in each.whole_space.axes],
                [space.held, list(space.sieve.where), space.sieve.exclude],
                *([] if (goal := cells.planner.given.goal) == Goal() else [goal]),
            ]
        )[:16]
        uses[key] += 1
        return replace(each, state=replace(each.state, checkpoint=f"{key}-{uses[key]}"))

    def opened(
        self, found: list[Exploration], study: Description, cells: CellPlanner, snapshot: Snapshot
    ) -> list[Exploration]:
        """A job needs a point to go by, so one that has none to measure chooses here."""
        for _ in range(self.most_openings):
            found = cells.extended(found, [self._first_cells(e, study) for e in found], snapshot)
        return found

    def _first_cells(self, each: Exploration, study: Description) -> list[Cell]:
        if not all(case.point.unmeasured for case in each.cases.values()):
            return []
        rules = Rules(rounds=1, reading=study.reading, roles=study.roles)
        contest = Contest(title="", cases=[], rules=rules, strategy=self, exploration=each)
        proposal = contest.propose({})
        return proposal.cells if proposal else []

    def contests(self, plan: SweepPlan, on_cluster: bool) -> Iterator[Contest]:
        for each in plan.explorations:
            runnable = [
                plan.cases[k] for k, case in each.cases.items() if not case.point.unmeasured
            ]
            if runnable:
                contest = plan.contest(each.state.held, runnable, plan.sweep.rules())
                yield replace(contest, exploration=each)

    def outlook(self, exploration: Exploration) -> str:
        budget = self.budget_in_words(exploration)
        return (
            f"the {self.key} chooses its points as it goes, and spends up to {budget} on a problem."
        )

    def budget_in_words(self, exploration: Exploration) -> str:
        return counted(exploration.most_points, "point")

    def seconds_to_explore(self, contest: Contest) -> float:
        return self.points_left(contest) * self.seconds_for_a_point(contest)

    def points_left(self, contest: Contest) -> int:
        assert contest.exploration is not None
        return max(0, contest.exploration.most_points - len(contest.exploration.state.steps))

    def seconds_for_a_point(self, contest: Contest) -> float:
        rounds = contest.rules.rounds
        return (1 if rounds == "auto" else rounds) * contest.cases[0].limits.timeout


def _uses_of_checkpoints(_: Snapshot) -> Counter[str]:
    return Counter()


def _require_a_point_that_is_taken(found: list[Exploration], cores: int) -> None:
    """What the study refuses everywhere is a mistake in the config."""
    cases = [
        c for each in found for c in each.cases.values() if c.allocation.cores_per_node <= cores
    ]
    refusals = [case.point.unmeasured[1] for case in cases if case.point.unmeasured]
    if refusals and len(refusals) == len(cases):
        raise ConfigError(refusals[0])


def _require_one_allocation(
    cells: CellsOfOneTarget, found: list[Exploration], snapshot: Snapshot
) -> None:
    roles = cells.description.roles
    hardware = {roles.threads, roles.ranks, roles.processes, roles.platform, roles.layout}
    for each in cells.extended(
        found, [e.on_each_input(_corners(e, hardware)) for e in found], snapshot
    ):
        if len({case.allocation.job_shape for case in each.cases.values()}) > 1:
            raise ConfigError(
                "a search or a find runs in one cluster job, but these points need different "
                "numbers of nodes or GPUs. Give each of those a sweep of its own."
            )


def _corners(exploration: Exploration, hardware: set[str | None]) -> Iterator[Cell]:
    """Every value of a short axis of hardware, and the ends of a long one."""
    places: list[Sequence[int]] = []
    for axis in exploration.space.axes:
        if hardware.isdisjoint(axis.columns):
            places.append([0])
        else:
            places.append(range(len(axis)) if len(axis) <= _SHORT_AXIS else [0, len(axis) - 1])
    return itertools.product(*places)
