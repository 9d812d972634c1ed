"""The host as a worker sees it: which of its processors a point gets, and the memory in use."""

import ctypes
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scalesweep.core.report import Cpu
from scalesweep.core.wording import counted
from scalesweep.interface import Skip
from scalesweep.worker import cgroups

_CPUS = Path("/sys/devices/system/cpu")
_RUNTIME_VARIABLES = (
    "XLA_",
    "JAX_",
    "NUMBA_",
    "OMP_",
    "OPENBLAS_",
    "MKL_",
    "POCL_",
    "CUDA_VISIBLE",
)


def available_cpus() -> list[Cpu]:
    """A core goes by its first hyperthread, since Arm's `core_id` starts anew in each cluster."""

    def first_number(cpu: int, name: str, default: int) -> int:
        with suppress(OSError):  # Some containers hide the topology.
            return int(re.split(r"(?<=\d)[,-]", (_CPUS / f"cpu{cpu}" / name).read_text())[0])
        return default

    return [
        Cpu(
            cpu,
            socket=first_number(cpu, "topology/physical_package_id", 0),
            core=first_number(cpu, "topology/thread_siblings_list", cpu),
            capacity=first_number(cpu, "cpu_capacity", 0),
        )
        for cpu in sorted(os.sched_getaffinity(0))
    ]


def choose_cpus(cpus: Sequence[Cpu], threads: int, placement: str) -> list[int]:
    """Every core comes before any sibling, the fastest first. Sockets fill in turn or alternate."""
    siblings: Counter[tuple[int, int]] = Counter()
    in_socket: Counter[tuple[int, int]] = Counter()
    order = []
    for cpu in cpus:
        sibling = siblings[cpu.socket, cpu.core]
        position = in_socket[cpu.socket, sibling]
        siblings[cpu.socket, cpu.core] += 1
        in_socket[cpu.socket, sibling] += 1
        within = (cpu.socket, position) if placement == "compact" else (position, cpu.socket)
        order.append((sibling, -cpu.capacity, within, cpu.id))
    return [cpu_id for *_, cpu_id in sorted(order)[:threads]]


def share_of(cpus: Sequence[int], index: int, processes: int) -> list[int]:
    """One process's part of a node's cores. Processes share a core only if there are too few."""
    start, stop = (len(cpus) * edge // processes for edge in (index, index + 1))
    return list(cpus[start : max(stop, start + 1)])


def take_cpus(threads: int, placement: str, rank: int, processes_on_node: int) -> list[int]:
    """Pins this process to its share of the point's CPUs."""
    cpus = available_cpus()
    if threads > len(cpus):
        raise Skip(
            f"Wants {counted(threads, 'core')}, but this host gives the job "
            f"{counted(len(cpus), 'core')}. Lower --cores, or node_cores on a cluster."
        )
    if threads > (quota := cgroups.quota_cores()):
        raise Skip(f"Wants {counted(threads, 'core')}, but the job's CPU quota pays for {quota}.")
    chosen = choose_cpus(cpus, threads, placement)
    own = share_of(chosen, rank % processes_on_node, processes_on_node)
    os.sched_setaffinity(0, own)
    return own


def move_to(cpu: int) -> None:
    """This thread goes on there, and stays free to leave."""
    if cpu in (allowed := os.sched_getaffinity(0)) and len(allowed) > 1:
        os.sched_setaffinity(0, [cpu])
        os.sched_setaffinity(0, allowed)


def process_memory_mb(field: str) -> float:
    """`VmRSS` is resident now; `VmHWM` is its high-water mark."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def reset_peak_memory() -> None:
    with suppress(OSError):  # Where this is refused, the peak includes `prepare`.
        Path("/proc/self/clear_refs").write_text("5")


def node_name() -> str:
    return os.environ.get("SLURMD_NODENAME") or os.uname().nodename


def visible_gpus() -> str:
    return os.environ.get("CUDA_VISIBLE_DEVICES") or os.environ.get("ROCR_VISIBLE_DEVICES", "")


def let_the_job_trace_this(supervisor: int) -> None:
    """Many systems let only a process's ancestors read it, and the profiler is its sibling."""
    set_tracer = 0x59616D61  # PR_SET_PTRACER
    ctypes.CDLL(None).prctl(set_tracer, ctypes.c_ulong(supervisor), 0, 0, 0)


def be_first_to_go() -> None:
    """Should the machine run out of memory."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def runtime_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: v for name, v in variables.items() if name.startswith(_RUNTIME_VARIABLES)}
