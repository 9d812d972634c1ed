"""Tables as rows: summary.csv, and a DataFrame."""

import csv
import io
import json
import math
import os
from collections.abc import Iterable
from dataclasses import is_dataclass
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
    import pandas as pd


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
