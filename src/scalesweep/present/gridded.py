"""A sweep's rows as arrays over its axes."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scalesweep.analysis.columns import column_of_a_parameter
from scalesweep.analysis.table import SweepTable
from scalesweep.present.files import as_rows, column_names
from scalesweep.store.gridded import Gridded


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
            self.coords[name] = ([dim], _array(list(values)), {"units": table.column(name).unit})
        self.sizes[dim] = len(positions)
        self.places.append([positions[key] for key in keys])


def over_its_axes(table: SweepTable) -> Gridded:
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
    return Gridded(variables, coords, attributes)
