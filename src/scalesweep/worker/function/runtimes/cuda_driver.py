"""The few calls of NVIDIA's driver that every CUDA library goes through."""

import ctypes
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Any

from scalesweep.worker.function.runtimes.base import Device

_LIBRARY = "libcuda.so.1"
_CONTEXT_IS_DESTROYED = 709


class Driver:
    """It never starts CUDA, nor makes a context: it only follows what the study has done."""

    def __init__(self) -> None:
        """Raises OSError unless the process has loaded the driver."""
        self._library = ctypes.CDLL(_LIBRARY, os.RTLD_NOLOAD)
        self._primary: dict[int, int] = {}

    def is_in_use(self) -> bool:
        """Also takes note of the devices on which the study has made a context by now."""
        count, device, flags, is_active, context = c_int(), c_int(), c_int(), c_int(), c_void_p()
        if self._library.cuDeviceGetCount(byref(count)):  # Loaded, but not started.
            return False
        for number in set(range(count.value)) - self._primary.keys():
            self._call("cuDeviceGet", byref(device), number)
            self._call("cuDevicePrimaryCtxGetState", device, byref(flags), byref(is_active))
            if is_active.value:
                self._call("cuDevicePrimaryCtxRetain", byref(context), device)
                self._primary[number] = context.value or 0
        return bool(self._primary or self._current())

    def wait(self) -> None:
        """Until all streams of all its contexts are idle. A kernel that failed raises here."""
        if current := self._current():
            self._call("cuCtxSynchronize")
        for context in self._primary.values():
            if context != current:
                with self._inside(context):
                    self._call("cuCtxSynchronize")

    def devices(self) -> Iterator[Device]:
        """With the memory that all processes hold on each."""
        for context in filter(None, {self._current(), *self._primary.values()}):
            device, free, total = c_int(), c_size_t(), c_size_t()
            name = ctypes.create_string_buffer(256)
            with self._inside(context):
                self._call("cuCtxGetDevice", byref(device))
                self._call("cuMemGetInfo_v2", byref(free), byref(total))
            self._call("cuDeviceGetName", name, len(name), device)
            yield Device(name.value.decode(), total.value - free.value, total.value)

    def _current(self) -> int | None:
        """PyCUDA makes contexts of its own, which are known only while they are current."""
        context = c_void_p()
        self._library.cuCtxGetCurrent(byref(context))
        return context.value

    @contextmanager
    def _inside(self, context: int) -> Iterator[None]:
        has_failed = self._library.cuCtxPushCurrent_v2(c_void_p(context))
        try:
            yield
        finally:
            if not has_failed:
                self._library.cuCtxPopCurrent_v2(byref(c_void_p()))

    def _call(self, function: str, *arguments: Any) -> None:
        code = getattr(self._library, function)(*arguments)
        if code not in (0, _CONTEXT_IS_DESTROYED):
            name = ctypes.c_char_p(b"an unknown error")
            self._library.cuGetErrorName(code, byref(name))
            raise RuntimeError(f"{function} reports {os.fsdecode(name.value or b'')} ({code})")


def count_devices() -> int:
    """In a child, so that the study can still choose its devices, and fork."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # The child needs no other thread.
        child = os.fork()
    if child:
        return max(0, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    count = c_int()
    try:
        library = ctypes.CDLL(_LIBRARY)
        library.cuInit(0)
        library.cuDeviceGetCount(byref(count))
    finally:
        os._exit(count.value)
