"""Tables as summary.csv and as datasets over a sweep's axes."""

import csv
import io
import math
from typing import Any

import numpy as np
import xarray as xr

from scalesweep.analysis.table import Table, columns
from scalesweep.store.manifest import DETAIL_COLUMNS, MEASURED_COLUMNS

_UNITS_BY_ENDING = {"seconds": "s", "seconds_low": "s", "seconds_high": "s", "_mb": "MB"}


def summary_csv(tables: list[Table]) -> str:
    text, names = io.StringIO(), columns(tables)
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for t in tables for row in t.rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; the apostrophe keeps it text."""
    if isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return None if isinstance(value, float) and math.isnan(value) else value


def unit_of(table: Table, name: str) -> str:
    usual = (unit for ending, unit in _UNITS_BY_ENDING.items() if name.endswith(ending))
    return table.sweep.study.units.get(name) or next(usual, "")


def _array(values: list[Any]) -> np.ndarray:
    numeric = all(isinstance(value, int | float) for value in values)
    array = np.array(values) if numeric else np.array([], object)
    return array if array.dtype != object else np.array([_text(value) for value in values], str)


def _text(value: Any) -> str:
    return "" if value is None or value != value else str(value)


def sweep_dataset(table: Table) -> xr.Dataset:
    """A dimension per grid parameter, and one for the zipped ones. Excluded cells are empty."""
    dims, coords, places, shape = [], {}, [], []
    for axis in table.sweep.axes:
        keys = [tuple(row[name] for name in axis) for row in table.rows]
        positions = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        dim = "_".join(axis)
        while len(axis) > 1 and dim in (*table.parameters, *table.metrics):
            dim += "_zip"
        for name, values in zip(axis, zip(*positions, strict=True), strict=True):
            coords[name] = (dim, _array(list(values)), {"units": unit_of(table, name)})
        dims.append(dim)
        shape.append(len(positions))
        places.append([positions[key] for key in keys])
    variables = {}
    names = ("id", "store", "status", "message", *MEASURED_COLUMNS, *table.metrics, *DETAIL_COLUMNS)
    for name in names:
        column = _array([row.get(name, math.nan) for row in table.rows])
        is_text = column.dtype.kind == "U"
        cells = np.full(shape, "" if is_text else np.nan, column.dtype if is_text else float)
        cells[tuple(places)] = column if places else column[0]
        variables[name.replace("/", "_")] = (dims, cells, {"units": unit_of(table, name)})
    constant = [n for n in table.parameters if len({row[n] for row in table.rows}) == 1]
    attributes = {
        "sweep": table.sweep.name,
        "study": table.sweep.study.name,
        "fixed": {name: table.rows[0][name] for name in constant if name not in coords},
    }
    return xr.Dataset(variables, coords, attributes)
