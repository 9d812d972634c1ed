"""Arrays for vector loops."""

import numpy as np

_PAGE_BYTES = 4096


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a page.

    No vector then straddles two cache lines. A load also waits for a recent store to the same place
    in another page, and how often that happens no longer depends on malloc.
    """
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.zeros(size + _PAGE_BYTES, np.uint8)
    return raw[-raw.ctypes.data % _PAGE_BYTES :][:size].view(dtype).reshape(shape)
