"""a·x + y in OpenCL, on a device that passed the self-test. The result's queue is waited for."""

import numpy as np
import pyopencl as cl
import pyopencl.array

from scalesweep import Trial
from scalesweep.devices.opencl import choose_device

SOURCE = """
__kernel void axpy(float a, __global const float *x, __global const float *y, __global float *out) {
    const size_t i = get_global_id(0);
    out[i] = a * x[i] + y[i];
}
"""


def prepare(size: int = 1_000_000) -> Trial:
    queue = cl.CommandQueue(cl.Context([choose_device()]))
    axpy = cl.Program(queue.context, SOURCE).build().axpy
    x, y = np.random.default_rng(0).random((2, size), np.float32)
    device_x, device_y, out = (pyopencl.array.to_device(queue, values) for values in (x, y, y))

    def run() -> pyopencl.array.Array:
        axpy(queue, (size,), None, np.float32(2), device_x.data, device_y.data, out.data)
        return out

    return Trial(run=run, expected=lambda: 2 * x + y)
