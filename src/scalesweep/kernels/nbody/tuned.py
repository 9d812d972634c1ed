"""Accelerations in explicit SIMD, each pair computed once.

`bodies` starts with the rows x, y, z and G·m, padded to whole vectors with far, massless bodies.
Each worker's row of `out` holds three such rows of accelerations, then scratch space. The result is
left in the first worker's.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from scalesweep.devices.linking import apart
from scalesweep.devices.simd import filled, inlined, lanes, load, store
from scalesweep.kernels.nbody.pair_loops import pair_off, within_vector

BLOCK_BYTES = 3072
"""Of each of the nine rows that the inner loops stream through, so that they stay in L1."""
SCRATCH = 4096
"""Elements: enough for two bodies against a block."""
PAIRS_PER_WORKER = 12_000
"""Fewer do not repay a parallel region."""


def workers_for(count: int, threads: int) -> int:
    return max(1, min(threads, count * count // 2 // PAIRS_PER_WORKER))


@njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _share(bodies: Any, count: int, softening2: Any, out: Any, worker: int, workers: int) -> None:
    """One worker's pairs: those whose first body is in every `workers`-th vector."""
    width, base, block = lanes(bodies), worker * out.shape[1], BLOCK_BYTES // bodies.itemsize
    for at in range(base, base + 3 * bodies.shape[1], width):
        store(out, at, filled(load(bodies, 0), 0.0))
    for at in range(worker * width, count, workers * width):
        within_vector(bodies, softening2, out, base, (at, min(at + width, count)))
    for first in range(0, count, block):
        stop = min(first + block, count)
        for at in range(worker * width, stop - width, workers * width):
            later = max(first, at + width)
            for body in range(at, at + width, 2):
                pair_off(bodies, softening2, out, base, (body, body + 1, later, stop))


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
