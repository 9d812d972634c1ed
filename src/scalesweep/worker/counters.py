"""The processor's own counters, through perf_event_open(2). Most virtual machines have none."""

import ctypes
import os
import struct
from collections.abc import Mapping

_HARDWARE, _SOFTWARE, _CPU_CLOCK = 0, 1, 0
EVENTS = {"cycles": (_HARDWARE, 0), "instructions": (_HARDWARE, 1), "cache_misses": (_HARDWARE, 3)}
"""Each with its type and its number."""
_SYSTEM_CALLS = {"x86_64": 298, "aarch64": 241, "ppc64le": 319}
_INHERIT, _EXCLUDE_KERNEL, _EXCLUDE_HYPERVISOR = 1 << 1, 1 << 5, 1 << 6
_CLOSE_ON_EXEC = 8
_ATTRIBUTES = struct.Struct("IIQQQQQ16x")


class EventCounters:
    """Of this thread, and of all threads and processes that start from it afterwards."""

    def __init__(self, events: Mapping[str, tuple[int, int]] = EVENTS) -> None:
        opened = {name: _open(*event) for name, event in events.items()}
        self._files = {name: file for name, file in opened.items() if file >= 0}
        self._start: dict[str, int] = {}

    def start(self) -> None:
        self._start = self._read()

    def since_the_start(self) -> dict[str, float]:
        return {name: count - self._start[name] for name, count in self._read().items()}

    def _read(self) -> dict[str, int]:
        try:
            return {name: struct.unpack("Q", os.read(f, 8))[0] for name, f in self._files.items()}
        except (OSError, struct.error):  # The kernel has closed what it did not open.
            self._files = {}
            return {}


def may_sample() -> bool:
    """Whether the system would let perf use its software clock."""
    if (file := _open(_SOFTWARE, _CPU_CLOCK)) >= 0:
        os.close(file)
    return file >= 0


def _open(kind: int, number: int) -> int:
    if (call := _SYSTEM_CALLS.get(os.uname().machine)) is None:
        return -1
    flags = _INHERIT | _EXCLUDE_KERNEL | _EXCLUDE_HYPERVISOR
    attributes = ctypes.create_string_buffer(
        _ATTRIBUTES.pack(kind, _ATTRIBUTES.size, number, 0, 0, 0, flags)
    )
    this_thread, any_cpu, no_group = 0, -1, -1
    arguments = map(ctypes.c_long, (this_thread, any_cpu, no_group, _CLOSE_ON_EXEC))
    return int(ctypes.CDLL(None).syscall(ctypes.c_long(call), attributes, *arguments))
