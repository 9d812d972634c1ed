"""Writing sweeps/NAME.zarr. Importing xarray and Zarr would triple the time of each sweep's job."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scalesweep.core.rounds import FORMAT_VERSION
from scalesweep.file_lock import one_at_a_time
from scalesweep.store.format import dataset_name, encoded
from scalesweep.store.locking import WRITING
from scalesweep.store.written import Written

Variable = tuple[list[str], np.ndarray, dict[str, Any]]
"""Its dimensions, values and attributes, as xarray takes them."""


@dataclass(frozen=True)
class Gridded:
    variables: dict[str, Variable]
    coordinates: dict[str, Variable]
    attributes: dict[str, Any]


def write_sweep(results: Path, sweep: str, arrays: Gridded) -> None:
    files = {f"{dataset_name(sweep)}/{name}": part for name, part in _as_zarr(arrays).items()}
    with one_at_a_time(WRITING):
        written = Written(results)
        written.require_room(files)
        written.remove_dataset(dataset_name(sweep))
        written.write(files)


def _as_zarr(arrays: Gridded) -> dict[str, bytes]:
    """The group's own files come last, so that a half-written dataset does not open."""
    chunks, described = {}, dict[str, Any]()
    labels = " ".join(name for name, (dims, *_) in arrays.coordinates.items() if dims != [name])
    for name, (dims, values, attributes) in (arrays.coordinates | arrays.variables).items():
        described[f"{name}/.zarray"] = {
            "zarr_format": 2,
            "shape": values.shape,
            "chunks": values.shape,
            "dtype": values.dtype.str,
            "order": "C",
            "compressor": {"id": "zlib", "level": 1},
            "filters": None,
            "fill_value": "NaN" if values.dtype.kind == "f" else None,
        }
        listed = {"coordinates": labels} if labels and name in arrays.variables else {}
        described[f"{name}/.zattrs"] = attributes | listed | {"_ARRAY_DIMENSIONS": dims}
        chunks[f"{name}/{'.'.join('0' * values.ndim) or 0}"] = zlib.compress(values.tobytes(), 1)
    described[".zattrs"] = arrays.attributes | {"format_version": FORMAT_VERSION}
    described[".zgroup"] = {"zarr_format": 2}
    described |= {".zmetadata": {"zarr_consolidated_format": 1, "metadata": dict(described)}}
    return chunks | {name: encoded(json.dumps(fields)) for name, fields in described.items()}
