"""The GPU that a round has used, from what all the runtimes say of it."""

import sys
import time
from dataclasses import replace

from scalesweep.core.report import Flaw, Report
from scalesweep.worker.function.runtimes import RUNTIMES
from scalesweep.worker.function.runtimes.base import Device
from scalesweep.worker.function.waiting import Drain
from scalesweep.worker.protocol import Order


def find_drain() -> Drain | None:
    return next(filter(None, (runtime.drain() for runtime in RUNTIMES)), None)


def seconds_until_idle() -> float:
    if (drain := find_drain()) is None:
        return 0
    started = time.perf_counter()
    drain()
    return time.perf_counter() - started


def _readings(order: Order) -> list[Device]:
    """A library's count of its own arrays comes first, and the driver's of all memory last."""
    return list(filter(None, (runtime.device(order) for runtime in RUNTIMES)))


def share_of_memory(order: Order) -> float:
    shares = [seen.peak_bytes / seen.limit_bytes for seen in _readings(order) if seen.limit_bytes]
    return shares[-1] if shares else 0


def with_its_device(found: Report, order: Order, declared: object) -> Report:
    """A study that names no platform may take a GPU all the same."""
    readings, name, flaws = _readings(order), str(declared or ""), found.flaws
    if readings:
        name = name or readings[-1].name
    elif order.gpu_runtime and not name:
        name, flaws = "unknown", flaws | {Flaw.NO_GPU: ""}
    elif "pycuda.driver" in sys.modules and order.allocation.platform is None:
        flaws = flaws | {Flaw.NO_GPU: "PyCUDA"}
    platform = "gpu" if readings else found.machine.platform
    held = (seen.own_bytes or seen.peak_bytes for seen in readings)
    return replace(
        found,
        machine=replace(found.machine, platform=platform, device=name or None),
        device_memory_mb=next((size / 1e6 for size in held if size), None),
        flaws=flaws,
    )
