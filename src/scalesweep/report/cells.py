"""Rows as the page's tables show them."""

import math
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.export import as_rows, metric_columns, unit_of
from scalesweep.analysis.resources import speedups
from scalesweep.analysis.results import Result
from scalesweep.analysis.table import Table, is_number
from scalesweep.model.rounds import PAUSES
from scalesweep.wording import byte_count, duration, factor, number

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
    results, rows = table.results, as_rows([table])

    def measured(*names: str) -> list[tuple[str, list[Cell]]]:
        return [_measured_column(table, name, [row.get(name) for row in rows]) for name in names]

    statuses = ["unchecked" if r.status == "ok" and not r.is_checked else r.status for r in results]
    columns = [
        *(_parameter_column(table, name) for name in table.sweep.swept),
        ("status", [Cell(status) for status in statuses]),
        ("verdict", [Cell(r.standing.verdict if r.standing else "") for r in results]),
        *measured("seconds", "seconds_low", "seconds_high"),
        ("mean", [cell(r.mean_seconds if PAUSES in r.flags else None, "s") for r in results]),
        ("over the best", [_relative(result) for result in results]),
        *_scaling_columns(table),
        *measured("error"),
        ("of ceiling", [cell(ceiling_shares.get(result.id), "share") for result in results]),
        *measured("compile_seconds", "return_seconds", "peak_memory_mb", "device_memory_mb"),
        *measured("cpu_ratio", "timing_flags", *metric_columns(table)),
    ]
    if len({result.ran_on for result in table.timed}) > 1:
        columns += measured("ran_on")
    filled = [(heading, cells) for heading, cells in columns if any(c.text for c in cells)]
    by_row = zip(*(cells for _, cells in filled), strict=True)
    return Grid([heading for heading, _ in filled], [list(row) for row in by_row])


def _scaling_columns(table: Table) -> list[tuple[str, list[Cell]]]:
    if not (gains := speedups(table)):
        return []
    found = [gains.get(result) for result in table.results]
    return [
        ("cores", [cell(result.cores) for result in table.results]),
        ("speed-up", [cell(gain and gain.value) for gain in found]),
        ("efficiency", [cell(gain and gain.efficiency, "share") for gain in found]),
    ]


def _relative(result: Result) -> Cell:
    if result.standing is None:
        return Cell("")
    ratio = result.standing.relative
    text = "1" if result.standing.verdict == "best" else factor(ratio.value, ratio.low, ratio.high)
    return Cell(text, float(f"{ratio.value:.6g}"))


def _parameter_column(table: Table, name: str) -> tuple[str, list[Cell]]:
    """A parameter is shown as it was given, never rounded."""
    values, unit = [result[name] for result in table.results], unit_of(table, name)
    cells = [Cell("" if v is None else str(v), v if is_number(v) else None) for v in values]
    return f"{name} ({unit})" if unit else name, cells


def _measured_column(table: Table, name: str, values: list[Any]) -> tuple[str, list[Cell]]:
    heading, unit = _HEADINGS.get(name, name), unit_of(table, name)
    if unit and unit not in _WITH_OWN_UNIT:
        heading += f" ({unit})"
    return heading, [cell(value, unit) for value in values]
