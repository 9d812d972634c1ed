"""From a sweep's cases to its contests, which follow from what counts as a setting."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scalesweep.model.contests import Case, Contest, SweepPlan
from scalesweep.model.revisions import Revisions
from scalesweep.model.states import Exploration, Find, Search
from scalesweep.model.sweeps import Sweep
from scalesweep.strategies.grid.covering import in_covering_order
from scalesweep.wording import assignments

ROUNDS_ACROSS_JOBS = 3
"""Rivals in separate cluster jobs cannot race, so `rounds: auto` gives each at least these."""


def contests_of(
    sweep_plan: SweepPlan, inferred: Sequence[str] = (), on_cluster: bool = False
) -> Iterator[Contest]:
    sweep = sweep_plan.sweep.with_settings(inferred)
    if sweep.explores:
        yield from _exploring_contests(sweep_plan)
        return
    settings = [name for name in sweep.swept if name in sweep.study.settings]
    others = [name for name in sweep.swept if name not in settings]
    for problem in in_covering_order(sweep.problems(), _problem_axes(sweep)):
        values = {name: problem[0].parameters[name] for name in others}
        runnable = [sweep_plan.cases[point.id] for point in problem if not point.unmeasured]
        if inferred:
            runnable = [_named_by(settings, case) for case in runnable]
        parts, rules = _by_allocation(runnable, on_cluster), sweep.rules(problem)
        if len(parts) > 1:
            rules = replace(rules, least_rounds=ROUNDS_ACROSS_JOBS)
        for part in parts:
            yield Contest(
                sweep=sweep.name,
                title=f"{sweep.name} {assignments(values)}".strip(),
                cases=part,
                rules=rules,
                strategy="race" if rules.rounds == "auto" else "grid",
                resources=sweep_plan.resources,
                batch=sweep_plan.batch,
                profile=sweep.profile,
            )


def _problem_axes(sweep: Sweep) -> list[list[str]]:
    axes = ([name for name in axis if name not in sweep.study.settings] for axis in sweep.axes)
    return [axis for axis in axes if axis]


def strategy_of(exploration: Exploration) -> str:
    return {Search: "search", Find: "find", Revisions: "history"}[type(exploration.aim)]


def _exploring_contests(sweep_plan: SweepPlan) -> Iterator[Contest]:
    sweep = sweep_plan.sweep
    for exploration in sweep_plan.explorations:
        runnable = [key for key, point in exploration.points.items() if not point.unmeasured]
        if runnable:
            yield Contest(
                sweep=sweep.name,
                title=f"{sweep.name} {assignments(exploration.state.held)}".strip(),
                cases=[sweep_plan.cases[key] for key in runnable],
                rules=sweep.rules(),
                strategy=strategy_of(exploration),
                resources=sweep_plan.resources,
                batch=sweep_plan.batch,
                profile=sweep.profile,
                exploration=exploration,
            )


def _named_by(settings: list[str], case: Case) -> Case:
    return replace(case, setting=assignments({n: case.point.parameters[n] for n in settings}))


def _by_allocation(cases: list[Case], on_cluster: bool) -> list[list[Case]]:
    """On a cluster, points that need other nodes or GPUs are separate jobs."""
    parts: dict[object, list[Case]] = {}
    for case in cases:
        parts.setdefault(case.allocation.job_shape if on_cluster else None, []).append(case)
    return list(parts.values())
