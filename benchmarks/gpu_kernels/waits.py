"""Calls that return nothing and leave work on the GPU, with CUDA's events as a second clock."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_float, c_size_t, c_void_p
from typing import Any

from scalesweep import Skip, Trial

WORDS, REPEATS = 1 << 26, 40


def call(function: str, *arguments: Any) -> None:
    if code := getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments):
        raise RuntimeError(f"{function} reports {code}")


def by_driver() -> Callable[[], Any]:
    context, memory = c_void_p(), c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxPushCurrent_v2", context)
    call("cuMemAlloc_v2", byref(memory), c_size_t(4 * WORDS))
    return lambda: call("cuMemsetD32Async", memory, 1, c_size_t(WORDS), None)


def by_cupy() -> Callable[[], Any]:
    import cupy

    values = cupy.zeros(WORDS, "float32")
    return lambda: cupy.add(values, 1, out=values)


def by_numba() -> Callable[[], Any]:
    from numba import cuda

    if not cuda.is_available():
        raise Skip("Numba finds no CUDA toolkit.")

    @cuda.jit
    def fill(values: Any) -> None:
        values[cuda.grid(1)] = 1

    values = cuda.device_array(WORDS, "float32")
    return lambda: fill[WORDS // 256, 256](values)


def by_torch() -> Callable[[], Any]:
    import torch

    if not torch.cuda.is_available():
        raise Skip("This PyTorch has no CUDA.")
    values = torch.zeros(WORDS, device="cuda")
    return lambda: values.add_(1)


def event_seconds(run: Callable[[], None]) -> float:
    """All these libraries launch into the default stream."""
    start, end, milliseconds = c_void_p(), c_void_p(), c_float()
    for event in (start, end):
        call("cuEventCreate", byref(event), 0)
    call("cuEventRecord", start, None)
    run()
    call("cuEventRecord", end, None)
    call("cuEventSynchronize", end)
    call("cuEventElapsedTime", byref(milliseconds), start, end)
    return milliseconds.value / 1e3


def prepare(library: str = "driver") -> Trial:
    try:
        launch = globals()[f"by_{library}"]()
    except ImportError as error:
        raise Skip(str(error)) from None

    def run() -> None:
        for _ in range(REPEATS):
            launch()

    def metrics(_: None) -> dict[str, float]:
        return {"event_seconds": min(event_seconds(run) for _ in range(5))}

    return Trial(run=run, metrics=metrics)
