"""A difference whose stores bypass the cache, for a field that does not fit in it.

An ordinary store first reads the line that it overwrites, which is a third of all the traffic.
"""

import math
from typing import Any

import jax
import numpy as np
from numba import njit

from scalesweep.devices import simd
from scalesweep.devices.host_loops import Each, call_on_host
from scalesweep.devices.simd import finish_streaming, inlined, lanes, load, store, stream
from scalesweep.kernels.stencil.scheme import Scheme

_loop = njit(nogil=True, no_cfunc_wrapper=True)


@inlined
def _difference(field: Any, at: int, terms: Any) -> Any:
    ahead, behind, weight = terms[0]
    total = weight * (load(field, at + ahead) - load(field, at + behind))
    for index in range(1, len(terms)):
        ahead, behind, weight = terms[index]
        total = total + weight * (load(field, at + ahead) - load(field, at + behind))
    return total


@_loop
def _fill(first: int, stop: int, field: Any, terms: Any, span: Any, out: Any) -> None:
    """Whole vectors from `aligned` on. Two ordinary stores, which overlap them, do the ends."""
    (start, aligned, end), width = span, lanes(out)
    for at in range(aligned + first * width, aligned + stop * width, width):
        stream(out, at, _difference(field, at, terms))
    finish_streaming()
    if first == 0:
        store(out, start, _difference(field, start, terms))
    if aligned + (stop + 1) * width > end:
        store(out, end - width, _difference(field, end - width, terms))


def can_stream(block: jax.Array, axis: int, scheme: Scheme) -> bool:
    """There must be some whole vectors between the two borders."""
    inner_rows = block.shape[axis] - sum(scheme.reach)
    return (
        inner_rows * block.size // block.shape[axis] * block.dtype.itemsize >= 2 * simd.VECTOR_BYTES
    )


def streamed_difference(
    block: jax.Array, borders: tuple[jax.Array, jax.Array], axis: int, scheme: Scheme, threads: int
) -> jax.Array:
    """`borders` are the results at the two ends of the axis, which need the neighbours' cells.

    The block is taken as one line, in which a step along the axis is a fixed distance.
    """
    step, (before, after) = math.prod(block.shape[axis + 1 :]), scheme.reach
    start, end = before * step, block.size - after * step
    real, width = block.dtype.type, simd.VECTOR_BYTES // block.dtype.itemsize
    # The sign goes into the difference, or equal values would give -0.
    terms = tuple(
        (k * step, 0, real(weight)) if weight > 0 else (0, k * step, real(-weight))
        for k, weight in scheme.weights.items()
    )

    def work(
        each: Each, field: np.ndarray, first: np.ndarray, last: np.ndarray, out: np.ndarray
    ) -> None:
        aligned = start + -(out.ctypes.data // out.itemsize + start) % width
        span = start, aligned, end
        each((end - aligned) // width, _fill, field.reshape(-1), terms, span, out.reshape(-1))
        rows = out.swapaxes(0, axis)
        rows[:before], rows[len(rows) - after :] = first.swapaxes(0, axis), last.swapaxes(0, axis)

    (result,) = call_on_host(work, threads, [block, *borders], [block])
    return result
