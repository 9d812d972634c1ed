"""Grouping pending rounds into jobs, and what each job asks of a cluster."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from scalesweep.store.format import RESULTS, modified
from scalesweep.store.tasks import Task, Ticket

MOST_LOCAL_JOBS = 200
"""Snakemake's scheduler slows down with the number of waiting jobs."""
_SPARE_MEMORY_MB = 1000
_USUAL_MEMORY_GB = 4
_SPARE_MINUTES = 5


def make_tickets(tasks: Iterable[Task], node_cores: int | None) -> list[Ticket]:
    """In the order to run them: every point's first round, then every point's second."""
    ordered = sorted(tasks, key=lambda task: task.round)
    if node_cores:  # Or SLURM would kill the job long before the supervisor saw an overrun.
        ordered = [
            replace(task, memory_gb=task.memory_gb or _usual_memory_gb(task)) for task in ordered
        ]
    local_batch = math.ceil(len(ordered) / MOST_LOCAL_JOBS)
    tickets: list[Ticket] = []
    done = 0
    for _, alike in itertools.groupby(ordered, _allocation_kind if node_cores else lambda _: None):
        waiting = list(alike)
        size = waiting[0].batch if node_cores else local_batch
        for start in range(0, len(waiting), size):
            batch = waiting[start : start + size]
            replacing = {task.store: modified(RESULTS / task.store) for task in batch}
            tickets.append(
                Ticket(
                    tasks=batch,
                    first=done,
                    total=len(ordered),
                    node_cores=node_cores,
                    replacing=replacing,
                )
            )
            done += len(batch)
    return tickets


def _allocation_kind(task: Task) -> Any:
    shape = (task.processes, task.nodes, task.on_gpu and task.devices)
    return (task.round, task.batch, task.resources, shape)


def cluster_cores(ticket: Ticket) -> int:
    """Per node. Spreading over sockets needs the whole node to choose from."""
    assert ticket.node_cores is not None
    spread = any(task.identity["placement"] == "spread" for task in ticket.tasks)
    return ticket.node_cores if spread else max(task.threads for task in ticket.tasks)


def cluster_resources(ticket: Ticket) -> dict[str, Any]:
    first = ticket.tasks[0]
    resources: dict[str, Any] = {
        "mem_mb": math.ceil(1000 * max(task.memory_gb or 0 for task in ticket.tasks))
        + _SPARE_MEMORY_MB,
        "runtime": math.ceil(sum(task.timeout for task in ticket.tasks) / 60) + _SPARE_MINUTES,
        "nodes": first.nodes,
        "cpus_per_task": max(1, cluster_cores(ticket) // first.processes_per_node),
    }
    if first.processes > 1:  # With `mpi` set, the plugin leaves the call of srun to the job.
        resources |= {"mpi": "srun", "tasks": first.processes}
    if first.on_gpu and "gres" not in first.resources:
        resources["gpu"] = first.devices
    extra = f"--exclusive --threads-per-core=1 {first.resources.get('slurm_extra', '')}"
    return resources | first.resources | {"slurm_extra": extra.strip()}


def _usual_memory_gb(task: Task) -> float:
    on_host = 0 if task.on_gpu else task.least_memory_bytes / task.nodes / 1e9
    return _USUAL_MEMORY_GB * task.processes_per_node + 8 * on_host  # The check needs room too.
