"""The machine's measured limits, and each point's share of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scalesweep.analysis.evidence import Finding, values_of
from scalesweep.analysis.table import Row, Table, build_tables
from scalesweep.store.datasets import open_point
from scalesweep.store.manifest import Manifest
from scalesweep.wording import assignments, byte_count, listing, number


@dataclass(frozen=True)
class Ceilings:
    """One kind of hardware. The lists run over `threads`, and bandwidth over `working_set` too."""

    hardware: str
    threads: list[int]
    working_set: list[float]
    bandwidth: list[list[float]]
    flops_float64: list[float]
    flops_float32: list[float]
    parallel_region: list[float]


@dataclass(frozen=True)
class Share:
    row: Row
    bandwidth: float
    flops: float
    """The ceilings that apply to this point."""
    bytes_per_second: float
    operations_per_second: float

    @property
    def bound(self) -> str:
        by_memory = self.bytes_per_second / self.bandwidth > self.operations_per_second / self.flops
        return "memory" if by_memory else "arithmetic"

    @property
    def share(self) -> float:
        return max(self.bytes_per_second / self.bandwidth, self.operations_per_second / self.flops)


def read_ceilings(manifest: Manifest, results: Path) -> list[Ceilings]:
    rows = [row for table in build_tables(manifest.calibration, results) for row in table.ok]
    found = [(row["ran_on"], open_point(row["store"])) for row in rows]
    names = [name for name in Ceilings.__dataclass_fields__ if name != "hardware"]
    return [
        Ceilings(hardware, **{name: data[name].values.tolist() for name in names})
        for hardware, data in found
    ]


def shares(table: Table, machines: list[Ceilings]) -> list[Share]:
    """Every doubt is settled towards the higher ceiling, so that a share is never flattered."""
    by_hardware, found = {ceilings.hardware: ceilings for ceilings in machines}, []
    for row in table.ok:
        record = table.record(row)
        ceilings = by_hardware.get(record.machine.get("device") or record.machine["processor"])
        if ceilings is None or not (record.bytes_moved or record.operations):
            continue
        on_gpu = record.machine["platform"] == "gpu"
        copies = record.machine["devices"] if on_gpu else record.machine.get("nodes", 1)
        if not on_gpu and row["threads"] > ceilings.threads[-1]:
            continue
        counts = slice(int(np.searchsorted(ceilings.threads, row["threads"])) + 1)
        level = np.searchsorted(
            ceilings.working_set, (record.working_set_bytes or 0) / copies, "right"
        )
        single = (
            row.get("dtype") not in ("float64", "complex128") and (record.tolerance or 1) > 1e-6
        )
        peak = ceilings.flops_float32 if single else ceilings.flops_float64
        found.append(
            Share(
                row,
                bandwidth=copies
                * float(np.max(np.array(ceilings.bandwidth)[counts, max(level - 1, 0) :])),
                flops=copies * max(peak[counts]),
                bytes_per_second=(record.bytes_moved or 0) / row["seconds"],
                operations_per_second=(record.operations or 0) / row["seconds"],
            )
        )
    return found


def ceiling_findings(table: Table, machines: list[Ceilings]) -> Iterator[Finding]:
    found = shares(table, machines)
    if not found and table.ok:
        counted = any(
            table.record(row).bytes_moved or table.record(row).operations for row in table.ok
        )
        lack = (
            "this hardware has no calibration (`calibrate: true`)"
            if counted
            else "the study's Trial gives no `bytes_moved` or `operations`"
        )
        yield Finding(
            "ceiling", f"The share of the machine's ceiling is unknown: {lack}.", supported=False
        )
    if impossible := [share for share in found if share.share > 1]:
        worst = max(share.share for share in impossible)
        names = listing(
            (assignments(values_of(s.row, table.varying)) or "the point" for s in impossible),
            3,
            "; ",
        )
        text = (
            f"Up to {worst:.0%} of the ceiling ({names}), which cannot be: either the count "
            "of bytes or "
            "operations is too high, or the machine was busy during calibration."
        )
        yield Finding(
            "ceiling", text, {"ids": [share.row["id"] for share in impossible]}, supported=False
        )
    if possible := [share for share in found if share.share <= 1]:
        best = max(possible, key=lambda share: share.share)
        if best.bound == "memory":
            rates = f"{byte_count(best.bytes_per_second)}/s of {byte_count(best.bandwidth)}/s"
        else:
            rates = (
                f"{number(best.operations_per_second / 1e9)} of {number(best.flops / 1e9)} GFLOP/s"
            )
        name = assignments(values_of(best.row, table.varying))
        subject = f"Closest to the machine's limit is {name}, at" if name else "The point reaches"
        text = f"{subject} {best.share:.0%} of the {best.bound} ceiling ({rates})."
        yield Finding(
            "ceiling", text, {"id": best.row["id"], "shares": {s.row["id"]: s.share for s in found}}
        )
