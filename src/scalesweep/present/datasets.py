"""`scalesweep.open_sweep`: a sweep with its outputs, as one xarray dataset."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from scalesweep.analysis.columns import column_of_a_parameter
from scalesweep.analysis.table import build_tables
from scalesweep.core.wording import label, listing
from scalesweep.present.gridded import over_its_axes
from scalesweep.store.datasets import with_indexes
from scalesweep.store.format import SWEEPS, StoreError, sweep_of
from scalesweep.store.stacks import outputs_over
from scalesweep.store.unfinished import latest_manifest


def open_sweep(
    results: str | os.PathLike[str] = "results",
    name: str | None = None,
    where: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """A sweep's times, metrics and outputs, over its axes. Outputs are read when they are used.

    `name` may be left out if there is one sweep, or `results` is its NAME.zarr. An output whose
    shape differs between points is padded with NaN.

    `where` chooses points first, which then keep their own shapes:

        open_sweep("results", "heat", {"size": 64})["field"].sel(variant="tuned").plot()
    """
    folder = Path(results).expanduser().absolute()
    if name is None and folder.match(f"{SWEEPS}/*.zarr"):
        folder, name = folder.parents[1], sweep_of(folder)
    manifest = latest_manifest(folder)
    names = [sweep.name for sweep in manifest.sweeps]
    if name is None and not names[1:]:
        name = names[0]
    if name is None or name not in names:
        asked = "Name a sweep" if name is None else f"There is no sweep '{name}'"
        raise StoreError(f"{asked} in {folder}. It has {listing(map(repr, names), 12)}.")
    (table,) = build_tables(manifest.only(name), folder)
    arrays = over_its_axes(table)
    attributes = arrays.attributes | {
        "fixed": json.dumps(arrays.attributes["fixed"])
    }  # For netCDF.
    dataset = xr.Dataset(arrays.variables, arrays.coordinates, attributes)
    for parameter, value in (where or {}).items():
        dataset = _chosen(dataset, column_of_a_parameter(parameter), value)
    outputs = outputs_over(dataset["store"], list(map(str, {*dataset.variables, *dataset.dims})))
    return with_indexes(dataset.assign_coords(outputs.coords).assign(outputs.data_vars))


def _chosen(dataset: xr.Dataset, parameter: str, value: Any) -> xr.Dataset:
    """A dimension that has one place left is dropped, as `sel` would."""
    if parameter not in dataset.coords:
        raise StoreError(
            f"'{parameter}' is not swept, only {listing(map(repr, dataset.coords), 12)}."
        )
    values = np.atleast_1d(dataset[parameter].values).tolist()
    places = [
        at for at, each in enumerate(values) if label(value) == each or str(label(value)) == each
    ]
    if not places:
        known = listing(map(repr, dict.fromkeys(values)), 12)
        raise StoreError(f"No point has {parameter} = {value!r}, only {known}.")
    return dataset.isel(dict.fromkeys(dataset[parameter].dims, places if places[1:] else places[0]))
