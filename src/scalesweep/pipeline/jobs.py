"""Grouping pending contests into jobs, and what each job asks of a cluster."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scalesweep.analysis.settings import open_axes
from scalesweep.measure.machine import memory_limit_bytes
from scalesweep.model.contests import Contest, Entry, Lineup
from scalesweep.plan.pending import CLOSE_CALL, Pending
from scalesweep.store.format import RESULTS, modified
from scalesweep.store.tickets import Ticket

_SPARE_MEMORY_MB = 1000
_USUAL_MEMORY_GB = 4
_SPARE_MINUTES = 5


def make_tickets(pending: Pending, lineups: list[Lineup], node_cores: int | None) -> list[Ticket]:
    """Locally one job runs everything: only one could run at a time, and each costs a second."""
    if node_cores:
        jobs = [list(map(_with_memory_limits, job)) for job in _cluster_jobs(pending.groups)]
    else:
        jobs = (
            [[contest for group in pending.groups for contest in group]] if pending.groups else []
        )
    job_of = {e.id: place for place, job in enumerate(jobs) for c in job for e in c.entries}
    stores: list[list[str]] = [[] for _ in jobs]
    for store, due in pending.due.items():
        stores[job_of[due.slot.entry.id]].append(store)
    tickets: list[Ticket] = []
    owed = {store for store, due in pending.due.items() if due.reason != CLOSE_CALL}
    first = 0
    for contests, due_stores in zip(jobs, stores, strict=True):
        ticket = Ticket(
            contests=contests,
            lineups=[] if node_cores else _unsettled(lineups, contests),
            allowed_seconds=sum(pending.due[s].slot.entry.limits.timeout for s in due_stores),
            first=first,
            total=len(owed),
            node_cores=node_cores,
            replacing={s: modified(RESULTS / s) for s in due_stores if s in pending.replacing},
        )
        tickets.append(ticket)
        first += len(owed.intersection(due_stores))
    return tickets


def _unsettled(lineups: list[Lineup], contests: list[Contest]) -> list[Lineup]:
    running = {contest.sweep for contest in contests}
    return [each for each in lineups if each.sweep.name in running and open_axes(each.sweep)]


def _cluster_jobs(groups: list[list[Contest]]) -> Iterator[list[Contest]]:
    """A job holds a whole contest, and further ones of its kind up to `batch` points."""
    job: list[Contest] = []
    for group in groups:
        points = {entry.id for contest in job + group for entry in contest.entries}
        if job and (_kind(job[0]) != _kind(group[0]) or len(points) > job[0].batch):
            yield job
            job = []
        job += group
    if job:
        yield job


def _kind(contest: Contest) -> object:
    return contest.batch, contest.resources, contest.entries[0].allocation.job_shape


def _with_memory_limits(contest: Contest) -> Contest:
    """Or SLURM would kill the job long before the supervisor saw an overrun."""
    entries = []
    for entry in contest.entries:
        limits = replace(entry.limits, cluster_default_gb=_usual_memory_gb(entry))
        entries.append(replace(entry, limits=limits))
    return replace(contest, entries=entries)


def _usual_memory_gb(entry: Entry) -> float:
    allocation = entry.allocation
    on_host = 0 if allocation.gpus else entry.least_memory_bytes / allocation.nodes / 1e9
    return _USUAL_MEMORY_GB * allocation.processes_per_node + 8 * on_host  # The check needs room.


def cluster_cores(ticket: Ticket) -> int:
    """Per node. Spreading over sockets needs the whole node to choose from."""
    assert ticket.node_cores is not None
    if any(entry.identity.placement == "spread" for entry in ticket.entries):
        return ticket.node_cores
    return max(entry.allocation.threads for entry in ticket.entries)


def cluster_resources(ticket: Ticket) -> dict[str, Any]:
    allocation, own = ticket.entries[0].allocation, ticket.contests[0].resources
    memory_gb = max(memory_limit_bytes(entry.limits) for entry in ticket.entries) / 1e9
    resources: dict[str, Any] = {
        "mem_mb": round(1000 * memory_gb) + _SPARE_MEMORY_MB,
        "runtime": math.ceil(ticket.allowed_seconds / 60) + _SPARE_MINUTES,
        "nodes": allocation.nodes,
        "cpus_per_task": max(1, cluster_cores(ticket) // allocation.processes_per_node),
    }
    if allocation.processes > 1:  # With `mpi` set, the plugin leaves the call of srun to the job.
        resources |= {"mpi": "srun", "tasks": allocation.processes}
    if allocation.gpus and "gres" not in own:
        resources["gpu"] = allocation.gpus
    extra = f"--exclusive --threads-per-core=1 {own.get('slurm_extra', '')}"
    return resources | own | {"slurm_extra": extra.strip()}
