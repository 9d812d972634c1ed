"""From stores to a row per point. No output array is read."""

import math
import os
import statistics
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from scalesweep.analysis.intervals import across_rounds
from scalesweep.store.format import MANIFEST, StoreError
from scalesweep.store.manifest import (
    DETAIL_COLUMNS,
    LEADING_COLUMNS,
    MEASURED_COLUMNS,
    RESERVED_COLUMNS,
    Point,
    Sweep,
    read_manifest,
)
from scalesweep.store.records import Record, judge, read_record
from scalesweep.wording import label

Row = dict[str, Any]
NOISY_ROUNDS = 1.15
"""Rounds whose medians differ by more than this factor mark a point as noisy."""


@dataclass(eq=False)
class Table:
    """One sweep's points."""

    sweep: Sweep
    rows: list[Row]
    records: dict[str, list[Record]]
    """Each point's rounds, by id."""

    @cached_property
    def parameters(self) -> list[str]:
        return list(self.sweep.points[0].parameters)

    @cached_property
    def metrics(self) -> list[str]:
        other = {*RESERVED_COLUMNS, *self.parameters}
        return list(dict.fromkeys(name for row in self.rows for name in row if name not in other))

    @cached_property
    def varying(self) -> list[str]:
        """The swept parameters that take more than one value."""
        return [name for name in self.sweep.swept if len({row[name] for row in self.rows}) > 1]

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=columns([self]))

    @cached_property
    def timed(self) -> list[Row]:
        return [row for row in self.rows if row["status"] in ("ok", "inaccurate")]

    @cached_property
    def ok(self) -> list[Row]:
        return [row for row in self.rows if row["status"] == "ok"]

    def record(self, row: Row) -> Record:
        return self.records[row["id"]][0]


def columns(tables: list[Table]) -> list[str]:
    parameters = [name for table in tables for name in table.parameters]
    metrics = [name for table in tables for name in table.metrics]
    ordered = [*LEADING_COLUMNS, *parameters, *MEASURED_COLUMNS, *metrics, *DETAIL_COLUMNS]
    return list(dict.fromkeys(ordered))


def load(results: str | os.PathLike[str] = "results") -> pd.DataFrame:
    """A row per point and sweep, with the columns of summary.csv."""
    tables = read_tables(Path(results))
    return pd.DataFrame([row for table in tables for row in table.rows], columns=columns(tables))


def read_tables(results: Path) -> list[Table]:
    return build_tables(read_manifest(results / MANIFEST).sweeps, results)


def build_tables(sweeps: list[Sweep], results: Path) -> list[Table]:
    @cache
    def record(store: str) -> Record:
        try:
            return read_record(results / store)
        except FileNotFoundError:
            raise StoreError(
                f"{results / store} is missing. `snakemake` measures it again."
            ) from None

    tables = []
    for sweep in sweeps:
        table = Table(sweep, [], {})
        for point in sweep.points:
            stores = [] if point.unmeasured else sweep.stores(point)
            rounds = table.records[point.id] = [record(store) for store in stores]
            table.rows.append(
                _row(sweep, point, rounds, str(results / stores[0]) if stores else "")
            )
        tables.append(table)
    return tables


def _row(sweep: Sweep, point: Point, rounds: list[Record], store: str) -> Row:
    verdicts = (
        [point.unmeasured] if point.unmeasured else [judge(r, sweep.tolerance) for r in rounds]
    )
    # The worst round decides: a point that failed once is not one to rely on.
    status, message = max(
        verdicts, key=lambda verdict: {"ok": 0, "inaccurate": 1}.get(verdict[0], 2)
    )
    row: Row = {"sweep": sweep.name, "study": sweep.study.name, "id": point.id, "store": store}
    row |= {"status": status, "message": message}
    row |= {name: label(value) for name, value in point.parameters.items()}
    row |= dict.fromkeys((*MEASURED_COLUMNS, *DETAIL_COLUMNS), math.nan)
    row |= {"timing_flags": "", "ran_on": ""}
    if status in ("ok", "inaccurate"):
        row |= _measured(sweep, rounds)
        first = rounds[0]
        rates = {name: amount / row["seconds"] for name, amount in first.rates.items()}
        for name, value in (rates | first.metrics).items():
            row[f"metric_{name}" if name in row else name] = math.nan if value is None else value
    return row


def _measured(sweep: Sweep, rounds: list[Record]) -> Row:
    def values(name: str) -> list[float]:
        return [value for found in rounds if (value := getattr(found, name)) is not None]

    def typical(name: str) -> float:
        return statistics.median(values(name) or [math.nan])

    def worst(name: str) -> float:
        return max(values(name), key=lambda value: (math.isnan(value), value), default=math.nan)

    medians, first = values("seconds"), rounds[0]
    low, high = across_rounds(medians) if rounds[1:] else (first.seconds_low, first.seconds_high)
    flags = {flag for found in rounds for flag in found.flags}
    if max(medians) > NOISY_ROUNDS * min(medians):
        flags.add("noisy")
    timings = ("seconds", "compile_seconds", "return_seconds", "warmup_seconds", "cpu_ratio")
    return {
        **{name: typical(name) for name in timings},
        **{name: worst(name) for name in ("error", "peak_memory_mb", "device_memory_mb")},
        "seconds_low": low,
        "seconds_high": high,
        "error_tolerance": typical("tolerance") if sweep.tolerance is None else sweep.tolerance,
        "measured_rounds": len(rounds),
        "sample_count": sum(values("samples")),
        "timing_flags": ", ".join(sorted(flags)),
        "ran_on": " + ".join(sorted({hardware(found) for found in rounds})),
    }


def hardware(record: Record) -> str:
    machine = record.machine
    name = machine.get("device") or machine["processor"]
    return (
        f"{machine['devices']} simulated devices on {name}"
        if machine["simulated_devices"]
        else name
    )
