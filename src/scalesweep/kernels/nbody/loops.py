"""Accelerations by the double loop, as people first write it. Arguments are as in `tuned`."""

from typing import Any

import numpy as np
from numba import njit, prange


def with_pow(bodies: Any, count: int, softening2: Any, out: Any) -> None:
    stride = bodies.shape[1]
    for i in prange(count):
        ax = ay = az = out.dtype.type(0)
        for j in range(count):
            if j != i:
                dx, dy, dz = (
                    bodies[0, j] - bodies[0, i],
                    bodies[1, j] - bodies[1, i],
                    bodies[2, j] - bodies[2, i],
                )
                inverse_cube = (dx * dx + dy * dy + dz * dz + softening2) ** out.dtype.type(-1.5)
                ax += bodies[3, j] * dx * inverse_cube
                ay += bodies[3, j] * dy * inverse_cube
                az += bodies[3, j] * dz * inverse_cube
        out[0, i], out[0, stride + i], out[0, 2 * stride + i] = ax, ay, az


def with_sqrt(bodies: Any, count: int, softening2: Any, out: Any) -> None:
    stride = bodies.shape[1]
    for i in prange(count):
        ax = ay = az = out.dtype.type(0)
        x, y, z = bodies[0, i], bodies[1, i], bodies[2, i]
        for j in range(count):
            if j != i:
                dx, dy, dz = bodies[0, j] - x, bodies[1, j] - y, bodies[2, j] - z
                squared = dx * dx + dy * dy + dz * dz + softening2
                factor = bodies[3, j] / (squared * np.sqrt(squared))
                ax, ay, az = ax + factor * dx, ay + factor * dy, az + factor * dz
        out[0, i], out[0, stride + i], out[0, 2 * stride + i] = ax, ay, az


# Without `parallel`, prange is range: one thread then opens no parallel region.
COMPILED = {
    (name, threaded): njit(function, parallel=threaded, error_model="numpy")
    for name, function in {"pow": with_pow, "sqrt": with_sqrt}.items()
    for threaded in (False, True)
}
