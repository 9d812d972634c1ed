"""PyOpenCL, and PoCL as its device on a CPU."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scalesweep.worker.function.runtimes.base import Runtime
from scalesweep.worker.protocol import Order
from scalesweep.worker.tracing.inside import untraced_clock


class OpenCL(Runtime):
    packages = ("pyopencl",)
    compiler = "pyopencl"

    def environment(self, order: Order, threads: int, scratch: Path) -> dict[str, str]:
        return {
            "POCL_MAX_PTHREAD_COUNT": str(threads),
            "POCL_CPU_MAX_CU_COUNT": str(threads),
            # With a cache that others fill, a compile time would depend on what ran before.
            "POCL_KERNEL_CACHE": "1" if order.compile_cache else "0",
            **({"POCL_CACHE_DIR": f"{order.compile_cache}/pocl"} if order.compile_cache else {}),
            "PYOPENCL_NO_CACHE": "1",
        }

    def watch_compiler(self, record: Callable[[float], None]) -> None:
        """Some drivers finish compiling at a kernel's first launch, and report nothing of that."""
        import pyopencl

        build = pyopencl.Program.build

        @functools.wraps(build)
        def timed_build(*arguments: Any, **options: Any) -> Any:
            started = untraced_clock()
            program = build(*arguments, **options)
            record(untraced_clock() - started)
            return program

        pyopencl.Program.build = timed_build

    def finish(self, value: Any) -> None:
        # An array's own events miss kernels that were enqueued on its buffer directly.
        queue = getattr(value, "queue", None)
        if queue is not None:
            queue.finish()
        for method in ("finish", "wait"):
            if hasattr(value, method):
                getattr(value, method)()

    def to_host(self, value: Any) -> Any:
        return value.get() if hasattr(value, "get") else value

    def is_missing(self, error: Exception) -> bool:
        devices = sys.modules.get("scalesweep.devices.opencl")
        return devices is not None and isinstance(error, devices.NoDevice)
