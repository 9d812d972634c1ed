"""CuPy."""

from typing import Any

from scalesweep.worker.function.runtimes.base import Runtime


class CuPy(Runtime):
    packages = ("cupy",)

    def finish(self, value: Any) -> None:
        value.device.synchronize()

    def to_host(self, value: Any) -> Any:
        return value.get() if hasattr(value, "get") else value
