"""Where time goes besides arithmetic: communication, queues and compilation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.findings.fastest import Fastest
from scalesweep.stats.ratios import Ratio
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, grouped, seconds

SLOW_LAYOUT = 1.5
WORTH_MENTIONING_SECONDS = 0.05


@dataclass(frozen=True)
class SlowLayout:
    slow: PointResult
    fast: PointResult
    ratio: Ratio
    held: list[str]


@dataclass(frozen=True)
class EarlyReturn:
    result: PointResult

    @property
    def ratio(self) -> float:
        return self.result.seconds / self.result.return_seconds


@dataclass(frozen=True)
class CompileCost:
    best: PointResult
    plain: PointResult
    calls_to_repay: int | None
    """None where the best is not clearly faster than the plain setting, or compiles no longer."""


def slow_layouts(table: SweepTable) -> Iterator[SlowLayout]:
    if table.roles.layout not in table.varying:
        return
    held = table.others(table.roles.layout)
    for results in grouped(table.ok, held):
        slow = max(results, key=seconds)
        # As many devices, where there is such a point: the layout is then all that differs.
        devices = slow.allocation.devices
        alike = [r for r in results if r is not slow and r.allocation.devices == devices]
        fast = min(alike or results, key=seconds)
        if slow is not fast and table.is_faster(fast, slow):
            ratio = table.ratio(slow, fast)
            if ratio.value >= SLOW_LAYOUT:
                yield SlowLayout(slow, fast, ratio, held)


def early_returns(table: SweepTable) -> Iterator[EarlyReturn]:
    early = [EarlyReturn(r) for r in table.ok if 0 < r.return_seconds < r.seconds / 2]
    if early:
        yield max(early, key=lambda found: found.ratio)


def compile_costs(table: SweepTable, winners: list[Fastest]) -> Iterator[CompileCost]:
    """The longest-running problem first."""
    for winner in sorted(winners, key=lambda winner: -winner.best.seconds):
        best, plain, calls = winner.best, winner.plain, None
        if best.compile_seconds >= WORTH_MENTIONING_SECONDS:
            extra = best.compile_seconds - plain.compile_seconds
            if extra > 0 and best.seconds < plain.seconds and winner.gain_is_clear:
                calls = max(1, math.ceil(extra / (plain.seconds - best.seconds)))
            yield CompileCost(best, plain, calls)
