"""Points and sweeps as xarray datasets."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import xarray as xr
from zarr.storage import MemoryStore, ZipStore

from scalesweep.core.rounds import FORMAT_VERSION
from scalesweep.file_lock import one_at_a_time
from scalesweep.store.format import dataset_name
from scalesweep.store.locking import WRITING
from scalesweep.store.rounds import noticing_damage, read_round
from scalesweep.store.written import Written


def open_point(
    path: str | os.PathLike[str], variables: Collection[str] | None = None
) -> xr.Dataset:
    """Reads a point's store into memory: all of it, or those of `variables` that it has."""
    read_round(Path(path), verify=variables is None)
    with noticing_damage(Path(path)), ZipStore(Path(path), mode="r") as store:
        # Nothing is decoded, so that `days` stay numbers.
        dataset = xr.open_zarr(
            store, consolidated=False, zarr_format=2, chunks=None, decode_cf=False
        )
        listed = (array.attrs.pop("coordinates", "") for array in dataset.variables.values())
        dataset = with_indexes(dataset.set_coords(sorted(set(" ".join(listed).split()))))
        if variables is not None:
            dataset = dataset[[name for name in variables if name in dataset.variables]]
        return dataset.load()


def with_indexes(dataset: xr.Dataset) -> xr.Dataset:
    """So that `sel` takes every coordinate that lies along one dimension."""
    for name, coordinate in dataset.coords.items():
        if coordinate.ndim == 1 and name not in dataset.xindexes:
            dataset = dataset.set_xindex([name])
    return dataset


def write_sweep(results: Path, sweep: str, dataset: xr.Dataset) -> None:
    files = {f"{dataset_name(sweep)}/{name}": part for name, part in _as_files(dataset).items()}
    with one_at_a_time(WRITING):
        written = Written(results)
        written.require_room(files)
        written.remove_dataset(dataset_name(sweep))
        written.write(files)


def _as_files(dataset: xr.Dataset) -> dict[str, bytes]:
    """The group's own files come last, so that a half-written dataset does not open."""
    held: dict[str, Any] = {}
    # Zarr 2 is the format whose text arrays and consolidated metadata open without a warning.
    dataset = dataset.assign_attrs(format_version=FORMAT_VERSION)
    dataset.to_zarr(MemoryStore(held), mode="w", zarr_format=2, consolidated=True)
    return {name: held[name].to_bytes() for name in sorted(held, key=lambda n: "/" not in n)}
