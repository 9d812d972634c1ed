"""Points and sweeps as xarray datasets."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

import xarray as xr
from zarr.storage import ZipStore

from scalesweep.model.rounds import FORMAT_VERSION
from scalesweep.store.format import file_name
from scalesweep.store.rounds import noticing_damage, read_round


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


def write_sweeps(results: Path, sweeps: Mapping[str, xr.Dataset]) -> None:
    """Replaces results/sweeps, so that a sweep which left the config leaves no table."""
    partial, final = results / ".partial" / "sweeps", results / "sweeps"
    shutil.rmtree(partial, ignore_errors=True)
    for name, dataset in sweeps.items():
        dataset.attrs["format_version"] = FORMAT_VERSION
        # Zarr 2 is the format whose text arrays and consolidated metadata open without a warning.
        dataset.to_zarr(partial / "next", mode="w", zarr_format=2, consolidated=True)
        (partial / "next").rename(partial / f"{file_name(name)}.zarr")
    shutil.rmtree(final, ignore_errors=True)
    partial.rename(final)
