"""JAX: simulated CPU devices, GPUs, and points that span several processes."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from scalesweep.core.allocation import Allocation
from scalesweep.core.wording import counted
from scalesweep.interface import Skip
from scalesweep.worker.function.runtimes.base import Device, Runtime, Team
from scalesweep.worker.function.runtimes.cuda_driver import count_devices
from scalesweep.worker.protocol import Order


class Jax(Runtime):
    packages = ("jax", "jaxlib")
    compiler = "jax"

    def environment(self, order: Order, threads: int, scratch: Path) -> dict[str, str]:
        allocation = order.allocation
        # With a cache that others fill, a compile time would depend on what ran before.
        variables = {"JAX_ENABLE_COMPILATION_CACHE": "0", "CUDA_CACHE_DISABLE": "1"}
        if order.compile_cache:
            variables |= {
                "JAX_ENABLE_COMPILATION_CACHE": "1",
                "JAX_COMPILATION_CACHE_DIR": f"{order.compile_cache}/jax",
                "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            }
        if order.number_type in ("float64", "complex128"):
            variables["JAX_ENABLE_X64"] = "1"
        if allocation.platform != "cpu":  # With none named, JAX takes a GPU if there is one.
            variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
            if not any(name.endswith("CLIENT_MEM_FRACTION") for name in os.environ):
                variables["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "1.0"  # Or it stops at 75%.
        else:
            devices = allocation.devices // allocation.processes
            variables |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
            # A device that waits in a collective holds a thread of XLA's pool.
            variables["PJRT_NPROC"] = str(max(threads, devices))
        return variables

    def start(self, order: Order, rank: int) -> Team | None:
        team = None
        if order.allocation.processes > 1:
            team = JaxTeam(order.allocation, rank, order.coordinator)
        # A study may also use another library, which needs no GPU of JAX's.
        if order.gpu_runtime == "jax" and (order.allocation.layout or not count_devices()):
            _require_gpus(order.allocation.gpus)
        return team

    def watch_compiler(self, record: Callable[[float], None]) -> None:
        import jax.monitoring

        def listen(event: str, duration_secs: float, **_: object) -> None:
            if event.startswith("/jax/core/compile/"):  # Tracing, lowering and XLA.
                record(duration_secs)

        jax.monitoring.register_event_duration_secs_listener(listen)

    def is_missing(self, error: Exception) -> bool:
        return isinstance(error, RuntimeError) and str(error).startswith("Unknown backend")

    def stop_caching(self) -> None:
        if jax := sys.modules.get("jax"):
            from jax.experimental.compilation_cache.compilation_cache import reset_cache

            jax.config.update("jax_enable_compilation_cache", False)
            reset_cache()  # type: ignore[no-untyped-call]

    def device(self, order: Order) -> Device | None:
        """Of this process's GPUs, the one with the largest peak."""
        if not has_taken_a_gpu():
            return None
        import jax

        found = []
        for device in jax.local_devices():
            memory = device.memory_stats() or {}
            peak, limit = memory.get("peak_bytes_in_use", 0), memory.get("bytes_limit", 0)
            found.append(Device(device.device_kind, peak, limit))
        return max(found, key=lambda device: device.peak_bytes)


class JaxTeam(Team):
    """Processes joined by `jax.distributed`."""

    def __init__(self, allocation: Allocation, rank: int, coordinator: str) -> None:
        import jax

        self.rank = rank
        each = allocation.devices // allocation.processes
        first = rank % allocation.processes_per_node * each
        jax.distributed.initialize(
            coordinator,
            allocation.processes,
            rank,
            local_device_ids=list(range(first, first + each)) if allocation.gpus else None,
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator if coordinator.startswith("127.") else None,
        )

    def barrier(self) -> None:
        self.largest([0.0])

    def largest(self, values: Sequence[float]) -> list[float]:
        import numpy as np
        from jax.experimental.multihost_utils import process_allgather

        # Sent as raw words, because JAX would round doubles unless x64 is on.
        words = process_allgather(np.array(values, np.float64).view(np.uint32))
        return [float(v) for v in np.ascontiguousarray(words).view(np.float64).max(axis=0)]

    def leave(self) -> None:
        import jax

        jax.distributed.shutdown()


def has_taken_a_gpu() -> bool:
    """Asking for its devices would start JAX, in a study that may only have imported it."""
    bridge = sys.modules.get("jax._src.xla_bridge")
    return bool(bridge and bridge.backends_are_initialized() and bridge.default_backend() == "gpu")


def _require_gpus(count: int) -> None:
    import jax

    try:
        found = len(jax.devices("gpu"))
    except RuntimeError as error:
        raise Skip(
            f"Wants {counted(count, 'GPU')}, but JAX finds 0. A GPU node and the `cuda` extra are "
            f"needed. JAX says: {str(error)[:500]}"
        ) from None
    if found < count:
        raise Skip(f"Wants {counted(count, 'GPU')}, but JAX finds {found}. Use a smaller layout.")
