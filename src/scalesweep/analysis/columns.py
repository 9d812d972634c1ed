"""The columns of summary.csv that are not a study's own."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.choices import on_a_front
from scalesweep.analysis.hardware import speedups
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.analysis.values import MEASURED

Value = Callable[[PointResult, SweepTable], Any]


@dataclass(frozen=True)
class Column:
    name: str
    value: Value
    heading: str = ""
    """On the page. A column in `ADDED` that has one follows the usual ones there."""


def _own(name: str, heading: str = "") -> Column:
    return Column(name, lambda result, _: getattr(result, name), heading)


def _if_timed(value: Callable[[PointResult], Any]) -> Value:
    return lambda result, _: value(result) if result.is_timed else math.nan


def _measured(name: str, heading: str = "") -> Column:
    return Column(name, _if_timed(lambda result: MEASURED[name].of(result.times)), heading)


def _relative(end: str) -> Value:
    def value(result: PointResult, _: SweepTable) -> Any:
        ratio = result.standing and result.standing.relative
        return getattr(ratio, end) if ratio and ratio.is_a_factor else math.nan

    return value


def _is_on_a_front(result: PointResult, table: SweepTable) -> Any:
    return result in on_a_front(table) if table.sweep.goal.is_a_trade_off else math.nan


def _scaling(measure: str) -> Value:
    return lambda result, table: getattr(speedups(table).get(result), measure, math.nan)


LEADING = (
    Column("sweep", lambda _, table: table.sweep.name),
    Column("study", lambda _, table: table.sweep.study.name),
    _own("id"),
    _own("store"),
    Column("status", lambda result, _: str(result.status)),
    _own("message"),
)
MAIN = (
    _own("seconds", "time"),
    _own("seconds_low", "95% from"),
    _own("seconds_high", "to"),
    _own("compile_seconds", "compile"),
    _measured("peak_memory_mb", "peak memory"),
    _own("error"),
)
DETAIL = (
    _own("error_tolerance"),
    _own("return_seconds", "returns after"),
    _measured("warmup_seconds"),
    _measured("cpu_ratio", "CPU/wall"),
    _measured("device_memory_mb", "device memory"),
    Column("measured_rounds", _if_timed(lambda result: len(result.rounds))),
    Column("sample_count", _if_timed(lambda result: sum(r.samples or 0 for r in result.rounds))),
    Column("timing_flags", lambda result, _: ", ".join(sorted(result.flags)), "flags"),
    _own("ran_on"),
)
_ADDED = (
    Column("verdict", lambda result, _: result.standing.verdict if result.standing else ""),
    Column("relative", _relative("value")),
    Column("relative_low", _relative("low")),
    Column("relative_high", _relative("high")),
    _own("mean_seconds"),
    _own("cores"),
    Column("speedup", _scaling("value")),
    Column("efficiency", _scaling("efficiency")),
    Column("core_hours", lambda result, _: result.cores * result.seconds / 3600),
    Column("machine", lambda _, table: table.machine),
    Column("within_limits", _if_timed(lambda result: not result.misses)),
    Column("on_front", _is_on_a_front),
)
_LISTED = {column.name for column in (*MAIN, *DETAIL, *_ADDED)}
ADDED = (*_ADDED, *(_measured(name) for name in MEASURED if name not in _LISTED))
"""A study's parameter or metric of such a name keeps it, and the column here gets `PREFIX`."""
COLUMNS = {column.name: column for column in (*LEADING, *MAIN, *DETAIL, *ADDED)}
RESERVED_COLUMNS = [column.name for column in (*LEADING, *MAIN, *DETAIL)]
"""No parameter may have one of these names."""
