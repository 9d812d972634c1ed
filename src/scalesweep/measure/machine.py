"""Facts about the host: its processors, and which of them a point gets."""

import os
import platform
import re
import socket
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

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


@dataclass(frozen=True)
class Cpu:
    id: int
    socket: int
    core: int


def available_cpus() -> list[Cpu]:
    def read(cpu: int, name: str, default: int) -> int:
        with suppress(OSError):  # Some containers hide the topology.
            return int((_CPUS / f"cpu{cpu}" / "topology" / name).read_text())
        return default

    return [
        Cpu(cpu, read(cpu, "physical_package_id", 0), read(cpu, "core_id", cpu))
        for cpu in sorted(os.sched_getaffinity(0))
    ]


def choose_cpus(cpus: Sequence[Cpu], threads: int, placement: str) -> list[int]:
    """Every physical core comes before any sibling; sockets fill in turn or alternate."""
    siblings: Counter[tuple[int, int]] = Counter()
    in_socket: Counter[tuple[int, int]] = Counter()
    order = []
    for cpu in cpus:
        sibling = siblings[cpu.socket, cpu.core]
        position = in_socket[cpu.socket, sibling]
        siblings[cpu.socket, cpu.core] += 1
        in_socket[cpu.socket, sibling] += 1
        within = (cpu.socket, position) if placement == "compact" else (position, cpu.socket)
        order.append((sibling, within, cpu.id))
    return [cpu_id for *_, cpu_id in sorted(order)[:threads]]


def share_of(cpus: Sequence[int], index: int, processes: int) -> list[int]:
    """One process's part of a node's cores. Processes share a core only if there are too few."""
    start, stop = (len(cpus) * edge // processes for edge in (index, index + 1))
    return list(cpus[start : max(stop, start + 1)])


def process_memory_mb(field: str) -> float:
    """`VmRSS` is resident now; `VmHWM` is its high-water mark."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def reset_peak_memory() -> None:
    with suppress(OSError):  # Where this is refused, the peak includes `prepare`.
        Path("/proc/self/clear_refs").write_text("5")


def describe_host() -> dict[str, Any]:
    model = re.search(
        r"^(?:model name|CPU part)\s*:\s*(.+)", Path("/proc/cpuinfo").read_text(), re.M
    )
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return {
        "host": socket.gethostname(),
        "processor": model[1] if model else platform.machine(),
        "vector_units": next((f for f in ("avx512f", "avx2", "asimd") if f in flags), "other"),
        "logical_cpus": os.cpu_count(),
        "topology": [asdict(cpu) for cpu in available_cpus()],
        "memory_gb": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9,
        "system": platform.platform(),
        "python": platform.python_version(),
        "load": os.getloadavg()[0],
    }


def runtime_variables() -> dict[str, str]:
    return {name: v for name, v in os.environ.items() if name.startswith(_RUNTIME_VARIABLES)}
