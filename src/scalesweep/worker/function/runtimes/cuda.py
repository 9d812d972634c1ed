"""CUDA, whichever library drives it: CuPy, Numba, PyTorch, Triton, or the study's own code."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scalesweep.core.wording import counted
from scalesweep.interface import Skip
from scalesweep.worker.function.runtimes.base import Device, Runtime
from scalesweep.worker.function.runtimes.cuda_driver import Driver, count_devices
from scalesweep.worker.function.runtimes.nvml import own_bytes
from scalesweep.worker.protocol import Order

_AMD_DRIVER = Path("/dev/kfd")


class Cuda(Runtime):
    _driver: Driver | None = None
    _reading: Device | None = None

    def start(self, order: Order, rank: int) -> None:
        if order.gpu_runtime == "cuda" and not _AMD_DRIVER.exists():
            wanted, found = order.allocation.gpus_per_node, count_devices()
            if found < wanted:
                raise Skip(f"Wants {counted(wanted, 'GPU')}, but CUDA's driver finds {found}.")

    def drain(self) -> Callable[[], None] | None:
        driver = self._in_use()
        return driver.wait if driver else None

    def device(self, order: Order) -> Device | None:
        """The fullest, less what the rivals held when it joined them. Later they come and go."""
        if order.in_a_heat and self._reading:
            return self._reading
        if order.allocation.platform != "cpu" and (driver := self._in_use()):
            found = max(driver.devices(), key=lambda device: device.peak_bytes)
            added = found.peak_bytes - order.rivals_device_share * found.limit_bytes
            self._reading = replace(found, peak_bytes=max(0, added), own_bytes=own_bytes())
        return self._reading

    def _in_use(self) -> Driver | None:
        with suppress(OSError):
            self._driver = self._driver or Driver()
        return self._driver if self._driver and self._driver.is_in_use() else None
