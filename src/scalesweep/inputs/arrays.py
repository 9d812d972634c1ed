"""Arrays from .npy files, in either byte order and memory order. Pickles are never loaded."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

_BLOCK = 1 << 22


def open_array(path: Path) -> np.ndarray:
    """Mapped, not read, so that a process touches only its own part."""
    array: np.ndarray = np.lib.format.open_memmap(path, mode="r")
    return array


def checked_shape(
    key: str,
    path: Path,
    *,
    dimensions: Collection[int],
    dtype: str,
    shape: Sequence[int] | None = None,
) -> tuple[int, ...]:
    """The shape of an array that is fit for use as `dtype`, or a ValueError with the cause."""
    name = f"{key} = {path}"
    try:
        array = open_array(path)
    except (ValueError, EOFError, OSError) as error:
        raise ValueError(
            f"{name}: not a whole .npy file of numbers; pickles and .npz are not read ({error})"
        ) from None
    allowed = "biufc" if np.dtype(dtype).kind == "c" else "biuf"
    if array.dtype.kind not in allowed:
        raise ValueError(f"{name}: holds {array.dtype}, which cannot be used as {dtype}")
    if array.ndim not in dimensions or array.size == 0:
        wanted = " or ".join(map(str, dimensions))
        raise ValueError(f"{name}: has shape {array.shape}, but needs {wanted} axes, none empty")
    if shape is not None and array.shape != tuple(shape):
        raise ValueError(f"{name}: has shape {array.shape}, but shape {tuple(shape)} is asked for")
    rows = max(1, _BLOCK * len(array) // array.size)
    for start in range(0, len(array), rows):
        with np.errstate(over="ignore"):
            bad = np.argwhere(~np.isfinite(array[start : start + rows].astype(dtype)))
        if len(bad):
            index = (int(bad[0, 0]) + start, *map(int, bad[0, 1:]))
            value = "NaN" if np.isnan(array[index]) else f"{array[index]}, which is past {dtype},"
            raise ValueError(f"{name}: holds {value} at index {index}")
    return array.shape
