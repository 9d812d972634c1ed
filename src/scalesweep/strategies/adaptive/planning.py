"""A sweep's searches or finds, each taken up where its trail ends."""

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
from scalesweep.model.contests import Contest, Entry
from scalesweep.model.points import Cell
from scalesweep.model.states import Exploration, Find, Search
from scalesweep.model.sweeps import Rules
from scalesweep.store.checkpoints import read_trail
from scalesweep.store.digests import digest
from scalesweep.store.index import Shelf
from scalesweep.strategies.adaptive.cells import SweepExplorer
from scalesweep.strategies.find.planning import finds
from scalesweep.strategies.grid.contests import strategy_of
from scalesweep.strategies.search.planning import searches
from scalesweep.targets.function.planning import Inspector

_SHORT_AXIS = 16
_MOST_OPENINGS = {"search": 8, "find": 40}
"""How often a course may choose again, while all that it has chosen is skipped."""


@dataclass(frozen=True)
class Courses:
    explorer: SweepExplorer
    explorations: list[Exploration]
    entries: dict[str, Entry]


class CoursePlanner:
    def __init__(
        self, inspector: Inspector, shelf: Shelf, generations: Generations, allowance: Allowance
    ) -> None:
        self._inspector, self._shelf, self._generations = inspector, shelf, generations
        self._allowance = allowance
        self._trails: Counter[str] = Counter()

    def plan(self, explorer: SweepExplorer) -> Courses:
        explorations = self._explorations(explorer)
        explorer = self._settled(explorer, explorations[0])
        if explorer.on_cluster:
            self._require_one_allocation(explorer, explorations)
        courses = Courses(explorer, [self._named(explorer, each) for each in explorations], {})
        self._resume(courses)
        for _ in range(_MOST_OPENINGS[strategy_of(explorations[0])]):
            self._open(courses)
        # What the study refuses everywhere is a mistake in the config.
        fitting = [
            e for e in courses.entries.values() if e.allocation.cores_per_node <= explorer.cores
        ]
        refusals = [entry.point.unmeasured[1] for entry in fitting if entry.point.unmeasured]
        if refusals and len(refusals) == len(fitting):
            raise ConfigError(refusals[0])
        return courses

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
        """A trail holds for one space and one seed, under any budget and any name of the sweep."""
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
        self._trails[key] += 1
        course = replace(exploration.course, trail=f"{key}-{self._trails[key]}")
        return replace(exploration, course=course)

    def _resume(self, courses: Courses) -> None:
        """A step no longer counts if its point has another id now, which has not been measured."""
        trails = [read_trail(each.course.trail).steps for each in courses.explorations]
        planned = self._entries(courses, [[step.cell for step in steps] for steps in trails])
        for place, exploration in enumerate(courses.explorations):
            kept = [
                (replace(step, id=entry.id), entry)
                for step, entry in zip(trails[place], planned[place], strict=True)
                if step.id == entry.id or self._shelf.stamps(entry.folder, entry.id)
            ]
            if isinstance(exploration.aim, Search):
                kept = kept[: exploration.aim.points]
            courses.entries.update({entry.id: entry for _, entry in kept})
            courses.explorations[place] = replace(
                exploration,
                course=replace(exploration.course, steps=[step for step, _ in kept]),
                points={entry.id: entry.point for _, entry in kept},
            )

    def _open(self, courses: Courses) -> None:
        """A job needs a point to go by, so a course that has none to measure chooses here."""
        reading = courses.explorer.outline.description.reading
        chosen = [_first_cells(each, reading) for each in courses.explorations]
        for place, entries in enumerate(self._entries(courses, chosen)):
            courses.entries.update({entry.id: entry for entry in entries})
            points = [entry.point for entry in entries]
            courses.explorations[place] = courses.explorations[place].extended(
                chosen[place], points
            )

    def _entries(self, courses: Courses, cells: list[list[Cell]]) -> list[list[Entry]]:
        """For the cells of each course, from one question to the study."""
        rows = [
            exploration.space.rows_at(cell)
            for exploration, own in zip(courses.explorations, cells, strict=True)
            for cell in own
        ]
        entries = map(self._generations.current, courses.explorer.entries(rows, self._inspector))
        return [list(itertools.islice(entries, len(own))) for own in cells]

    def _require_one_allocation(self, explorer: SweepExplorer, found: list[Exploration]) -> None:
        roles = explorer.outline.description.roles
        hardware = {roles.threads, roles.ranks, roles.processes, roles.platform, roles.layout}
        corners = [list(_corners(exploration, hardware)) for exploration in found]
        for entries in self._entries(Courses(explorer, found, {}), corners):
            if len({entry.allocation.job_shape for entry in entries}) > 1:
                raise ConfigError(
                    "a search or a find runs in one cluster job, but these points need different "
                    "numbers of nodes or GPUs. Give each of those a sweep of its own."
                )


def _first_cells(exploration: Exploration, reading: Reading | None) -> list[Cell]:
    if not all(point.unmeasured for point in exploration.points.values()):
        return []
    strategy, rules = strategy_of(exploration), Rules(rounds=1, reading=reading)
    contest = Contest(title="", entries=[], rules=rules, strategy=strategy, exploration=exploration)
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
