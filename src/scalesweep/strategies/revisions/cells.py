"""The points of a sweep's revisions, before a run and inside its jobs alike."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import cache

from scalesweep.config.errors import ConfigError
from scalesweep.identity.generations import Generations
from scalesweep.identity.git import GitError
from scalesweep.identity.ids import id_from
from scalesweep.identity.present import Present
from scalesweep.model.contests import Case, Contest
from scalesweep.model.points import Cell, Point
from scalesweep.model.revisions import Revisions, Tree
from scalesweep.model.spaces import Rows
from scalesweep.model.states import Exploration
from scalesweep.store.format import RESULTS
from scalesweep.store.index import StoreIndex
from scalesweep.strategies.revisions.checkout_planning import TreePlanner
from scalesweep.worker.report import Status

Resolver = Callable[[Case], Case]


def resolver() -> Resolver:
    """Gives a case the id under which stored rounds hold for its own revision's files."""
    store_index = StoreIndex(RESULTS.absolute())

    @cache
    def generations(folder: str) -> Generations:
        with chdir(folder):
            present = Present()
        return Generations(store_index, present)

    def current(case: Case) -> Case:
        if case.tree is None:
            return case
        known = generations(case.tree.folder)
        with chdir(case.tree.folder):
            return known.current(case)

    return current


@dataclass(frozen=True, kw_only=True)
class RevisionExplorer:
    """A revision is exported and planned once, for all problems, when the first one wants it."""

    planner: TreePlanner
    revisions: Revisions
    rows: list[Rows]
    models: list[Case]
    """A case for each of the rows, to stand in where a revision has none of its own."""
    _planned: dict[int, list[Case]] = field(default_factory=dict)
    _reviewed: set[tuple[int, str]] = field(default_factory=set)

    @property
    def may_need_opencl(self) -> bool:
        return any(case.needs_opencl for case in self.models)

    def case(self, exploration: Exploration, place: int) -> Case:
        if place not in self._planned:
            self._planned[place] = self._plan(place)
        return self._planned[place][self.rows.index(exploration.space.held_rows)]

    def _plan(self, place: int) -> list[Case]:
        revision = self.revisions.listed[place]
        try:
            return self.planner.plan(revision, self.rows)[1]
        except ConfigError as error:
            failure = (Status.ERROR, str(error))
        points = (
            Point(
                id=id_from([model.id, revision.commit, "failed"]),
                parameters=model.point.parameters,
                unmeasured=failure,
            )
            for model in self.models
        )
        pairs = zip(self.models, points, strict=True)
        return [replace(model, point=point, tree=None) for model, point in pairs]

    def grow(self, contest: Contest, cells: Sequence[Cell]) -> Contest | None:
        exploration, current = contest.exploration, resolver()
        assert exploration is not None
        try:
            cases = [current(self.case(exploration, place)) for (place,) in cells]
        except GitError as error:
            print(f"{contest.title} stops here: {error}", file=sys.stderr)
            return None
        return _with(contest, exploration.extended(cells, [e.point for e in cases]), cases)

    def review(self, contest: Contest, measured_in: Mapping[str, Tree]) -> Contest:
        """Revisions that shared a point part, if its round has used a file in which they differ."""
        exploration, current = contest.exploration, resolver()
        assert exploration is not None
        steps, parted = list(exploration.state.steps), []
        for index, step in enumerate(steps):
            if step.id in measured_in and (step.cell[0], step.id) not in self._reviewed:
                self._reviewed.add((step.cell[0], step.id))
                case = self.case(exploration, step.cell[0])
                if case.tree != measured_in[step.id] and current(case).id != step.id:
                    parted.append(current(case))
                    steps[index] = replace(step, id=parted[-1].id)
        if not parted:
            return contest
        points = exploration.points | {case.id: case.point for case in parted}
        state = replace(exploration.state, steps=steps)
        return _with(contest, replace(exploration, state=state, points=points), parted)


def _with(contest: Contest, exploration: Exploration, added: list[Case]) -> Contest:
    """On a cluster the job's memory is already asked for, so all keep the first one's limits."""
    cases = {case.id: case for case in contest.cases}
    for case in added:
        if not case.point.unmeasured:
            cases.setdefault(case.id, replace(case, limits=contest.cases[0].limits))
    in_order = [cases[key] for key in exploration.state.ids if key in cases]
    return replace(contest, cases=in_order, exploration=exploration)
