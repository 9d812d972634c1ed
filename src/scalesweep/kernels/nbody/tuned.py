"""Accelerations in explicit SIMD, each pair computed once.

`bodies` starts with the rows x, y, z and G·m, padded to whole vectors with far, massless bodies.
Each worker's row of `out` holds three such rows of accelerations, then scratch space. The result is
left in the first worker's.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from scalesweep.devices.linking import apart
from scalesweep.devices.simd import filled, inlined, lanes, load, one_at, store, total
from scalesweep.kernels.nbody.inverse_cube import for_numba

BLOCK_BYTES = 3072
"""Of each of the nine rows that the inner loops stream through, so that they stay in L1."""
SCRATCH = 4096
"""Elements: enough for two bodies against a block."""
PAIRS_PER_WORKER = 12_000
"""Fewer do not repay a parallel region."""

_first_way, _second_way = for_numba(0), for_numba(1)


def workers_for(count: int, threads: int) -> int:
    return max(1, min(threads, count * count // 2 // PAIRS_PER_WORKER))


@inlined
def _vectors(rows: Any, at: int, stride: int) -> Any:
    return load(rows, at), load(rows, at + stride), load(rows, at + 2 * stride)


@inlined
def _store_vectors(rows: Any, at: int, stride: int, vectors: Any) -> None:
    store(rows, at, vectors[0])
    store(rows, at + stride, vectors[1])
    store(rows, at + 2 * stride, vectors[2])


@inlined
def _point(bodies: Any, body: int) -> Any:
    return bodies[0, body], bodies[1, body], bodies[2, body]


@inlined
def _offset(point: Any, others: Any) -> Any:
    return others[0] - point[0], others[1] - point[1], others[2] - point[2]


@inlined
def _squared(offset: Any, softening2: Any) -> Any:
    return offset[0] * offset[0] + softening2 + offset[1] * offset[1] + offset[2] * offset[2]


@inlined
def _plus(sums: Any, factor: Any, offset: Any) -> Any:
    return sums[0] + factor * offset[0], sums[1] + factor * offset[1], sums[2] + factor * offset[2]


@inlined
def _to_inverse_cubes(out: Any, first: int, stop: int) -> None:
    """r² becomes r⁻³, in place, for an even number of vectors."""
    width = lanes(out)
    for at in range(first, stop, 2 * width):
        store(out, at, _first_way(load(out, at)))
        store(out, at + width, _second_way(load(out, at + width)))


@inlined
def _within_vector(bodies: Any, at: int, stop: int, softening2: Any, out: Any, base: int) -> None:
    """Sets the accelerations that the bodies of one vector give each other."""
    stride = bodies.shape[1]
    targets = _vectors(bodies, at, stride)
    zero = filled(targets[0], 0.0)
    sums = (zero, zero, zero)
    for body in range(at, stop):
        offset = _offset(_point(bodies, body), targets)
        # A body's offset from itself is zero, so any finite distance gives it no force.
        squared = one_at(_squared(offset, softening2), body - at)
        sums = _plus(sums, _first_way(squared) * -bodies[3, body], offset)
    _store_vectors(out, base + at, stride, sums)


@inlined
def _pair_off(
    bodies: Any, body: int, first: int, stop: int, softening2: Any, out: Any, base: int
) -> None:
    """Two bodies against a range of others, with the reactions on those.

    Three short loops beat one: a pair's whole chain of dependent operations is longer than the
    processor looks ahead.
    """
    stride, width = bodies.shape[1], lanes(bodies)
    one, two = _point(bodies, body), _point(bodies, body + 1)
    slot = scratch = base + 3 * stride
    for at in range(first, stop, width):
        others = _vectors(bodies, at, stride)
        store(out, slot, _squared(_offset(one, others), softening2))
        store(out, slot + width, _squared(_offset(two, others), softening2))
        slot += 2 * width
    _to_inverse_cubes(out, scratch, slot)
    push_one, push_two = -bodies[3, body], -bodies[3, body + 1]
    zero = filled(load(bodies, 0), 0.0)
    on_one = on_two = (zero, zero, zero)
    for at in range(first, stop, width):
        others, pulls = _vectors(bodies, at, stride), load(bodies, at + 3 * stride)
        factor, offset = load(out, scratch), _offset(one, others)
        on_one = _plus(on_one, factor * pulls, offset)
        reaction = _plus(_vectors(out, base + at, stride), factor * push_one, offset)
        factor, offset = load(out, scratch + width), _offset(two, others)
        on_two = _plus(on_two, factor * pulls, offset)
        _store_vectors(out, base + at, stride, _plus(reaction, factor * push_two, offset))
        scratch += 2 * width
    for component in range(3):
        out.flat[base + component * stride + body] += total(on_one[component])
        out.flat[base + component * stride + body + 1] += total(on_two[component])


@njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _share(bodies: Any, count: int, softening2: Any, out: Any, worker: int, workers: int) -> None:
    """One worker's pairs: those whose first body is in every `workers`-th vector."""
    width, base, block = lanes(bodies), worker * out.shape[1], BLOCK_BYTES // bodies.itemsize
    for at in range(base, base + 3 * bodies.shape[1], width):
        store(out, at, filled(load(bodies, 0), 0.0))
    for at in range(worker * width, count, workers * width):
        _within_vector(bodies, at, min(at + width, count), softening2, out, base)
    for first in range(0, count, block):
        stop = min(first + block, count)
        for at in range(worker * width, stop - width, workers * width):
            for body in range(at, at + width, 2):
                _pair_off(bodies, body, max(first, at + width), stop, softening2, out, base)


_share_apart = apart(_share)


@inlined
def serial(bodies: Any, count: int, softening2: Any, out: Any) -> None:
    _share_apart((bodies, count, softening2, out, 0, 1))


@njit(parallel=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
def parallel(bodies: Any, count: int, softening2: Any, out: Any) -> None:
    workers = out.shape[0]
    for worker in prange(workers):
        _share_apart((bodies, count, softening2, out, np.int64(worker), workers))
    for other in range(1, workers):  # In a fixed order, so that a run repeats to the last bit.
        for at in range(0, 3 * bodies.shape[1], lanes(bodies)):
            store(out, at, load(out, at) + load(out, other * out.shape[1] + at))
