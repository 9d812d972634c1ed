"""What a job asks of a cluster, in the resources of Snakemake's SLURM plugin."""

import math
import shlex
from collections.abc import Callable
from typing import Any

from scalesweep.engine.machine import memory_limit_bytes
from scalesweep.engine.specs import Ticket

_SPARE_MEMORY_MB = 1000
_SPARE_MINUTES = 5
NAMES = ("nodes", "tasks", "tasks_per_gpu", "mpi", "cpus_per_task")
"""Those that only scalesweep sets."""


def nodes_of(ticket: Ticket) -> int:
    return max(entry.allocation.nodes for entry in ticket.entries)


def cluster_resources(
    ticket: Ticket, default: Callable[[str], Any] = lambda _: None
) -> dict[str, Any]:
    """`default` gives a profile's resources. A name that is None here is not passed on.

    A job takes whole nodes, as one task for each physical core. With `mpi` set, the plugin does not
    wrap the job in an srun of its own, which would count hyperthreads as cores.
    """
    assert ticket.node_cores is not None
    own, nodes = ticket.contests[0].resources, nodes_of(ticket)
    memory_gb = max(memory_limit_bytes(entry.limits) for entry in ticket.entries) / 1e9
    tasks = nodes * ticket.node_cores
    usual = {
        "mem_mb": round(1000 * memory_gb) + _SPARE_MEMORY_MB,
        "runtime": math.ceil(ticket.allowed_seconds / 60) + _SPARE_MINUTES,
    }
    extra: list[Any] = [
        "--exclusive",
        "--threads-per-core=1",
        f"--ntasks-per-node={ticket.node_cores}",
    ]
    extra += [_gpus(ticket, default), default("slurm_extra"), own.get("slurm_extra")]
    fixed = {
        "nodes": nodes,
        "tasks": tasks,
        "cpus_per_task": 1,
        "mpi": "srun" if tasks > 1 else None,
        "tasks_per_gpu": 0,  # Or the plugin takes `tasks` for that.
        "gpu": None,
        "gpu_model": None,
        "slurm_extra": " ".join(str(option) for option in extra if option),
    }
    return usual | own | fixed


def _gpus(ticket: Ticket, default: Callable[[str], Any]) -> str:
    """For each node, since SLURM would split a total unevenly."""
    own = ticket.contests[0].resources
    count = ticket.entries[0].allocation.gpus_per_node
    if "gpu" in own or not count:
        count = math.ceil(int(own.get("gpu", default("gpu")) or 0) / nodes_of(ticket))
    if not count or str(own.get("gres", default("gres"))).startswith("gpu"):
        return ""
    model = own.get("gpu_model", default("gpu_model"))
    return shlex.quote(f"--gpus-per-node={f'{model}:' if model else ''}{count}")
