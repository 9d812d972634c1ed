"""Planning the cells that a strategy chooses, before a run and inside its jobs alike."""

import itertools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import Case, CellSource, Contest, Exploration
from scalesweep.core.points import Cell
from scalesweep.core.spaces import Space
from scalesweep.core.states import Step
from scalesweep.core.sweeps import Description
from scalesweep.engine.planning.cases import CaseMaker
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.checkpoints import read_checkpoint
from scalesweep.store.index import StoreIndex

Wanted = Sequence[tuple[Space, Cell]]


class CellPlanner(CellSource):
    @abstractmethod
    def cases(self, wanted: Wanted, snapshot: Snapshot) -> list[Case]:
        """One for each cell, under its present id. Raises ConfigError."""

    def grow(self, contest: Contest, cells: Sequence[Cell], results: Path) -> Contest:
        assert contest.exploration is not None
        with Snapshot(StoreIndex(results.absolute())) as snapshot:
            (grown,) = self.extended([contest.exploration], [cells], snapshot)
        return contest.exploring(grown)

    def extended(
        self,
        explorations: Sequence[Exploration],
        cells: Sequence[Sequence[Cell]],
        snapshot: Snapshot,
    ) -> list[Exploration]:
        """Each by its own cells, from one question to the target."""
        pairs = list(zip(explorations, cells, strict=True))
        cases = iter(
            self.cases([(e.whole_space, cell) for e, own in pairs for cell in own], snapshot)
        )
        return [each.extended(own, list(itertools.islice(cases, len(own)))) for each, own in pairs]

    def resumed(
        self,
        explorations: Sequence[Exploration],
        snapshot: Snapshot,
        is_wanted: Callable[[Step], bool] = lambda _: True,
    ) -> list[Exploration]:
        """Each where its checkpoint ends.

        A step no longer counts if its point has another id now, which has not been measured.
        """
        taken = [
            list(
                filter(
                    is_wanted, read_checkpoint(each.state.checkpoint, snapshot.stores.results).steps
                )
            )
            for each in explorations
        ]
        planned = self.extended(explorations, [[s.cell for s in own] for own in taken], snapshot)
        return [
            each.with_steps(
                [
                    replace(then, id=now.id)
                    for then, now in zip(own, each.state.steps, strict=True)
                    if then.id == now.id
                    or snapshot.stores.stamps(each.cases[now.id].folder, now.id)
                ]
            )
            for each, own in zip(planned, taken, strict=True)
        ]


@dataclass(frozen=True, kw_only=True)
class CellsOfOneTarget(CellPlanner):
    planner: SweepPlanner
    description: Description
    identity: str
    """The digest of what all its ids cover, as it was at planning."""
    may_need_opencl: bool

    def cases(self, wanted: Wanted, snapshot: Snapshot) -> list[Case]:
        if not wanted:
            return []
        target = self.planner.target(snapshot)
        answer = target.answer([space.rows_at(cell) for space, cell in wanted])
        maker = CaseMaker(target, replace(answer, description=self.description))
        if maker.identity_digest != self.identity:
            raise ConfigError("its code or its inputs changed during the run.")
        return list(map(snapshot.current, maker.cases()))
