"""Rows as the page's tables show them."""

import math
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.evidence import is_number
from scalesweep.analysis.export import unit_of
from scalesweep.analysis.table import Table
from scalesweep.wording import byte_count, duration, number

_HEADINGS = {
    "seconds": "time",
    "seconds_low": "95% from",
    "seconds_high": "to",
    "compile_seconds": "compile",
    "return_seconds": "returns after",
    "peak_memory_mb": "peak memory",
    "device_memory_mb": "device memory",
    "cpu_ratio": "CPU/wall",
    "timing_flags": "flags",
}
_WITH_OWN_UNIT = {
    "s": duration,
    "B": byte_count,
    "MB": lambda value: byte_count(value * 1e6),
    "B/s": lambda value: f"{byte_count(value)}/s",
    "share": lambda value: f"{value:.1%}",
}


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None
    """What it sorts by, if it is a number."""


@dataclass(frozen=True)
class Grid:
    headings: list[str]
    rows: list[list[Cell]]


def cell(value: Any, unit: str = "") -> Cell:
    if not is_number(value):
        return Cell("" if value is None or value != value else str(value))
    if not math.isfinite(value):
        return Cell(str(value), math.copysign(1e308, value))
    exact = f"{value:,}" if isinstance(value, int) else number(value)
    return Cell(
        _WITH_OWN_UNIT[unit](value) if unit in _WITH_OWN_UNIT else exact, float(f"{value:.6g}")
    )


def point_grid(table: Table, ceiling_shares: dict[str, float]) -> Grid:
    names = [
        *table.sweep.swept,
        "status",
        "seconds",
        "seconds_low",
        "seconds_high",
        "error",
        "compile_seconds",
    ]
    names += [
        "return_seconds",
        "peak_memory_mb",
        "device_memory_mb",
        "cpu_ratio",
        "timing_flags",
        *table.metrics,
    ]
    names += ["ran_on"] * (len({row["ran_on"] for row in table.timed}) > 1)
    headings, columns = [], []
    for name in names:
        unit = unit_of(table, name)
        if name in table.parameters:  # A parameter is shown as it was given, never rounded.
            column = [
                Cell(
                    "" if row[name] is None else str(row[name]), cell(row[name]).order and row[name]
                )
                for row in table.rows
            ]
        elif name == "status":
            column = [
                Cell(
                    "unchecked" if row[name] == "ok" and not is_number(row["error"]) else row[name]
                )
                for row in table.rows
            ]
        else:
            column = [cell(row.get(name), unit) for row in table.rows]
        if any(entry.text for entry in column):
            shown_unit = unit and (name in table.parameters or unit not in _WITH_OWN_UNIT)
            headings.append(_HEADINGS.get(name, name) + (f" ({unit})" if shown_unit else ""))
            columns.append(column)
        if name == "error" and ceiling_shares:
            headings.append("of ceiling")
            columns.append([cell(ceiling_shares.get(row["id"]), "share") for row in table.rows])
    return Grid(headings, [list(row) for row in zip(*columns, strict=True)])
