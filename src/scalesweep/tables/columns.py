"""The columns of summary.csv that are not a study's own. A new quantity is a line in `ADDED`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scalesweep.model.rounds import Round
from scalesweep.tables.hardware import speedups
from scalesweep.tables.results import PointResult, typical, worst
from scalesweep.tables.table import SweepTable

PREFIX = "scalesweep_"
Value = Callable[[PointResult, SweepTable], Any]


@dataclass(frozen=True)
class Column:
    name: str
    value: Value
    heading: str = ""
    """On the page. A column in `ADDED` that has one follows the usual ones there."""


def _own(name: str, heading: str = "") -> Column:
    return Column(name, lambda result, _: getattr(result, name), heading)


def _if_timed(value: Callable[[PointResult], float]) -> Value:
    return lambda result, _: value(result) if result.is_timed else math.nan


def _typical(of_a_round: Callable[[Round], float | None]) -> Value:
    return _if_timed(lambda result: typical(map(of_a_round, result.rounds)))


def _typical_while_calm(of_a_round: Callable[[Round], float | None]) -> Value:
    return _if_timed(lambda result: typical(map(of_a_round, result.times.counted)))


def _worst(of_a_round: Callable[[Round], float | None]) -> Value:
    return _if_timed(lambda result: worst(map(of_a_round, result.rounds)))


def _relative(end: str) -> Value:
    return lambda result, _: getattr(result.standing.relative, end) if result.standing else math.nan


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
MEASURED = (
    _own("seconds", "time"),
    _own("seconds_low", "95% from"),
    _own("seconds_high", "to"),
    _own("compile_seconds", "compile"),
    Column("peak_memory_mb", _worst(lambda found: found.peak_memory_mb), "peak memory"),
    _own("error"),
)
DETAIL = (
    _own("error_tolerance"),
    _own("return_seconds", "returns after"),
    Column("warmup_seconds", _typical(lambda found: found.warmup_seconds)),
    Column("cpu_ratio", _typical_while_calm(lambda found: found.cpu_ratio), "CPU/wall"),
    Column("device_memory_mb", _worst(lambda found: found.device_memory_mb), "device memory"),
    Column("measured_rounds", _if_timed(lambda result: len(result.rounds))),
    Column("sample_count", _if_timed(lambda result: sum(r.samples or 0 for r in result.rounds))),
    Column("timing_flags", lambda result, _: ", ".join(sorted(result.flags)), "flags"),
    _own("ran_on"),
)
ADDED = (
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
)
"""A study's parameter or metric of such a name keeps it, and the column here gets `PREFIX`."""
COLUMNS = {column.name: column for column in (*LEADING, *MEASURED, *DETAIL, *ADDED)}
RESERVED_COLUMNS = [column.name for column in (*LEADING, *MEASURED, *DETAIL)]
"""No parameter may have one of these names."""
