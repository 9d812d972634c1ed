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
from scalesweep.model.contests import Contest, Entry
from scalesweep.model.points import Cell, Point
from scalesweep.model.revisions import Revisions, Tree
from scalesweep.model.spaces import Rows
from scalesweep.model.states import Exploration
from scalesweep.store.format import RESULTS
from scalesweep.store.index import Shelf
from scalesweep.strategies.revisions.checkout_planning import TreePlanner

Resolver = Callable[[Entry], Entry]


def resolver() -> Resolver:
    """Gives an entry the id under which stored rounds hold for its own revision's files."""
    shelf = Shelf(RESULTS.absolute())

    @cache
    def generations(folder: str) -> Generations:
        with chdir(folder):
            present = Present()
        return Generations(shelf, present)

    def current(entry: Entry) -> Entry:
        if entry.tree is None:
            return entry
        known = generations(entry.tree.folder)
        with chdir(entry.tree.folder):
            return known.current(entry)

    return current


@dataclass(frozen=True, kw_only=True)
class RevisionExplorer:
    """A revision is exported and planned once, for all problems, when the first one wants it."""

    planner: TreePlanner
    revisions: Revisions
    rows: list[Rows]
    models: list[Entry]
    """An entry for each of the rows, to stand in where a revision has none of its own."""
    _planned: dict[int, list[Entry]] = field(default_factory=dict)
    _reviewed: set[tuple[int, str]] = field(default_factory=set)

    @property
    def may_need_opencl(self) -> bool:
        return any(entry.needs_opencl for entry in self.models)

    def entry(self, exploration: Exploration, place: int) -> Entry:
        if place not in self._planned:
            self._planned[place] = self._plan(place)
        return self._planned[place][self.rows.index(exploration.space.held_rows)]

    def _plan(self, place: int) -> list[Entry]:
        revision = self.revisions.listed[place]
        try:
            return self.planner.plan(revision, self.rows)[1]
        except ConfigError as error:
            failure = ("error", str(error))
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
            entries = [current(self.entry(exploration, place)) for (place,) in cells]
        except GitError as error:
            print(f"{contest.title} stops here: {error}", file=sys.stderr)
            return None
        return _with(contest, exploration.extended(cells, [e.point for e in entries]), entries)

    def review(self, contest: Contest, measured_in: Mapping[str, Tree]) -> Contest:
        """Revisions that shared a point part, if its round has used a file in which they differ."""
        exploration, current = contest.exploration, resolver()
        assert exploration is not None
        steps, parted = list(exploration.course.steps), []
        for index, step in enumerate(steps):
            if step.id in measured_in and (step.cell[0], step.id) not in self._reviewed:
                self._reviewed.add((step.cell[0], step.id))
                entry = self.entry(exploration, step.cell[0])
                if entry.tree != measured_in[step.id] and current(entry).id != step.id:
                    parted.append(current(entry))
                    steps[index] = replace(step, id=parted[-1].id)
        if not parted:
            return contest
        points = exploration.points | {entry.id: entry.point for entry in parted}
        course = replace(exploration.course, steps=steps)
        return _with(contest, replace(exploration, course=course, points=points), parted)


def _with(contest: Contest, exploration: Exploration, added: list[Entry]) -> Contest:
    """On a cluster the job's memory is already asked for, so all keep the first one's limits."""
    entries = {entry.id: entry for entry in contest.entries}
    for entry in added:
        if not entry.point.unmeasured:
            entries.setdefault(entry.id, replace(entry, limits=contest.entries[0].limits))
    in_order = [entries[key] for key in exploration.course.ids if key in entries]
    return replace(contest, entries=in_order, exploration=exploration)
