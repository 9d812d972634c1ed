"""A point's store as an xarray dataset."""

import os
from collections.abc import Collection
from pathlib import Path

import xarray as xr
from zarr.storage import ZipStore

from scalesweep.store.rounds import noticing_damage, read_round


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
