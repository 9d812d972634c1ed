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
    path = Path(path)
    read_round(path, verify=variables is None)
    with noticing_damage(path), ZipStore(path, mode="r") as store:
        dataset = xr.open_zarr(
            store, consolidated=False, zarr_format=2, chunks=None, decode_cf=False
        )
        dataset = _with_coordinates(dataset)
        if variables is not None:
            dataset = dataset[[name for name in variables if name in dataset.variables]]
        return dataset.load()


def _with_coordinates(dataset: xr.Dataset) -> xr.Dataset:
    """Indexed, so that `sel` takes them. Nothing else is decoded, so `days` stay numbers."""
    listed = (array.attrs.pop("coordinates", "") for array in dataset.variables.values())
    for name in sorted(set(" ".join(listed).split())):
        dataset = dataset.set_coords(name).set_xindex(name)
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
