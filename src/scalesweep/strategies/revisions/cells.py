"""The points of a sweep's revisions. A cell is a revision's place in their list."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import Case, Contest
from scalesweep.core.points import Cell, Point
from scalesweep.core.report import Status
from scalesweep.core.spaces import Rows, Space
from scalesweep.core.terms import Revision
from scalesweep.core.workspaces import HERE, Workspace
from scalesweep.identity.git import GitError
from scalesweep.identity.ids import id_from
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.index import StoreIndex
from scalesweep.strategies.adaptive.cells import CellPlanner, Wanted
from scalesweep.strategies.revisions.checkout_planning import CheckoutPlanner


@contextmanager
def plain_git_errors(opening: str = "") -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise ConfigError(f"{opening}{error}") from None


@dataclass(frozen=True, kw_only=True)
class RevisionCells(CellPlanner):
    """A revision is checked out and planned once, for all problems, when the first wants it."""

    planner: CheckoutPlanner
    listed: list[Revision]
    rows: list[Rows]
    models: list[Case]
    """A case for each of the rows, to stand in where a revision has none of its own."""
    may_need_opencl: bool
    _planned: dict[int, list[Case]] = field(default_factory=dict)
    _reviewed: set[tuple[Cell, str]] = field(default_factory=set)

    def cases(self, wanted: Wanted, snapshot: Snapshot) -> list[Case]:
        return [snapshot.current(self.case_at(space, cell)) for space, cell in wanted]

    def grow(self, contest: Contest, cells: Sequence[Cell], results: Path) -> Contest:
        with plain_git_errors():
            return super().grow(contest, cells, results)

    def case_at(self, space: Space, cell: Cell) -> Case:
        (place,) = cell
        if place not in self._planned:
            self._planned[place] = self._plan(self.listed[place])
        return self._planned[place][self.rows.index(space.held_rows)]

    def _plan(self, revision: Revision) -> list[Case]:
        try:
            return self.planner.plan(revision, self.rows)[1]
        except ConfigError as error:
            failure = (Status.ERROR, str(error))

        def failed(model: Case) -> Case:
            key = id_from([model.id, revision.commit, "failed"])
            point = Point(id=key, parameters=model.point.parameters, unmeasured=failure)
            return replace(model, point=point, workspace=HERE)

        return list(map(failed, self.models))

    def review(self, contest: Contest, measured_in: Mapping[str, Workspace]) -> Contest:
        """Revisions that shared a point part, if its round has used a file in which they differ."""
        exploration = contest.exploration
        assert exploration is not None
        steps, parted = list(exploration.state.steps), []
        for index, step in enumerate(steps):
            if step.id in measured_in and (step.cell, step.id) not in self._reviewed:
                self._reviewed.add((step.cell, step.id))
                if self.case_at(exploration.space, step.cell).workspace == measured_in[step.id]:
                    continue
                with Snapshot(StoreIndex(self.planner.checkouts.results)) as snapshot:
                    (case,) = self.cases([(exploration.space, step.cell)], snapshot)
                if case.id != step.id:
                    parted.append(case)
                    steps[index] = replace(step, id=case.id)
        return contest.exploring(exploration.with_steps(steps, parted)) if parted else contest
