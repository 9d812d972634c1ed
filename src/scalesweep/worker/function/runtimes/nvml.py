"""This process's own memory on a GPU. CUDA's driver counts that of all programs together."""

import ctypes
import os
from ctypes import byref, c_longlong, c_uint, c_void_p

_MOST_PROCESSES = 1024


class _Process(ctypes.Structure):
    _fields_ = (("pid", c_uint), ("bytes", c_longlong), ("instances", c_uint * 2))


def own_bytes() -> int:
    """On the GPU where it holds most. It is 0 where NVML cannot tell, as in some containers."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
        list_processes = nvml.nvmlDeviceGetComputeRunningProcesses_v3
    except (OSError, AttributeError):
        return 0
    if nvml.nvmlInit_v2():
        return 0
    count, device, held = c_uint(), c_void_p(), [0]
    nvml.nvmlDeviceGetCount_v2(byref(count))
    for index in range(count.value):
        processes, length = (_Process * _MOST_PROCESSES)(), c_uint(_MOST_PROCESSES)
        if not (
            nvml.nvmlDeviceGetHandleByIndex_v2(index, byref(device))
            or list_processes(device, byref(length), processes)
        ):
            held += [each.bytes for each in processes[: length.value] if each.pid == os.getpid()]
    nvml.nvmlShutdown()
    return max(held)
