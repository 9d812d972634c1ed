"""The machine's measured limits, and each point's share of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.rounds import judge
from scalesweep.core.sweeps import Manifest
from scalesweep.store.format import CALIBRATION, store_name
from scalesweep.store.rounds import read_round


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
    result: PointResult
    bandwidth: float
    flops: float
    """The ceilings that apply to this point."""
    bytes_per_second: float
    operations_per_second: float
    is_out_of_cache: bool

    @property
    def bound(self) -> str:
        by_memory = self.bytes_per_second / self.bandwidth > self.operations_per_second / self.flops
        return "memory" if by_memory else "arithmetic"

    @property
    def share(self) -> float:
        return max(self.bytes_per_second / self.bandwidth, self.operations_per_second / self.flops)


def read_ceilings(manifest: Manifest, results: Path) -> list[Ceilings]:
    from scalesweep.store.datasets import open_point

    names = [name for name in Ceilings.__dataclass_fields__ if name != "hardware"]
    machines = []
    for point in manifest.calibration:
        for store in (results / store_name(CALIBRATION, point.id, index) for index in point.rounds):
            round_ = read_round(store)
            if judge(round_, None)[0] == Status.OK:
                data = open_point(store)
                arrays = {name: data[name].values.tolist() for name in names}
                machines.append(Ceilings(round_.machine.hardware, **arrays))
    return machines


def shares(table: SweepTable, machines: list[Ceilings]) -> list[Share]:
    by_hardware = {ceilings.hardware: ceilings for ceilings in machines}
    known = []
    for result in table.ok:
        ceilings = by_hardware.get(result.machine.hardware)
        if ceilings is None or not is_counted(result):
            continue
        if result.machine.gpus or result.allocation.threads <= ceilings.threads[-1]:
            known.append(_share(table, result, ceilings))
    return known


def is_counted(result: PointResult) -> bool:
    return bool(result.rounds[0].bytes_moved or result.rounds[0].operations)


def _share(table: SweepTable, result: PointResult, ceilings: Ceilings) -> Share:
    """Every doubt is settled towards the higher ceiling, so that a share is never flattered."""
    first, copies = result.rounds[0], result.machine.gpus or result.machine.nodes
    counts = slice(int(np.searchsorted(ceilings.threads, result.allocation.threads)) + 1)
    level = np.searchsorted(ceilings.working_set, (first.working_set_bytes or 0) / copies, "right")
    bandwidths = np.array(ceilings.bandwidth)[counts, max(level - 1, 0) :]
    asked = result[table.roles.number_type] if table.roles.number_type else None
    is_double = first.all_double if asked is None else asked in ("float64", "complex128")
    peak = ceilings.flops_float64 if is_double else ceilings.flops_float32
    return Share(
        result,
        bandwidth=copies * float(bandwidths.max()),
        flops=copies * max(peak[counts]),
        bytes_per_second=(first.bytes_moved or 0) / result.seconds,
        operations_per_second=(first.operations or 0) / result.seconds,
        is_out_of_cache=_is_out_of_cache(result, ceilings),
    )


def _is_out_of_cache(result: PointResult, ceilings: Ceilings) -> bool:
    """At its size, the machine's bandwidth has fallen to about that of main memory."""
    first, one_thread = result.rounds[0], ceilings.bandwidth[0]
    size = first.working_set_bytes or first.bytes_moved or 0
    return bool(np.interp(size, ceilings.working_set, one_thread) <= 1.5 * one_thread[-1])
