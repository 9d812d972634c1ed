"""Rows as the page's tables show them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scalesweep.analysis.columns import OF_A_SERIES
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import is_number
from scalesweep.core.report import Status
from scalesweep.core.wording import amount, has_prefixes, number
from scalesweep.present.files import as_rows, metric_columns
from scalesweep.present.rows import RowLinks, status_shown, verdict_shown
from scalesweep.present.words import times_alone
from scalesweep.stats.ratios import Ratio

ROWS_AT_FIRST = 200
_HEADINGS = {
    "seconds": "time",
    "seconds_low": "95% from",
    "seconds_high": "to",
    "compile_seconds": "compile",
    "peak_memory_mb": "peak memory",
    "return_seconds": "returns after",
    "cpu_ratio": "CPU/wall",
    "device_memory_mb": "device memory",
    "timing_flags": "flags",
}


@dataclass(frozen=True)
class TableCell:
    text: str
    order: float | None = None
    """What it sorts by, if it is a number."""
    tone: str = ""


@dataclass(frozen=True)
class PageTable:
    headings: list[str]
    rows: list[list[TableCell]]
    anchors: Sequence[str] = ()
    """The ids of the rows."""
    parameters: Sequence[str] = ()
    """Their names, which a label may hide. They have the first columns."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """By heading, further words by which the filter finds a column."""
    rows_at_first: int = ROWS_AT_FIRST


def cell(value: Any, unit: str = "") -> TableCell:
    if not is_number(value):
        return TableCell("" if value is None or value != value else str(value))
    if not math.isfinite(value):
        return TableCell(str(value), math.copysign(1e308, value))
    exact = f"{value:,}" if isinstance(value, int) else number(value)
    return TableCell(
        amount(value, unit) if has_prefixes(unit) else exact,
        value if isinstance(value, int) else float(f"{value:.4g}"),
    )


def point_grid(
    table: SweepTable,
    ceiling_shares: dict[PointResult, float],
    links: RowLinks,
    labels: Mapping[str, str],
) -> PageTable:
    """What failed or is wrong comes first, and in a long table the recommended point before it."""
    results, rows = table.results, as_rows([table])

    def measured(*names: str) -> list[tuple[str, list[TableCell]]]:
        return [
            _measured_column(table, name, [row.get(name) for row in rows], labels) for name in names
        ]

    goal = table.sweep.goal
    named = [*(each.column for each in goal.objectives), *sorted(goal.limited)]
    shown = {"seconds", "cores", *OF_A_SERIES, *table.sweep.swept}
    asked = [name for name in dict.fromkeys(named) if name not in shown]

    def others(*names: str) -> list[tuple[str, list[TableCell]]]:
        return measured(*(name for name in names if name not in asked))

    columns = [
        *(_parameter_column(table, name, labels) for name in table.sweep.swept),
        (
            "status",
            [
                TableCell(status_shown(result), tone="" if _place_of(result) else "bad")
                for result in results
            ],
        ),
        ("verdict", [TableCell(verdict_shown(r, table)) for r in results]),
        *measured(*asked),
        *measured("seconds"),
        *_interval_columns(table, labels),
        (
            "over the best",
            [_ratio_cell(s.relative if s else None) for s in map(table.standing, results)],
        ),
        *_scaling_columns(table),
        *others("error"),
        ("of ceiling", [cell(ceiling_shares.get(result), "share") for result in results]),
        *others("compile_seconds", "return_seconds", "peak_memory_mb", "device_memory_mb"),
        *others("cpu_ratio", "timing_flags", *metric_columns(table)),
    ]
    if len({result.ran_on for result in table.timed}) > 1:
        columns += measured("ran_on")
    swept = len(table.sweep.swept)
    filled = columns[:swept] + [each for each in columns[swept:] if any(c.text for c in each[1])]
    best = table.main_decision.winner if results[ROWS_AT_FIRST:] else None
    order = sorted(
        range(len(results)), key=lambda at: (results[at] is not best, _place_of(results[at]))
    )
    return PageTable(
        [heading for heading, _ in filled],
        [[cells[place] for _, cells in filled] for place in order],
        [links.anchor(results[place]) for place in order],
        table.sweep.swept,
        {label: name for name, label in labels.items()}
        | {labels.get("seconds", _HEADINGS["seconds"]): "time seconds"},
    )


def _place_of(result: PointResult) -> int:
    if result.was_given_up or result.status in (Status.SKIPPED, Status.PENDING):
        return 2
    return result.status == Status.OK


def _interval_columns(
    table: SweepTable, labels: Mapping[str, str]
) -> list[tuple[str, list[TableCell]]]:
    ends = zip(*(result.interval() or (None, None) for result in table.results), strict=True)
    return [
        _measured_column(table, name, list(values), labels)
        for name, values in zip(("seconds_low", "seconds_high"), ends, strict=True)
    ]


def _scaling_columns(table: SweepTable) -> list[tuple[str, list[TableCell]]]:
    if not any(gains := [result.gain for result in table.results]):
        return []
    return [
        ("cores", [cell(result.cores) for result in table.results]),
        ("speed-up", [_ratio_cell(gain.speedup if gain else None) for gain in gains]),
        ("efficiency", [cell(gain and gain.efficiency.value, "share") for gain in gains]),
    ]


def _ratio_cell(ratio: Ratio | None) -> TableCell:
    if not (ratio and ratio.is_a_factor):
        return TableCell("")
    text = number(ratio.value) if ratio.low == ratio.high else times_alone(ratio)
    return TableCell(text, float(f"{ratio.value:.4g}"))


def _parameter_column(
    table: SweepTable, name: str, labels: Mapping[str, str]
) -> tuple[str, list[TableCell]]:
    """A parameter is shown as it was given, never rounded."""
    values, unit = [result[name] for result in table.results], table.column(name).unit
    cells = [TableCell("" if v is None else str(v), v if is_number(v) else None) for v in values]
    return labels.get(name, f"{name} ({unit})" if unit else name), cells


def _measured_column(
    table: SweepTable, name: str, values: list[Any], labels: Mapping[str, str]
) -> tuple[str, list[TableCell]]:
    heading, unit = _HEADINGS.get(name, name), table.column(name).unit
    if unit and not has_prefixes(unit):
        heading += f" ({unit})"
    return labels.get(name, heading), [cell(value, unit) for value in values]
