"""A sweep as an xarray dataset over its axes."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from scalesweep.analysis.columns import column_of_a_parameter
from scalesweep.analysis.table import SweepTable, build_tables
from scalesweep.core.wording import label, listing
from scalesweep.present.files import as_rows, column_names
from scalesweep.store.datasets import with_indexes
from scalesweep.store.format import StoreError
from scalesweep.store.stacks import outputs_over
from scalesweep.store.unfinished import latest_manifest


def open_sweep(
    results: str | os.PathLike[str] = "results",
    name: str | None = None,
    where: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """A sweep's times, metrics and outputs, over its axes. Outputs are read when they are used.

    `name` may be left out if there is only one sweep. An output whose shape differs between
    points is padded with NaN. `where` chooses points first, which then keep their own shapes:

        open_sweep("results", "heat", {"size": 64})["field"].sel(variant="tuned").plot()
    """
    folder = Path(results).expanduser().absolute()
    manifest = latest_manifest(folder)
    names = [sweep.name for sweep in manifest.sweeps]
    if name is None and not names[1:]:
        name = names[0]
    if name is None or name not in names:
        asked = "Name a sweep" if name is None else f"There is no sweep '{name}'"
        raise StoreError(f"{asked} in {folder}. It has {listing(map(repr, names), 12)}.")
    (table,) = build_tables(manifest.only(name), folder)
    dataset = sweep_dataset(table)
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


def _array(values: list[Any]) -> np.ndarray:
    numeric = all(isinstance(value, int | float) for value in values)
    array = np.array(values) if numeric else np.array([], object)
    return array if array.dtype != object else np.array([_text(value) for value in values], str)


def _text(value: Any) -> str:
    return "" if value is None or value != value else str(value)


def _variable_name(column: str, taken: list[str]) -> str:
    """To Zarr, a slash starts a group."""
    name = column.replace("/", "_").replace("\\", "_")
    while name != column and name in taken:
        name += "_"
    return name


@dataclass
class _Frame:
    """Where a sweep's rows lie in its dataset."""

    sizes: dict[str, int] = field(default_factory=dict)
    coords: dict[str, Any] = field(default_factory=dict)
    places: list[list[int]] = field(default_factory=list)

    def add(
        self, dim: str, names: list[str], rows: list[dict[str, Any]], table: SweepTable
    ) -> None:
        keys = [tuple(row[name] for name in names) for row in rows]
        positions = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        for name, values in zip(names, zip(*positions, strict=True), strict=True):
            self.coords[name] = (dim, _array(list(values)), {"units": table.column(name).unit})
        self.sizes[dim] = len(positions)
        self.places.append([positions[key] for key in keys])


def sweep_dataset(table: SweepTable) -> xr.Dataset:
    """A dimension per grid parameter, and one for the zipped ones. Excluded cells are empty.

    A sparse sweep has one dimension, along its points.
    """
    rows, columns, frame = as_rows([table]), column_names([table]), _Frame()
    for axis in [table.sweep.swept] if table.sweep.is_sparse else table.sweep.axes:
        axis = list(map(column_of_a_parameter, axis))
        dim = "point" if table.sweep.is_sparse else "_".join(axis)
        while [dim] != axis and dim in columns:
            dim += "_zip"
        frame.add(dim, axis, rows, table)
    dims, shape, coords, places = (
        list(frame.sizes),
        list(frame.sizes.values()),
        frame.coords,
        frame.places,
    )
    variables: dict[str, Any] = {}
    for name in columns:
        if name not in ("sweep", "study", "machine", *map(column_of_a_parameter, table.parameters)):
            column = _array([row.get(name, math.nan) for row in rows])
            is_text = column.dtype.kind == "U"
            cells = np.full(shape, "" if is_text else np.nan, column.dtype if is_text else float)
            cells[tuple(places)] = column if places else column[0]
            variables[_variable_name(name, [*variables, *columns, *dims])] = (
                dims,
                cells,
                {"units": table.column(name).unit},
            )
    attributes = {
        "sweep": table.sweep.name,
        "study": table.sweep.study.name,
        "machine": table.machine,
        "fixed": {name: value for name, value in table.constant.items() if name not in coords},
    }
    return xr.Dataset(variables, coords, attributes)
