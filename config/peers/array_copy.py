"""A plain copy into an existing array, on all of the point's cores: the floor for a stencil."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from scalesweep import Trial


def prepare(size: int = 4096, threads: int = 1) -> Trial:
    source = np.random.default_rng(0).random((size, size))
    target = np.zeros_like(source)
    pool = ThreadPoolExecutor(threads)
    targets, sources = np.array_split(target, threads), np.array_split(source, threads)

    def run() -> np.ndarray:
        list(pool.map(np.copyto, targets, sources))
        return target

    return Trial(
        run=run,
        expected=lambda: source,
        bytes_moved=2 * source.nbytes,
        working_set_bytes=2 * source.nbytes,
    )
