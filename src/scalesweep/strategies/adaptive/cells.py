"""A sweep's space, and planning the cells that a strategy chooses, before a run and in its jobs."""

import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import SweepConfig
from scalesweep.core.conditions import Sieve
from scalesweep.core.contests import Case, CellSource, Contest, Exploration
from scalesweep.core.points import Cell
from scalesweep.core.spaces import Axis, Range, Space, Step
from scalesweep.core.sweeps import Description
from scalesweep.engine.planning.answers import Shape
from scalesweep.engine.planning.cases import CaseMaker
from scalesweep.engine.planning.expansion import all_cells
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


def whole_space(sweep: SweepConfig, checked: Shape) -> Space:
    """Its axes are in the order of their names, so that their order in the config is no change."""
    given, values = sweep.grid | sweep.zip, checked.grid | checked.zip
    values |= {name: axis for name, axis in given.items() if isinstance(axis, Range)}
    groups = [[name] for name in sweep.grid]
    if sweep.zip:
        groups.append(sorted(sweep.zip))
    axes = [Axis.of({name: values[name] for name in group}) for group in sorted(groups)]
    return Space(axes, checked.fixed, sieve=Sieve(checked.where, checked.exclude))


def problem_spaces(whole: Space, explored: list[Axis], most: int) -> Iterator[Space]:
    """A space of the explored axes for each combination of the others."""
    others = [axis for axis in whole.axes if axis.columns.keys().isdisjoint(_names(explored))]
    problems = Space(others, whole.held, sieve=whole.sieve)
    if problems.size > most:
        raise ConfigError(
            f"the values of {', '.join(problems.names)} make {problems.size:,} problems, each of "
            f"which needs points of its own, and the limit is {most:,} points. Shorten them, or "
            "raise 'max_points'."
        )
    for cell in all_cells([len(axis) for axis in others]):
        yield problems.held_at(cell, explored)


def _names(axes: list[Axis]) -> set[str]:
    return {name for axis in axes for name in axis.columns}


def is_allowed(space: Space, cell: Cell) -> bool:
    try:
        return space.allows(cell)
    except ValueError as error:
        raise ConfigError(str(error)) from None
