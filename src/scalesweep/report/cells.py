"""Rows as the page's tables show them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scalesweep.findings.phrases import times_alone
from scalesweep.report.rows import RowLinks, status_shown
from scalesweep.stats.ratios import Ratio
from scalesweep.tables.columns import COLUMNS, RESERVED_COLUMNS
from scalesweep.tables.export import added_columns, as_rows, metric_columns, unit_of
from scalesweep.tables.hardware import speedups
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, is_number
from scalesweep.wording import byte_count, duration, number
from scalesweep.worker.report import Status

_WITH_OWN_UNIT = {
    "s": duration,
    "B": byte_count,
    "MB": lambda value: byte_count(value * 1e6),
    "B/s": lambda value: f"{byte_count(value)}/s",
    "share": lambda value: f"{value:.1%}",
}


@dataclass(frozen=True)
class TableCell:
    text: str
    order: float | None = None
    """What it sorts by, if it is a number."""
    link: str = ""


@dataclass(frozen=True)
class PageTable:
    headings: list[str]
    rows: list[list[TableCell]]
    anchors: dict[int, str] = field(default_factory=dict)
    """The ids of rows, by their place."""


def cell(value: Any, unit: str = "") -> TableCell:
    if not is_number(value):
        return TableCell("" if value is None or value != value else str(value))
    if not math.isfinite(value):
        return TableCell(str(value), math.copysign(1e308, value))
    exact = f"{value:,}" if isinstance(value, int) else number(value)
    return TableCell(
        _WITH_OWN_UNIT[unit](value) if unit in _WITH_OWN_UNIT else exact,
        value if isinstance(value, int) else float(f"{value:.4g}"),
    )


def point_grid(
    table: SweepTable,
    ceiling_shares: dict[PointResult, float],
    links: RowLinks,
    labels: Mapping[str, str],
) -> PageTable:
    """Correct points come first."""
    results, rows = table.results, as_rows([table])

    def measured(*names: str) -> list[tuple[str, list[TableCell]]]:
        return [
            _measured_column(table, name, [row.get(name) for row in rows], labels) for name in names
        ]

    columns = [
        *(_parameter_column(table, name, labels) for name in table.sweep.swept),
        ("status", [TableCell(status_shown(result)) for result in results]),
        ("verdict", [TableCell(r.standing.verdict if r.standing else "") for r in results]),
        ("log", [TableCell("log" if log else "", link=log) for log in map(links.log_of, results)]),
        *measured("seconds"),
        *_interval_columns(table, labels),
        ("over the best", [_relative(result) for result in results]),
        *_scaling_columns(table),
        *measured("error"),
        ("of ceiling", [cell(ceiling_shares.get(result), "share") for result in results]),
        *measured("compile_seconds", "return_seconds", "peak_memory_mb", "device_memory_mb"),
        *measured("cpu_ratio", "timing_flags", *metric_columns(table)),
        *measured(*(name for name, each in added_columns([table]).items() if each.heading)),
    ]
    if len({result.ran_on for result in table.timed}) > 1:
        columns += measured("ran_on")
    filled = [(heading, cells) for heading, cells in columns if any(c.text for c in cells)]
    order = sorted(range(len(results)), key=lambda place: results[place].status != Status.OK)
    anchors = (links.anchors.get(results[place]) for place in order)
    return PageTable(
        [heading for heading, _ in filled],
        [[cells[place] for _, cells in filled] for place in order],
        {place: anchor for place, anchor in enumerate(anchors) if anchor},
    )


def _interval_columns(
    table: SweepTable, labels: Mapping[str, str]
) -> list[tuple[str, list[TableCell]]]:
    ends = zip(*(result.interval or (None, None) for result in table.results), strict=True)
    return [
        _measured_column(table, name, list(values), labels)
        for name, values in zip(("seconds_low", "seconds_high"), ends, strict=True)
    ]


def _scaling_columns(table: SweepTable) -> list[tuple[str, list[TableCell]]]:
    if not (gains := speedups(table)):
        return []
    found = [gains.get(result) for result in table.results]
    return [
        ("cores", [cell(result.cores) for result in table.results]),
        (
            "speed-up",
            [_ratio_cell(gain.with_interval) if gain else TableCell("") for gain in found],
        ),
        ("efficiency", [cell(gain and gain.efficiency, "share") for gain in found]),
    ]


def _relative(result: PointResult) -> TableCell:
    if result.standing is None:
        return TableCell("")
    return _ratio_cell(result.standing.relative)


def _ratio_cell(ratio: Ratio) -> TableCell:
    text = number(ratio.value) if ratio.low == ratio.high else times_alone(ratio)
    return TableCell(text, float(f"{ratio.value:.4g}"))


def _parameter_column(
    table: SweepTable, name: str, labels: Mapping[str, str]
) -> tuple[str, list[TableCell]]:
    """A parameter is shown as it was given, never rounded."""
    values, unit = [result[name] for result in table.results], unit_of(table, name)
    cells = [TableCell("" if v is None else str(v), v if is_number(v) else None) for v in values]
    return labels.get(name, f"{name} ({unit})" if unit else name), cells


def _measured_column(
    table: SweepTable, name: str, values: list[Any], labels: Mapping[str, str]
) -> tuple[str, list[TableCell]]:
    ours = added_columns([table]).get(name) or (COLUMNS[name] if name in RESERVED_COLUMNS else None)
    heading, unit = (ours.heading if ours else "") or name, unit_of(table, name)
    if unit and unit not in _WITH_OWN_UNIT:
        heading += f" ({unit})"
    return labels.get(name, heading), [cell(value, unit) for value in values]
