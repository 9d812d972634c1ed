"""The limits of the host's cores."""

from functools import partial
from typing import Any

import numba
import numpy as np
from numba import njit, prange

from scalesweep.devices.simd import VECTOR_BYTES, filled, lanes, load, store, total
from scalesweep.kernels.ceilings.probe import Probed, shortest_times

_CHAINS = 12
"""Independent sums: enough to cover the latency of two multiply-add units."""
_TURNS = 1 << 20
_TRAFFIC_PER_THREAD = 1 << 28
_REGIONS = 200
_inlined = njit(forceinline=True, _nrt=False)


@njit(_nrt=False)
def _increment(values: Any, first: int, count: int, repeats: int) -> None:
    """In place and in four streams: no kernel that reads and writes has it easier."""
    quarter = count // 4
    for _ in range(repeats):
        for at in range(first, first + quarter, lanes(values)):
            for place in (at, at + quarter, at + 2 * quarter, at + 3 * quarter):
                store(values, place, load(values, place) + 1.0)


@_inlined
def _advanced(four: Any, one: Any) -> Any:
    return four[0] * one + one, four[1] * one + one, four[2] * one + one, four[3] * one + one


@njit(_nrt=False)
def _multiply_add(ones: Any, turns: int) -> float:
    """Counts up by 1·x + 1, from different starts so that the compiler cannot merge the chains."""
    one = load(ones, 0)
    a = (filled(one, -5.5), filled(one, -4.5), filled(one, -3.5), filled(one, -2.5))
    b = (filled(one, -1.5), filled(one, -0.5), filled(one, 0.5), filled(one, 1.5))
    c = (filled(one, 2.5), filled(one, 3.5), filled(one, 4.5), filled(one, 5.5))
    for _ in range(turns):
        a, b, c = _advanced(a, one), _advanced(b, one), _advanced(c, one)
    return float(
        total(a[0] + a[1] + a[2] + a[3] + b[0] + b[1] + b[2] + b[3] + c[0] + c[1] + c[2] + c[3])
    )


@njit(parallel=True)
def _region(values: Any, count: int, repeats: int, ones: Any, turns: int, sums: Any) -> None:
    """One parallel function for every probe, because each takes a second to compile.

    Positive `turns` are taken in float64, and negative ones in float32.
    """
    doubles, singles = ones
    for worker in prange(len(sums)):
        _increment(values, worker * (len(values) // len(sums) // 64 * 64), count, repeats)
        if turns > 0:
            sums[worker] = _multiply_add(doubles, turns)
        elif turns < 0:
            sums[worker] = _multiply_add(singles, -turns)


@njit
def _empty_regions(values: Any, ones: Any, sums: Any) -> None:
    for _ in range(_REGIONS):
        _region(values, np.int64(0), np.int64(0), ones, np.int64(0), sums)


def probe_host(threads: int) -> Probed:
    counts = sorted({threads, *(1 << power for power in range(threads.bit_length()))})
    largest = 1 << (29 if threads <= 8 else 31)
    sizes = [1 << power for power in range(13, largest.bit_length(), 2)]
    values = np.zeros(largest // 8 + 8)
    values = values[-values.ctypes.data % 64 // 8 :][: largest // 8]
    ones = (np.ones(16), np.ones(16, np.float32))
    sums = {(count, name): np.zeros(count) for count in counts for name in ("float64", "float32")}
    touched = 0.0

    def run(count: int, function: Any, *arguments: Any) -> None:
        numba.set_num_threads(count)
        function(values, *arguments)

    def stream(count: int, each: int, repeats: int) -> None:
        nonlocal touched
        touched += count * each * repeats
        run(count, _region, each, repeats, ones, 0, np.zeros(count))

    probes: dict[tuple[int, Any], Any] = {}
    traffic = np.zeros((len(counts), len(sizes)))
    for row, count in enumerate(counts):
        for column, size in enumerate(sizes):
            # A little short: streams that are a power of two apart compete for the same banks.
            each = max(64, size // 8 // count * 29 // 31 // 64 * 64)
            repeats = max(1, _TRAFFIC_PER_THREAD // (16 * each))
            traffic[row, column] = 16 * each * count * repeats
            probes[count, size] = partial(stream, count, each, repeats)
        for name, turns in (("float64", _TURNS), ("float32", -_TURNS)):
            probes[count, name] = partial(run, count, _region, 0, 0, ones, turns, sums[count, name])
        probes[count, "region"] = partial(run, count, _empty_regions, ones, np.zeros(count))
    best = shortest_times(probes)
    additions = {
        name: _CHAINS * _TURNS * VECTOR_BYTES // np.dtype(name).itemsize
        for name in ("float64", "float32")
    }
    errors = [abs(found / additions[name] - 1).max() for (_, name), found in sums.items()]
    return Probed(
        threads=counts,
        working_set=sizes,
        bandwidth=traffic / np.array([[best[count, size] for size in sizes] for count in counts]),
        flops={
            name: np.array([2 * done * c / best[c, name] for c in counts])
            for name, done in additions.items()
        },
        parallel_region=np.array([best[count, "region"] / _REGIONS for count in counts]),
        error=float(max(abs(values.sum() / touched - 1), *errors)),
    )
