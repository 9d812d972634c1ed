"""Giving a fresh process its cores and devices, before any numerical library starts."""

import os
import sys
from typing import TYPE_CHECKING, Any

from scalesweep.interface import REFERENCE_FOLDER_VARIABLE, Skip
from scalesweep.measure.machine import available_cpus, choose_cpus, share_of
from scalesweep.sources import digest
from scalesweep.store.tasks import WORK, Task
from scalesweep.wording import counted

if TYPE_CHECKING:
    from scalesweep.measure.team import Team

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POCL_MAX_PTHREAD_COUNT",
    "POCL_CPU_MAX_CU_COUNT",
)


def take_cores(task: Task, rank: int) -> list[int]:
    cpus = available_cpus()
    if task.threads > len(cpus):
        raise Skip(
            f"Wants {counted(task.threads, 'thread')}, but this host gives the job "
            f"{counted(len(cpus), 'core')}. Lower --cores, or node_cores on a cluster."
        )
    on_node = task.processes_per_node if "SLURM_PROCID" in os.environ else task.processes
    chosen = choose_cpus(cpus, task.threads, task.identity["placement"])
    own = share_of(chosen, rank % on_node, on_node)
    os.sched_setaffinity(0, own)
    return own


def environment(task: Task, threads: int) -> dict[str, str]:
    variables = dict.fromkeys(THREAD_VARIABLES, str(threads))
    # With these caches on, a compile time would depend on what ran before.
    variables |= {"POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}
    variables["JAX_ENABLE_COMPILATION_CACHE"] = "0"
    covered = [task.identity[key] for key in ("code", "libraries", "files", "depends", "env")]
    variables[REFERENCE_FOLDER_VARIABLE] = str((WORK / "references" / digest(covered)).absolute())
    if task.parameters.get("dtype") in ("float64", "complex128"):
        variables["JAX_ENABLE_X64"] = "1"
    if task.on_gpu:
        variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    elif "platform" in task.parameters:
        devices = task.devices // task.processes
        variables |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
        # A device that waits in a collective holds a thread of XLA's pool.
        variables["PJRT_NPROC"] = str(threads if devices == 1 else max(threads, devices))
    return variables | task.identity["env"]


def join_team(task: Task, rank: int, coordinator: str) -> "Team":
    from scalesweep.measure.team import JaxTeam, Team

    if task.processes > 1:
        import jax

        each = task.devices // task.processes
        first = rank % task.processes_per_node * each
        jax.distributed.initialize(
            coordinator,
            task.processes,
            rank,
            local_device_ids=list(range(first, first + each)) if task.on_gpu else None,
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator if coordinator.startswith("127.") else None,
        )
    if task.on_jax_gpu:
        _require_gpus(task.devices)
    return JaxTeam(rank) if task.processes > 1 else Team()


def _require_gpus(count: int) -> None:
    import jax

    try:
        found = len(jax.devices("gpu"))
    except RuntimeError:
        found = 0
    if found < count:
        remedy = "Use a smaller layout." if found else "A GPU node and the `cuda` extra are needed."
        raise Skip(f"Wants {counted(count, 'GPU')}, but JAX finds {found}. {remedy}")


def describe_devices(task: Task) -> dict[str, Any]:
    platform = task.parameters.get("platform", "cpu")
    facts = {"platform": platform, "devices": task.devices, "processes": task.processes}
    facts["nodes"] = task.nodes if "SLURM_PROCID" in os.environ else 1
    if task.on_jax_gpu:
        facts["device"] = sys.modules["jax"].local_devices()[0].device_kind
    return facts | {"simulated_devices": not task.on_gpu and task.devices > task.processes}


def device_memory_mb(task: Task) -> float | None:
    """The largest peak among this process's GPUs."""
    if not task.on_jax_gpu:
        return None
    statistics = [device.memory_stats() or {} for device in sys.modules["jax"].local_devices()]
    return max(entry.get("peak_bytes_in_use", 0) for entry in statistics) / 1e6 or None
