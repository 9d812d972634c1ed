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
from scalesweep.devices.simd import finish_streaming, inlined, lanes, load, prefetch, store, stream
from scalesweep.kernels.stencil.scheme import Scheme

_loop = njit(nogil=True, no_cfunc_wrapper=True)
_LINE_BYTES, _LINES_PER_PAGE = 64, 64
_VECTORS_PER_LINE = _LINE_BYTES // simd.VECTOR_BYTES
_LINES_AHEAD = 16
_STREAMS = 8
"""Parts of a thread's range that advance together. The processor fetches ahead in each page."""
_STAGGER = _LINES_PER_PAGE // _STREAMS
"""A load waits for a recent store at the same place in any page, so the parts keep apart."""


@inlined
def _difference(field: Any, at: int, terms: Any) -> Any:
    ahead, behind, weight = terms[0]
    total = weight * (load(field, at + ahead) - load(field, at + behind))
    for index in range(1, len(terms)):
        ahead, behind, weight = terms[index]
        total = total + weight * (load(field, at + ahead) - load(field, at + behind))
    return total


@inlined
def _stream_line(field: Any, line: int, terms: Any, aligned: int, out: Any) -> None:
    """A cache line that is written in pieces may go to memory in pieces."""
    width = _VECTORS_PER_LINE * lanes(out)
    for piece in range(_VECTORS_PER_LINE):
        at = aligned + line * width + piece * lanes(out)
        stream(out, at, _difference(field, at, terms))


@_loop
def _fill(first: int, stop: int, field: Any, terms: Any, span: Any, out: Any) -> None:
    """Whole cache lines from `aligned` on. Ordinary stores, which overlap them, do the ends."""
    (start, aligned, end), width = span, _VECTORS_PER_LINE * lanes(out)
    pages = ((stop - first) // _STREAMS - _STAGGER) // _LINES_PER_PAGE
    length = max(0, pages * _LINES_PER_PAGE + _STAGGER)
    furthest_term = field.size - end  # Only this term reads lines that are not yet in the cache.
    front = aligned + furthest_term + _LINES_AHEAD * width
    for line in range(first, first + length):
        for part in range(_STREAMS):
            prefetch(field, front + (line + part * length) * width)
            _stream_line(field, line + part * length, terms, aligned, out)
    for line in range(first + _STREAMS * length, stop):
        _stream_line(field, line, terms, aligned, out)
    finish_streaming()
    for piece in range(0, width, lanes(out)):
        if first == 0:
            store(out, start + piece, _difference(field, start + piece, terms))
        if aligned + (stop + 1) * width > end:
            store(out, end - width + piece, _difference(field, end - width + piece, terms))


def can_stream(block: jax.Array, axis: int, scheme: Scheme) -> bool:
    """There must be some whole cache lines between the two borders."""
    inner_rows = block.shape[axis] - sum(scheme.reach)
    return inner_rows * block.size // block.shape[axis] * block.dtype.itemsize >= 2 * _LINE_BYTES


def streamed_difference(
    block: jax.Array, borders: tuple[jax.Array, jax.Array], axis: int, scheme: Scheme, threads: int
) -> jax.Array:
    """`borders` are the results at the two ends of the axis, which need the neighbours' cells.

    The block is taken as one line, in which a step along the axis is a fixed distance.
    """
    step, (before, after) = math.prod(block.shape[axis + 1 :]), scheme.reach
    start, end = before * step, block.size - after * step
    real, width = block.dtype.type, _LINE_BYTES // block.dtype.itemsize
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
