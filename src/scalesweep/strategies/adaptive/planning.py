"""A sweep's searches or finds, each taken up where its checkpoint ends."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scalesweep import strategies
from scalesweep.config.errors import ConfigError
from scalesweep.engine.planning.expansion import nothing_left
from scalesweep.engine.planning.limits import Allowance
from scalesweep.engine.planning.spaces import whole_space
from scalesweep.identity.generations import Generations
from scalesweep.identity.sources import plain_path
from scalesweep.model.commands import Reading
from scalesweep.model.contests import Case, Contest
from scalesweep.model.points import Cell
from scalesweep.model.states import Exploration, Find, Search
from scalesweep.model.sweeps import Rules
from scalesweep.store.checkpoints import read_checkpoint
from scalesweep.store.digests import digest
from scalesweep.store.index import StoreIndex
from scalesweep.strategies.adaptive.cells import SweepExplorer
from scalesweep.strategies.find.planning import finds
from scalesweep.strategies.grid.contests import strategy_of
from scalesweep.strategies.search.planning import searches
from scalesweep.targets.function.planning import Inspector

_SHORT_AXIS = 16
_MOST_OPENINGS = {"search": 8, "find": 40}
"""How often a state may choose again, while all that it has chosen is skipped."""


@dataclass(frozen=True)
class Courses:
    explorer: SweepExplorer
    explorations: list[Exploration]
    cases: dict[str, Case]


class SearchStatePlanner:
    def __init__(
        self,
        inspector: Inspector,
        store_index: StoreIndex,
        generations: Generations,
        allowance: Allowance,
    ) -> None:
        self._inspector, self._store_index, self._generations = inspector, store_index, generations
        self._allowance = allowance
        self._checkpoints: Counter[str] = Counter()

    def plan(self, explorer: SweepExplorer) -> Courses:
        explorations = self._explorations(explorer)
        explorer = self._settled(explorer, explorations[0])
        if explorer.on_cluster:
            self._require_one_allocation(explorer, explorations)
        states = Courses(explorer, [self._named(explorer, each) for each in explorations], {})
        self._resume(states)
        for _ in range(_MOST_OPENINGS[strategy_of(explorations[0])]):
            self._open(states)
        # What the study refuses everywhere is a mistake in the config.
        fitting = [
            e for e in states.cases.values() if e.allocation.cores_per_node <= explorer.cores
        ]
        refusals = [case.point.unmeasured[1] for case in fitting if case.point.unmeasured]
        if refusals and len(refusals) == len(fitting):
            raise ConfigError(refusals[0])
        return states

    def _explorations(self, explorer: SweepExplorer) -> list[Exploration]:
        sweep, outline = explorer.config.sweeps[explorer.name], explorer.outline
        whole, most = whole_space(sweep, outline.checked), explorer.config.max_points
        if sweep.search:
            found = searches(sweep.search, whole, outline.description, most)
        else:
            assert sweep.find is not None
            found = finds(sweep.find, whole, most)
        if not found:
            raise nothing_left(outline.checked)
        if sweep.find or (sweep.search and sweep.search.points):
            self._allowance.take(sweep, sum(each.most_points for each in found))
        return found

    def _settled(self, explorer: SweepExplorer, first: Exploration) -> SweepExplorer:
        """What is compared counts as a setting, and nothing else does."""
        study, settings = explorer.outline.description, first.space.names
        if isinstance(first.aim, Search):
            assumed = [name for name in settings if name not in study.settings]
            description = replace(study, settings=settings, undeclared=assumed)
        else:
            assert isinstance(first.aim, Find)
            description = replace(study, settings=first.aim.rivals or settings, undeclared=[])
        explorer = replace(explorer, outline=replace(explorer.outline, description=description))
        identity = explorer.maker(self._inspector, explorer.outline).identity_digest
        return replace(explorer, identity=identity)

    def _named(self, explorer: SweepExplorer, exploration: Exploration) -> Exploration:
        """A checkpoint holds for one space and seed, under any budget and any name of the sweep."""
        aim, space = exploration.aim, exploration.space
        key = digest(
            [
                plain_path(explorer.outline.description.name),
                explorer.identity,
                aim.seed if isinstance(aim, Search) else aim,
                [repr(axis.columns) for axis in space.axes],
                [space.held, list(space.sieve.where), space.sieve.exclude],
            ]
        )[:16]
        self._checkpoints[key] += 1
        state = replace(exploration.state, checkpoint=f"{key}-{self._checkpoints[key]}")
        return replace(exploration, state=state)

    def _resume(self, states: Courses) -> None:
        """A step no longer counts if its point has another id now, which has not been measured."""
        checkpoints = [read_checkpoint(each.state.checkpoint).steps for each in states.explorations]
        planned = self._cases(states, [[step.cell for step in steps] for steps in checkpoints])
        for place, exploration in enumerate(states.explorations):
            kept = [
                (replace(step, id=case.id), case)
                for step, case in zip(checkpoints[place], planned[place], strict=True)
                if step.id == case.id or self._store_index.stamps(case.folder, case.id)
            ]
            if isinstance(exploration.aim, Search):
                kept = kept[: exploration.aim.points]
            states.cases.update({case.id: case for _, case in kept})
            states.explorations[place] = replace(
                exploration,
                state=replace(exploration.state, steps=[step for step, _ in kept]),
                points={case.id: case.point for _, case in kept},
            )

    def _open(self, states: Courses) -> None:
        """A job needs a point to go by, so a state that has none to measure chooses here."""
        reading = states.explorer.outline.description.reading
        chosen = [_first_cells(each, reading) for each in states.explorations]
        for place, cases in enumerate(self._cases(states, chosen)):
            states.cases.update({case.id: case for case in cases})
            points = [case.point for case in cases]
            states.explorations[place] = states.explorations[place].extended(chosen[place], points)

    def _cases(self, states: Courses, cells: list[list[Cell]]) -> list[list[Case]]:
        """For the cells of each state, from one question to the study."""
        rows = [
            exploration.space.rows_at(cell)
            for exploration, own in zip(states.explorations, cells, strict=True)
            for cell in own
        ]
        cases = map(self._generations.current, states.explorer.cases(rows, self._inspector))
        return [list(itertools.islice(cases, len(own))) for own in cells]

    def _require_one_allocation(self, explorer: SweepExplorer, found: list[Exploration]) -> None:
        roles = explorer.outline.description.roles
        hardware = {roles.threads, roles.ranks, roles.processes, roles.platform, roles.layout}
        corners = [list(_corners(exploration, hardware)) for exploration in found]
        for cases in self._cases(Courses(explorer, found, {}), corners):
            if len({case.allocation.job_shape for case in cases}) > 1:
                raise ConfigError(
                    "a search or a find runs in one cluster job, but these points need different "
                    "numbers of nodes or GPUs. Give each of those a sweep of its own."
                )


def _first_cells(exploration: Exploration, reading: Reading | None) -> list[Cell]:
    if not all(point.unmeasured for point in exploration.points.values()):
        return []
    strategy, rules = strategy_of(exploration), Rules(rounds=1, reading=reading)
    contest = Contest(title="", cases=[], rules=rules, strategy=strategy, exploration=exploration)
    proposal = strategies.propose(contest, {})
    return proposal.cells if proposal else []


def _corners(exploration: Exploration, hardware: set[str | None]) -> Iterator[Cell]:
    """Every value of a short axis of hardware, and the ends of a long one."""
    places: list[Sequence[int]] = []
    for axis in exploration.space.axes:
        if hardware.isdisjoint(axis.columns):
            places.append([0])
        else:
            places.append(range(len(axis)) if len(axis) <= _SHORT_AXIS else [0, len(axis) - 1])
    return itertools.product(*places)
