"""The config and the plan by which `compare --against` measures a revision and the working tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, SweepConfig
from scalesweep.core.contests import Case
from scalesweep.core.goals import SECONDS
from scalesweep.core.spaces import SearchState
from scalesweep.core.sweeps import Sweep
from scalesweep.core.terms import WORKING
from scalesweep.engine.planning.plan import Plan
from scalesweep.strategies.revisions.cells import RevisionCells
from scalesweep.strategies.revisions.strategy import Revisions

_LEAST_MARGIN = 1e-3


def why_left_out(sweep: SweepConfig) -> str:
    if sweep.target.built_in_name(sweep):
        return "its study is built in"
    chooses = sweep.strategy.adapts and sweep.strategy is not Revisions
    return "it chooses its own points" if chooses else ""


def two_sided(
    config: Config,
    revision: str,
    margin: float,
    also: Sequence[str] = (),
    is_quick: bool = False,
    shares_points: bool = True,
) -> Config:
    """Time comes first. The sweep's own objectives and the further columns are raced too."""
    if ".." in revision or revision == WORKING:
        raise ConfigError(f"--against {revision}: expected one commit, such as main or HEAD.")
    racing = {"rounds": "auto", "precision": max(margin, _LEAST_MARGIN)}
    sweeps = {
        name: sweep.compared(also, shares_points and not sweep.target.is_probed).model_copy(
            update={
                "revisions": [revision, WORKING],
                "predict": [],
                "minimize": [SECONDS, *sweep.minimize],
                "measure": sweep.measure.model_copy(update=racing | {"quick": is_quick}),
            }
        )
        for name, sweep in config.sweeps.items()
        if not why_left_out(sweep)
    }
    if not sweeps:
        raise ConfigError("--against needs a plain sweep of your own study or command.")
    return config.model_copy(update={"sweeps": sweeps, "calibrate": False})


@dataclass(frozen=True, eq=False)
class Sides:
    """One problem of such a config. Each case is in its own checkout, even if they share an id."""

    sweep: Sweep
    state: SearchState
    old: Case
    new: Case


def sides_in(plan: Plan) -> list[Sides]:
    sides = []
    for each in plan.sweep_plans:
        assert isinstance(each.cells, RevisionCells)
        for exploration in each.explorations:
            old, new = (each.cells.case_at(exploration.space, (place,)) for place in range(2))
            sides.append(Sides(each.sweep, exploration.state, old, new))
    return sides


def narrowed(plan: Plan, kept: Sequence[Sides]) -> Plan:
    """With only these problems, among which alone the risk of a false alarm is then shared."""
    checkpoints, sweeps = {each.state.checkpoint for each in kept}, dict[str | None, Sweep]()
    for sweep in plan.manifest.sweeps:
        if states := [state for state in sweep.states if state.checkpoint in checkpoints]:
            ids = {key for state in states for key in state.ids}
            points = [point for point in sweep.points if point.id in ids]
            sweeps[sweep.name] = replace(sweep, states=states, points=points)
    contests = [
        replace(contest, rules=sweeps[contest.sweep].rules())
        for contest in plan.contests
        if contest.exploration and contest.exploration.state.checkpoint in checkpoints
    ]
    manifest = replace(plan.manifest, sweeps=list(sweeps.values()))
    return replace(plan, contests=contests, manifest=manifest)
