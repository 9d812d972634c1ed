"""Grouping pending contests into jobs."""

import os
from collections.abc import Iterator
from dataclasses import replace

from scalesweep.config.installed import is_installed
from scalesweep.core.contests import Case, Contest
from scalesweep.engine.claims import Claim
from scalesweep.engine.planning.pending import Pending
from scalesweep.engine.planning.plan import Plan
from scalesweep.engine.planning.sweeps import runtime_minutes
from scalesweep.engine.specs import JobSpec, sweeps_of
from scalesweep.store.format import modified

_USABLE_RUNTIME = 0.9
"""Of the minutes that a sweep gives its jobs. The rest is for Snakemake's start and end."""
_CLEARED = ("SLURM_CONF", "SLURM_MPI_TYPE")
"""Snakemake's plugin clears these inside a job, and srun needs them."""


def make_specs(pending: Pending, plan: Plan, node_cores: int | None) -> list[JobSpec]:
    if node_cores:
        jobs = [list(map(_with_memory_limits, job)) for job in _cluster_jobs(pending.groups)]
    else:
        jobs = _local_jobs(pending.groups)
    job_of = {e.id: place for place, job in enumerate(jobs) for c in job for e in c.cases}
    stores: list[list[str]] = [[] for _ in jobs]
    for store, due in pending.due.items():
        stores[job_of[due.request.case.id]].append(store)
    specs: list[JobSpec] = []
    listed = {e.id for job in jobs for c in job if not c.exploration for e in c.cases}
    owed = {
        store for store, due in pending.due.items() if due.is_owed and due.request.case.id in listed
    }
    claim = Claim.of(plan.config)
    may_install_opencl = plan.config.install_opencl and is_installed("pyopencl")
    cells = {each.sweep.name: each.cells for each in plan.sweep_plans if each.cells}
    for contests, due_stores in zip(jobs, stores, strict=True):
        own_cells = {c.sweep: cells[c.sweep] for c in contests if c.sweep in cells}
        uses_opencl = [case.needs_opencl for contest in contests for case in contest.cases]
        uses_opencl += [each.may_need_opencl for each in own_cells.values()]
        spec = JobSpec(
            claim=claim,
            contests=contests,
            cells=own_cells,
            allowed_seconds=_allowed_seconds(
                contests, [pending.due[s].request.case for s in due_stores]
            ),
            environment={name: os.environ[name] for name in _CLEARED if name in os.environ},
            secrets=plan.secrets,
            needs_opencl=may_install_opencl and any(uses_opencl),
            builds_anew=pending.is_forced,
            keeps_untraced=plan.config.keep_untraced,
            owed=len(owed.intersection(due_stores)),
            node_cores=node_cores,
            replacing={
                s: modified(claim.results / s) for s in due_stores if s in pending.replacing
            },
        )
        specs.append(spec)
    return specs


def build_specs(plan: Plan, node_cores: int | None) -> list[JobSpec]:
    """Jobs that only build. Planning can then tell which of the stored rounds still hold."""
    jobs = [plan.unbuilt] if plan.unbuilt else []
    if node_cores:
        jobs = [[_with_memory_limits(contest)] for contest in plan.unbuilt]
    return [
        JobSpec(
            claim=Claim.of(plan.config),
            contests=contests,
            only_builds=True,
            allowed_seconds=_allowed_seconds(contests, [c.cases[0] for c in contests]),
            secrets=plan.secrets,
            node_cores=node_cores,
            replacing={},
        )
        for contests in jobs
    ]


def _allowed_seconds(contests: list[Contest], rounds: list[Case]) -> float:
    if minutes := runtime_minutes(contests[0].resources):
        return 60 * minutes * _USABLE_RUNTIME
    builds = {case.task.build_key: case for case in rounds if case.task.build_key}
    profiled = [case for contest in contests if contest.profile is True for case in contest.cases]
    exploring = sum(contest.strategy.seconds_to_explore(contest) for contest in contests)
    return exploring + sum(case.limits.timeout for case in [*rounds, *builds.values(), *profiled])


def _local_jobs(groups: list[list[Contest]]) -> list[list[Contest]]:
    """One for each sweep, and one for the contests in which the same sweeps share points."""
    jobs: dict[tuple[str, ...], list[Contest]] = {}
    for group in groups:
        jobs.setdefault(sweeps_of(group), []).extend(group)
    return list(jobs.values())


def _cluster_jobs(groups: list[list[Contest]]) -> Iterator[list[Contest]]:
    """A job holds a whole contest, and further ones of its sweep and kind up to `batch` points."""
    job: list[Contest] = []
    for group in groups:
        points = {case.id for contest in job + group for case in contest.cases}
        if job and (_kind(job) != _kind(group) or len(points) > job[0].batch):
            yield job
            job = []
        job += group
    if job:
        yield job


def _kind(contests: list[Contest]) -> object:
    first = contests[0]
    return sweeps_of(contests), first.batch, first.resources, first.cases[0].allocation.job_shape


def _with_memory_limits(contest: Contest) -> Contest:
    """Or SLURM would kill the job long before the supervisor saw an overrun."""
    cases = []
    for case in contest.cases:
        limits = replace(case.limits, cluster_default_gb=case.task.usual_memory_gb(case))
        cases.append(replace(case, limits=limits))
    return replace(contest, cases=cases)
