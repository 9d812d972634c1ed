"""Accelerations in explicit SIMD, each pair computed once.

`bodies` has the rows x, y, z and G·m, padded to whole vectors with massless bodies far away.
Each worker's row of `out` holds three such rows of accelerations, then scratch space. The result is
left in the first worker's.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from scalesweep.devices import simd
from scalesweep.devices.simd import filled, lanes, load, one_at, store, total

SYMMETRY_FROM = 32
"""Below this many bodies, the sums across lanes cost more than the halved work saves."""
BLOCK_BYTES = 3072
"""Of each of the nine rows that the inner loops stream through, so that they stay in L1."""
SCRATCH = 4096
"""Elements: enough for a block, and for all the pairs of fewer than SYMMETRY_FROM bodies."""
PAIRS_PER_WORKER = 12_000
"""Fewer do not repay a parallel region."""

# Without Numba's runtime there is no reference counting, which would cost more than few bodies do.
_inlined = njit(forceinline=True, error_model="numpy", _nrt=False)
_compiled = njit(error_model="numpy", _nrt=False)


def workers_for(count: int, threads: int) -> int:
    return max(1, min(threads, count * count // 2 // PAIRS_PER_WORKER))


@_inlined
def refined_inverse_cube(squared: Any, estimate: Any, terms: int) -> Any:
    """With e = 1 - r²y², r⁻³ = y³(1 - e)^(-3/2). Each term of that series gains y's bits again."""
    square = estimate * estimate
    miss = 1.0 - squared * square
    cube = square * estimate
    series = filled(miss, (0.0, 3 / 2, 15 / 8, 35 / 16, 315 / 128)[terms])
    if terms > 3:
        series = series * miss + 35 / 16
    if terms > 2:
        series = series * miss + 15 / 8
    if terms > 1:
        series = series * miss + 3 / 2
    return cube * (series * miss + 1.0)


def series_terms(estimate_bits: int, itemsize: int) -> int:
    return {(12, 8): 4, (14, 8): 3, (12, 4): 2, (14, 4): 1}[estimate_bits, itemsize]


@_inlined
def _by_divider(squared: Any, bodies: Any) -> Any:
    return 1.0 / (squared * simd.sqrt(squared))


@_inlined
def _by_estimate(squared: Any, bodies: Any) -> Any:
    terms = _DOUBLE_TERMS if lanes(bodies) == simd.VECTOR_BYTES // 8 else _SINGLE_TERMS
    return refined_inverse_cube(squared, simd.rsqrt_estimate(squared), terms)


_DOUBLE_TERMS, _SINGLE_TERMS = (series_terms(simd.ESTIMATE_BITS or 12, size) for size in (8, 4))
# Vectors are taken in twos. With AVX2 one goes to the divider, which would otherwise idle.
_first_way, _second_way = {
    "avx512": (_by_estimate, _by_estimate),
    "avx2": (_by_divider, _by_estimate),
    "portable": (_by_divider, _by_divider),
}[simd.INSTRUCTIONS]


@_inlined
def _vectors(rows: Any, at: int, stride: int) -> Any:
    return load(rows, at), load(rows, at + stride), load(rows, at + 2 * stride)


@_inlined
def _store_vectors(rows: Any, at: int, stride: int, vectors: Any) -> None:
    store(rows, at, vectors[0])
    store(rows, at + stride, vectors[1])
    store(rows, at + 2 * stride, vectors[2])


@_inlined
def _point(bodies: Any, body: int) -> Any:
    return bodies[0, body], bodies[1, body], bodies[2, body]


@_inlined
def _offset(point: Any, others: Any) -> Any:
    return others[0] - point[0], others[1] - point[1], others[2] - point[2]


@_inlined
def _squared(offset: Any, softening2: Any) -> Any:
    return offset[0] * offset[0] + softening2 + offset[1] * offset[1] + offset[2] * offset[2]


@_inlined
def _plus(sums: Any, factor: Any, offset: Any) -> Any:
    return sums[0] + factor * offset[0], sums[1] + factor * offset[1], sums[2] + factor * offset[2]


