"""A sweep with `revisions`: for each of its points a state, taken up where its checkpoint ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config
from scalesweep.engine.planning.answers import Answer, Question
from scalesweep.engine.planning.expansion import nothing_left
from scalesweep.engine.planning.limits import Allowance
from scalesweep.engine.planning.spaces import is_allowed, problem_spaces, whole_space
from scalesweep.identity.git import GitError, repository_root
from scalesweep.model.contests import Case
from scalesweep.model.revisions import FIRST_FEW, Revision, Revisions
from scalesweep.model.spaces import Space
from scalesweep.model.states import Exploration, SearchState
from scalesweep.model.sweeps import Description
from scalesweep.store.checkpoints import read_checkpoint
from scalesweep.store.digests import digest
from scalesweep.strategies.revisions.cells import RevisionExplorer, resolver
from scalesweep.strategies.revisions.checkout_planning import TreePlanner, with_paths_for_checkouts
from scalesweep.strategies.revisions.repository.checkouts import Checkouts
from scalesweep.strategies.revisions.repository.names import resolve


@dataclass(frozen=True)
class Histories:
    explorer: RevisionExplorer
    description: Description
    explorations: list[Exploration]
    cases: dict[str, Case]


@contextmanager
def _git_errors() -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise ConfigError(f"revisions: {error}") from None


def plan_histories(
    name: str, config: Config, question: Question, on_cluster: bool, allowance: Allowance
) -> Histories:
    with _git_errors():
        root = repository_root()
        revisions = resolve(root, config.sweeps[name].revisions or [])
        sweep = with_paths_for_checkouts(config.sweeps[name], root)
        planner = TreePlanner(
            name=name,
            config=config.model_copy(update={"sweeps": {name: sweep}}),
            question=question,
            checkouts=Checkouts(root, _text_that_names_files(config)),
            on_cluster=on_cluster,
        )
        newest, outline = _outline(planner, revisions)
        whole = whole_space(sweep, outline.checked)
        spaces = [s for s in problem_spaces(whole, [], config.max_points) if is_allowed(s, ())]
        if not spaces:
            raise nothing_left(outline.checked)
        explorations = [_exploration(name, revisions, space) for space in spaces]
        allowance.take(sweep, sum(each.most_points for each in explorations))
        rows = [space.held_rows for space in spaces]
        answer, models = planner.plan(newest, rows)
        for found in answer.combinations:
            if found.refusal:
                raise ConfigError(found.refusal)
        explorer = RevisionExplorer(planner=planner, revisions=revisions, rows=rows, models=models)
        description = replace(outline.description, settings=[], undeclared=[], plain={})
        return Histories(explorer, description, *_resumed(explorer, explorations))


def _text_that_names_files(config: Config) -> str:
    """Of all sweeps, since they share their checkouts."""
    sweeps = config.sweeps.values()
    return repr([[s.build, s.command, s.depends, s.fixed, s.grid, s.zip] for s in sweeps])


def _outline(planner: TreePlanner, revisions: Revisions) -> tuple[Revision, Answer]:
    """By the newest revision that takes the sweep. What none takes is a mistake in the config."""
    errors = []
    for place in sorted(_first_places(revisions, []), reverse=True):
        try:
            return revisions.listed[place], planner.plan(revisions.listed[place], [])[0]
        except ConfigError as error:
            errors.append(error)
    raise errors[0]


def _exploration(name: str, revisions: Revisions, space: Space) -> Exploration:
    """A range that grows at its tip keeps its checkpoint."""
    held = {key: space.held[key] for key in space.held_rows}
    checkpoint = digest(
        [name, revisions.listed[0].commit, revisions.is_range, space.held_rows, held]
    )
    state = SearchState(held=held, size=len(revisions.listed), checkpoint=checkpoint[:16])
    return Exploration(aim=revisions, space=space, state=state)


def _first_places(revisions: Revisions, visited: list[int]) -> list[int]:
    """Those that are measured whatever the times, with the base first."""
    size = len(revisions.listed)
    if not revisions.is_range:
        return list(range(size))
    places = {0, size - 1, *(place for place in visited if place < size)}
    while places != set(range(size)):
        low, high = max(pairwise(sorted(places)), key=lambda gap: gap[1] - gap[0])
        if len(places) >= FIRST_FEW and high - low <= size / 3:
            break
        places.add((low + high) // 2)
    return sorted(places)


def _resumed(
    explorer: RevisionExplorer, explorations: list[Exploration]
) -> tuple[list[Exploration], dict[str, Case]]:
    current, resumed, all_cases = resolver(), [], dict[str, Case]()
    for exploration in explorations:
        steps = read_checkpoint(exploration.state.checkpoint).steps
        visited = [
            step.cell[0]
            for step in steps
            if step.cell[0] < exploration.state.size
            and current(explorer.case(exploration, step.cell[0])).id == step.id
        ]
        places = _first_places(explorer.revisions, visited)
        cases = [current(explorer.case(exploration, place)) for place in places]
        for case in cases:
            all_cases.setdefault(case.id, case)
        resumed.append(exploration.extended([(p,) for p in places], [e.point for e in cases]))
    return resumed, all_cases
