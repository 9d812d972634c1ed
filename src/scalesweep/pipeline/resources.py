"""What a job asks of a cluster, in the resources of Snakemake's SLURM plugin."""

import math
import shlex
from collections.abc import Callable
from typing import Any

from scalesweep.engine.machine import memory_limit_bytes
from scalesweep.engine.specs import JobSpec

_SPARE_MEMORY_MB = 1000
_SPARE_MINUTES = 5
NAMES = ("nodes", "tasks", "tasks_per_gpu", "mpi", "cpus_per_task")
"""Those that only scalesweep sets."""


def nodes_of(spec: JobSpec) -> int:
    return max(case.allocation.nodes for case in spec.cases)


def cluster_resources(
    spec: JobSpec, default: Callable[[str], Any] = lambda _: None
) -> dict[str, Any]:
    """`default` gives a profile's resources. A name that is None here is not passed on.

    A job takes whole nodes, as one task for each physical core. With `mpi` set, the plugin does not
    wrap the job in an srun of its own, which would count hyperthreads as cores, and from which no
    further step could start.
    """
    assert spec.node_cores is not None
    own, nodes = spec.contests[0].resources, nodes_of(spec)
    memory_gb = max(memory_limit_bytes(case.limits) for case in spec.cases) / 1e9
    tasks = nodes * spec.node_cores
    usual = {
        "mem_mb": round(1000 * memory_gb) + _SPARE_MEMORY_MB,
        "runtime": math.ceil(spec.allowed_seconds / 60) + _SPARE_MINUTES,
    }
    extra: list[Any] = [
        "--exclusive",
        "--threads-per-core=1",
        f"--ntasks-per-node={spec.node_cores}",
    ]
    extra += [_gpus(spec, default), default("slurm_extra"), own.get("slurm_extra")]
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


def _gpus(spec: JobSpec, default: Callable[[str], Any]) -> str:
    """For each node, since SLURM would split a total unevenly."""
    own = spec.contests[0].resources
    count = spec.cases[0].allocation.gpus_per_node
    if "gpu" in own or not count:
        count = math.ceil(int(own.get("gpu", default("gpu")) or 0) / nodes_of(spec))
    if not count or str(own.get("gres", default("gres"))).startswith("gpu"):
        return ""
    model = own.get("gpu_model", default("gpu_model"))
    return shlex.quote(f"--gpus-per-node={f'{model}:' if model else ''}{count}")
