"""Tables as rows: summary.csv, a DataFrame, and datasets over a sweep's axes."""

import csv
import io
import json
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scalesweep.analysis.columns import (
    CORES,
    DETAIL,
    LEADING,
    MAIN,
    MEASURED,
    OF_A_SERIES,
    column_of_a_metric,
    column_of_a_parameter,
)
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, build_tables
from scalesweep.present.reasons import message_of, why_excluded
from scalesweep.store.unfinished import latest_manifest

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import xarray as xr


def row_of(result: PointResult, table: SweepTable) -> dict[str, Any]:
    """A result as users get it, by the columns of summary.csv."""
    standing, is_timed = table.standing(result), result.is_timed
    ratio = standing.relative if standing and standing.relative.is_a_factor else None
    row: dict[str, Any] = {name: result.value(name) for name in (*MEASURED, *OF_A_SERIES)}
    row |= zip(("seconds_low", "seconds_high"), result.time_range, strict=True)
    row |= {
        "sweep": table.sweep.name,
        "study": table.sweep.study.name,
        "id": result.id,
        "store": result.store,
        "status": str(result.status),
        "message": message_of(result, table),
        "error_tolerance": result.error_tolerance,
        "measured_rounds": len(result.rounds) if is_timed else math.nan,
        "sample_count": sum(each.samples or 0 for each in result.rounds) if is_timed else math.nan,
        "timing_flags": ", ".join(sorted(table.flags(result))),
        "ran_on": result.ran_on,
        "verdict": standing.verdict if standing else "",
        "excluded": why_excluded(result, table, with_remedy=True),
        "relative": ratio.value if ratio else math.nan,
        "relative_low": ratio.low if ratio else math.nan,
        "relative_high": ratio.high if ratio else math.nan,
        CORES: result.cores,
        "machine": table.machine,
        "within_limits": not result.misses if is_timed else math.nan,
        "on_front": result in table.on_a_front if table.sweep.goal.is_a_trade_off else math.nan,
    }
    row |= {column_of_a_parameter(name): value for name, value in result.values.items()}
    for name, value in result.metrics.items():
        row[column_of_a_metric(name, table.parameters)] = math.nan if value is None else value
    return row


def as_rows(tables: list[SweepTable]) -> list[dict[str, Any]]:
    return [row_of(result, table) for table in tables for result in table.results]


def metric_columns(table: SweepTable) -> list[str]:
    names = dict.fromkeys(name for result in table.results for name in result.metrics)
    return [column_of_a_metric(name, table.parameters) for name in names]


def column_names(tables: list[SweepTable]) -> list[str]:
    parameters = [column_of_a_parameter(name) for table in tables for name in table.parameters]
    metrics = [name for table in tables for name in metric_columns(table)]
    return list(dict.fromkeys([*LEADING, *parameters, *MAIN, *metrics, *DETAIL]))


def records(tables: list[SweepTable]) -> list[dict[str, Any]]:
    """Each row with all the columns, in their order."""
    names = column_names(tables)
    return [{name: row.get(name, math.nan) for name in names} for row in as_rows(tables)]


def load(results: str | os.PathLike[str] = "results") -> "pd.DataFrame":
    """A row per point and sweep, with the columns of summary.csv. It also works in mid-run."""
    import pandas as pd

    tables = build_tables(latest_manifest(Path(results)), Path(results))
    return pd.DataFrame(as_rows(tables), columns=column_names(tables))


def summary_csv(tables: list[SweepTable]) -> str:
    return csv_text([column_names(tables), *(row.values() for row in records(tables))])


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; the apostrophe keeps it text."""
    if isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return None if isinstance(value, float) and math.isnan(value) else value


def strict_json(value: Any) -> str:
    return json.dumps(_without_nan(value), indent=1, ensure_ascii=False)


def _without_nan(value: Any) -> Any:
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _array(values: list[Any]) -> "np.ndarray":
    import numpy as np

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


def sweep_dataset(table: SweepTable) -> "xr.Dataset":
    """A dimension per grid parameter, and one for the zipped ones. Excluded cells are empty.

    A sparse sweep has one dimension, along its points.
    """
    import numpy as np
    import xarray as xr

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
