"""Writing a point's arrays, each process its own shards."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from scalesweep.interface import Output


def write_arrays(
    group: Path, outputs: Mapping[str, Output], leader: bool, barrier: Callable[[], None]
) -> None:
    if leader:
        for name, output in outputs.items():
            _create(group / name, output)
    barrier()
    for name, output in outputs.items():
        if _is_spread(output.data):
            array = _open(group / name)
            for shard in output.data.addressable_shards:
                if shard.replica_id == 0:
                    _write_block(array, shard.index, np.asarray(shard.data))
        elif leader:
            block = np.asarray(output.data)
            _write_block(_open(group / name), (slice(None),) * block.ndim, block)


def _is_spread(data: Any) -> bool:
    return not getattr(data, "is_fully_addressable", True)


def _open(path: Path) -> Any:
    array = zarr.open_array(path, mode="r+", zarr_format=2)
    return array.with_config({"write_empty_chunks": True})


def _create(path: Path, output: Output) -> None:
    data = output.data
    zarr.create_array(
        path,
        shape=tuple(output.shape or data.shape),
        dtype=data.dtype,
        # One chunk per shard, so that no two processes write the same file.
        chunks=data.sharding.shard_shape(data.shape) if _is_spread(data) else "auto",
        compressors=None,
        fill_value=None,
        zarr_format=2,
        attributes={
            "_ARRAY_DIMENSIONS": list(output.dims),
            "units": output.units,
            "timing": int(output.timing),
        },
    )


def _write_block(array: Any, index: tuple[slice, ...], block: np.ndarray) -> None:
    starts = [part.start or 0 for part in index]
    lengths = [
        min(n, end - at) for n, end, at in zip(block.shape, array.shape, starts, strict=True)
    ]
    if all(length > 0 for length in lengths):
        place = tuple(slice(at, at + n) for at, n in zip(starts, lengths, strict=True))
        array[place] = block[tuple(slice(n) for n in lengths)]