@_inlined
def _minus(sums: Any, factor: Any, offset: Any) -> Any:
    return sums[0] - factor * offset[0], sums[1] - factor * offset[1], sums[2] - factor * offset[2]


@_inlined
def _to_inverse_cubes(out: Any, first: int, stop: int) -> None:
    """r² becomes r⁻³, in place, for an even number of vectors."""
    width = lanes(out)
    for at in range(first, stop, 2 * width):
        store(out, at, _first_way(load(out, at), out))
        store(out, at + width, _second_way(load(out, at + width), out))


@_inlined
def _one_sided(bodies: Any, first: int, stop: int, softening2: Any, out: Any, base: int) -> None:
    """Sets the accelerations that the bodies of a short range give each other."""
    stride, width = bodies.shape[1], lanes(bodies)
    slot = scratch = base + 3 * stride
    for at in range(first, stop, width):
        targets = _vectors(bodies, at, stride)
        for body in range(first, stop):
            squared = _squared(_offset(_point(bodies, body), targets), softening2)
            # A body's offset from itself is zero, so any finite distance gives it no force.
            store(out, slot, one_at(squared, body - at))
            slot += width
    store(out, slot, filled(load(out, 0), 1.0))
    _to_inverse_cubes(out, scratch, slot)
    for at in range(first, stop, width):
        targets = _vectors(bodies, at, stride)
        zero = filled(targets[0], 0.0)
        sums = (zero, zero, zero)
        for body in range(first, stop):
            sums = _minus(
                sums, load(out, scratch) * bodies[3, body], _offset(_point(bodies, body), targets)
            )
            scratch += width
        _store_vectors(out, base + at, stride, sums)


@_inlined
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
    pull_one, pull_two, zero = bodies[3, body], bodies[3, body + 1], filled(load(bodies, 0), 0.0)
    on_one = on_two = (zero, zero, zero)
    for at in range(first, stop, width):
        others, pulls = _vectors(bodies, at, stride), load(bodies, at + 3 * stride)
        factor, offset = load(out, scratch), _offset(one, others)
        on_one = _plus(on_one, factor * pulls, offset)
        reaction = _minus(_vectors(out, base + at, stride), factor * pull_one, offset)
        factor, offset = load(out, scratch + width), _offset(two, others)
        on_two = _plus(on_two, factor * pulls, offset)
        _store_vectors(out, base + at, stride, _minus(reaction, factor * pull_two, offset))
        scratch += 2 * width
    for component in range(3):
        out.flat[base + component * stride + body] += total(on_one[component])
        out.flat[base + component * stride + body + 1] += total(on_two[component])


@_compiled
def _share(bodies: Any, count: int, softening2: Any, out: Any, worker: int, workers: int) -> None:
    """One worker's pairs: those whose first body is in every `workers`-th vector."""
    width, base, block = lanes(bodies), worker * out.shape[1], BLOCK_BYTES // bodies.itemsize
    for at in range(base, base + 3 * bodies.shape[1], width):
        store(out, at, filled(load(bodies, 0), 0.0))
    for at in range(worker * width, count, workers * width):
        _one_sided(bodies, at, min(at + width, count), softening2, out, base)
    for first in range(0, count, block):
        stop = min(first + block, count)
        for at in range(worker * width, stop - width, workers * width):
            for body in range(at, at + width, 2):
                _pair_off(bodies, body, max(first, at + width), stop, softening2, out, base)


@_inlined
def few(bodies: Any, count: int, softening2: Any, out: Any) -> None:
    _one_sided(bodies, 0, count, softening2, out, 0)


@_inlined
def serial(bodies: Any, count: int, softening2: Any, out: Any) -> None:
    _share(bodies, count, softening2, out, 0, 1)


@njit(parallel=True, error_model="numpy")
def parallel(bodies: Any, count: int, softening2: Any, out: Any) -> None:
    workers = out.shape[0]
    for worker in prange(workers):
        _share(bodies, count, softening2, out, np.int64(worker), workers)
    for other in range(1, workers):  # In a fixed order, so that a run repeats to the last bit.
        for at in range(0, 3 * bodies.shape[1], lanes(bodies)):
            store(out, at, load(out, at) + load(out, other * out.shape[1] + at))
