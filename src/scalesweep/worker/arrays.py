"""Writing a round's arrays as uncompressed Zarr 2, each process its own shards.

Such an array is two small JSON files and its chunks' raw bytes. Importing the library for that
would take longer than many a whole round.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from scalesweep.interface import Output
from scalesweep.worker.plain_arrays import PlainArray, np

CHUNK_BYTES = 8_000_000


def write_arrays(
    group: Path,
    outputs: Mapping[str, Output],
    leader: bool = True,
    barrier: Callable[[], None] = lambda: None,
) -> None:
    if leader:
        for name, output in outputs.items():
            _describe(group / name, output, _coordinates(name, outputs))
    barrier()
    for name, output in outputs.items():
        if _is_spread(output.data):
            _write_shards(group / name, output)
        elif not leader or not output.data.size:
            continue
        elif isinstance(output.data, PlainArray):
            _write_chunk(group / name, [0] * output.data.ndim, output.data)
        else:
            _write_chunks(group / name, output)


def _is_spread(data: Any) -> bool:
    return not getattr(data, "is_fully_addressable", True)


def _shape(output: Output) -> list[int]:
    return [int(length) for length in output.shape or output.data.shape]


def _chunk_shape(output: Output) -> list[int]:
    data = output.data
    if _is_spread(data):  # One chunk per shard, so that no two processes write the same file.
        return list(data.sharding.shard_shape(data.shape))
    if isinstance(data, PlainArray):
        return [max(1, length) for length in data.shape]
    chunk = [max(1, length) for length in _shape(output)]
    for axis, length in enumerate(chunk):
        pieces = math.ceil(math.prod(chunk) * data.dtype.itemsize / CHUNK_BYTES)
        chunk[axis] = math.ceil(length / pieces)
    return chunk


def _coordinates(name: str, outputs: Mapping[str, Output]) -> list[str]:
    """Those of an output that xarray cannot tell by their having a dimension's name."""
    labels = {key: list(output.dims) for key, output in outputs.items() if output.coordinate}
    return [
        key for key, dims in labels.items() if dims != [key] and {*dims} <= {*outputs[name].dims}
    ]


def _describe(folder: Path, output: Output, coordinates: list[str]) -> None:
    layout = {
        "zarr_format": 2,
        "shape": _shape(output),
        "chunks": _chunk_shape(output),
        "dtype": output.data.dtype.str,
        "order": "C",
        "compressor": None,
        "filters": None,
        "fill_value": None,
    }
    given = (output.attributes or {}).items()
    attributes = {f"{name}{'_' * (name in ('timing', 'coordinates'))}": v for name, v in given}
    attributes |= {
        "_ARRAY_DIMENSIONS": list(output.dims),
        "units": output.units,
        "timing": int(output.timing),
    }
    if coordinates:
        attributes["coordinates"] = " ".join(coordinates)
    folder.mkdir(parents=True)
    (folder / ".zarray").write_text(json.dumps(layout))
    (folder / ".zattrs").write_text(json.dumps(attributes, default=_plain, skipkeys=True))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _write_shards(folder: Path, output: Output) -> None:
    chunk, shape = _chunk_shape(output), _shape(output)
    for shard in output.data.addressable_shards:
        starts = [part.start or 0 for part in shard.index]
        inside = all(start < length for start, length in zip(starts, shape, strict=True))
        if shard.replica_id == 0 and inside:
            _write_chunk(folder, np.floor_divide(starts, chunk).tolist(), np.asarray(shard.data))


def _write_chunks(folder: Path, output: Output) -> None:
    chunk = _chunk_shape(output)
    counts = [math.ceil(length / n) for length, n in zip(_shape(output), chunk, strict=True)]
    for place in np.ndindex(*counts):
        part = [slice(at * n, (at + 1) * n) for at, n in zip(place, chunk, strict=True)]
        block = output.data[(*part, ...)]
        if list(block.shape) != chunk:  # A chunk at the edge has the full size too.
            block = np.pad(block, [(0, missing) for missing in np.subtract(chunk, block.shape)])
        _write_chunk(folder, place, block)


def _write_chunk(folder: Path, place: Sequence[int], block: Any) -> None:
    (folder / (".".join(map(str, place)) or "0")).write_bytes(block.tobytes())
