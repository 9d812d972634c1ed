"""CuPy. Its own wait is for AMD's GPUs."""

from typing import Any

from scalesweep.worker.function.runtimes.base import Runtime


class CuPy(Runtime):
    packages = ("cupy", "cupyx")
    is_drained_with_cuda = True

    def may_be_unfinished(self, value: Any) -> bool:
        return hasattr(getattr(value, "device", None), "synchronize")

    def finish(self, value: Any) -> None:
        value.device.synchronize()

    def to_host(self, value: Any) -> Any:
        return value.get() if hasattr(value, "get") else value
