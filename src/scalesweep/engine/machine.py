"""Facts about the host, and how much of its cores and memory a job may use."""

import os
import platform
import sys
from collections.abc import Sequence
from dataclasses import replace

import psutil

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import Limits
from scalesweep.core.report import Machine
from scalesweep.processor import processor
from scalesweep.worker import cgroups
from scalesweep.worker.host import available_cpus

SAFE_MEMORY_SHARE = 0.8


def require_linux() -> None:
    if sys.platform != "linux":
        raise ConfigError(
            "Measuring needs Linux (on Windows, WSL will do), but the kernels, `load` and "
            "`report` also work here."
        )


def usable_cores(asked: int | None) -> int:
    """A container may see all the host's cores, and be allowed the time of a few."""
    require_linux()
    return int(min(asked or len(os.sched_getaffinity(0)), cgroups.quota_cores()))


def _memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def memory_limit_bytes(limits: Limits) -> float:
    given = (limits.memory_gb or 0) * 1e9
    if not limits.default_memory:
        return given
    if limits.cluster_default_gb:
        return max(given, limits.cluster_default_gb * 1e9)
    return max(given, SAFE_MEMORY_SHARE * min(_memory_bytes(), cgroups.memory_limit_bytes()))


def room_bytes(limits: Sequence[Limits]) -> float:
    """What a whole heat may hold: no more than one of its rounds could, nor than is free."""

    free = min(psutil.virtual_memory().available, cgroups.memory_limit_bytes())
    return min(max(map(memory_limit_bytes, set(limits))), SAFE_MEMORY_SHARE * free)


def describe_host(used: Machine | None = None) -> Machine:
    """Adds this host's facts to what a round used of it."""
    name, vector_units = processor()
    loaded = os.environ.get("LOADEDMODULES", "").split(":")
    return replace(
        used or Machine(),
        host=platform.node(),
        processor=name,
        vector_units=vector_units,
        logical_cpus=os.cpu_count(),
        topology=available_cpus(),
        memory_gb=_memory_bytes() / 1e9,
        system=platform.platform(),
        python=platform.python_version(),
        load=os.getloadavg()[0],
        modules=list(dict.fromkeys([*filter(None, loaded), *(used.modules if used else ())])),
    )
