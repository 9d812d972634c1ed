"""The key `revisions`, and for each point those of them that a run starts from."""

import math
from collections.abc import Iterable, Sequence
from contextlib import chdir
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from pydantic import Field

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import Keys, Text, Texts
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import Exploration, SweepPlan
from scalesweep.core.spaces import SearchState, Space
from scalesweep.core.terms import Revision, RevisionTerms
from scalesweep.engine.planning.answers import Resolution
from scalesweep.engine.planning.expansion import Allowance, nothing_left
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.digests import digest
from scalesweep.strategies.adaptive.cells import is_allowed, problem_spaces, whole_space
from scalesweep.strategies.adaptive.strategy import Adaptive
from scalesweep.strategies.revisions.cells import RevisionCells
from scalesweep.strategies.revisions.checkout_planning import (
    CheckoutPlanner,
    start_in,
    with_paths_for_checkouts,
)
from scalesweep.strategies.revisions.repository.checkouts import Checkouts

FIRST_FEW = 5
"""Of a range: its ends, and three between."""


def plan_revisions(
    revisions: RevisionTerms,
    root: Path,
    planner: SweepPlanner,
    snapshot: Snapshot,
    allowance: Allowance,
) -> SweepPlan:
    inside = _inside(root, planner, snapshot)
    newest, outline = _outline(inside, revisions)
    whole = whole_space(planner.given, outline.checked)
    spaces = [s for s in problem_spaces(whole, [], planner.max_points) if is_allowed(s, ())]
    if not spaces:
        raise nothing_left(outline.checked)
    found = [_exploration(planner.name, revisions, space) for space in spaces]
    allowance.take(sum(each.most_points for each in found), planner.measure.rounds)
    rows = [space.held_rows for space in spaces]
    answer, models = inside.plan(newest, rows)
    for combination in answer.combinations:
        if combination.refusal:
            raise ConfigError(combination.refusal)
    cells = RevisionCells(
        planner=inside,
        listed=revisions.listed,
        rows=rows,
        models=models,
        may_need_opencl=any(case.needs_opencl for case in models),
    )
    resumed = cells.resumed(found, snapshot, lambda step: step.cell[0] < len(revisions.listed))
    first = [[(at,) for at in _first_places(revisions, e.state.ids_by_place())] for e in resumed]
    study = replace(outline.description, settings=[], undeclared=[], plain={})
    assert isinstance(revisions, Adaptive)
    plan = revisions.planned(planner, study, cells.extended(found, first, snapshot), cells)
    return replace(plan, sweep=replace(plan.sweep, is_sparse=revisions.is_range))


def completed(
    revisions: RevisionTerms, root: Path, planner: SweepPlanner, snapshot: Snapshot
) -> SweepPlanner:
    """With what any of the first revisions adds, in the order that the newest gives."""
    inside, places = _inside(root, planner, snapshot), reversed(_first_places(revisions, []))
    newest, *older = (inside.additions(revisions.listed[place]) for place in places)
    found = [newest, *(each.without_stand_ins() if newest.values else each for each in older)]
    if not any(each.values for each in found):
        _outline(inside, revisions)  # It gives the reason.
    return planner.completed(found)


def _inside(root: Path, planner: SweepPlanner, snapshot: Snapshot) -> CheckoutPlanner:
    moved = replace(planner, given=with_paths_for_checkouts(planner.given, root))
    results, named = snapshot.stores.results, _text_that_names_files(planner.all_sweeps)
    with chdir(start_in(root)):
        paths = [Path(n).resolve() for n in moved.kind_of_target.own_paths(moved.given, results)]
    suite = [str(path.relative_to(root)) for path in paths if path.is_relative_to(root)]
    return CheckoutPlanner(planner=moved, checkouts=Checkouts(root, named, results, suite))


def _text_that_names_files(sweeps: Sequence[SweepConfig]) -> str:
    """Of all sweeps, since they share their checkouts."""
    return repr([[s.target.lines(s), s.depends, s.fixed, s.grid, s.zip] for s in sweeps])


def _outline(planner: CheckoutPlanner, revisions: RevisionTerms) -> tuple[Revision, Resolution]:
    """By the newest revision that takes the sweep. What none takes is a mistake in the config."""
    errors = []
    for place in sorted(_first_places(revisions, []), reverse=True):
        try:
            return revisions.listed[place], planner.plan(revisions.listed[place], [])[0]
        except ConfigError as error:
            errors.append(error)
    raise errors[0]


def _exploration(name: str, revisions: RevisionTerms, space: Space) -> Exploration:
    """A range that grows at its tip keeps its checkpoint."""
    held = {key: space.held[key] for key in space.held_rows}
    checkpoint = digest(
        [name, revisions.listed[0].commit, revisions.is_range, space.held_rows, held]
    )
    state = SearchState(held=held, size=len(revisions.listed), checkpoint=checkpoint[:16])
    most = state.size
    if revisions.is_range:  # It gets room for two steps.
        most = min(most, FIRST_FEW + 2 * math.ceil(math.log2(most)))
    return Exploration(space=space, state=state, most_points=most)


def _first_places(revisions: RevisionTerms, visited: Iterable[int]) -> list[int]:
    """Those that are measured whatever the times, with the base first."""
    size = len(revisions.listed)
    if not revisions.is_range:
        return list(range(size))
    places = {0, size - 1, *visited}
    while places != set(range(size)):
        low, high = max(pairwise(sorted(places)), key=lambda gap: gap[1] - gap[0])
        if len(places) >= FIRST_FEW and high - low <= size / 3:
            break
        places.add((low + high) // 2)
    return sorted(places)


MOST_LISTED_REVISIONS = 100


class RevisionsKeys(Keys):
    revisions: Annotated[Texts, Field(min_length=1, max_length=MOST_LISTED_REVISIONS)] | None = None
    """Git revisions or `working`, or one range such as v1.0..HEAD. Each point runs at each."""
    repository: Text = "."
    """The folder of the repository whose revisions they are."""
