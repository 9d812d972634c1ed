"""A layout of devices that takes far longer than another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import grouped, seconds, values_of
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import sentence, times, traffic
from scalesweep.stats.ratios import Ratio

SLOW_LAYOUT = 1.5
PROGRAM_METRICS = {"collectives", "collective_bytes", "temporary_bytes"}


@dataclass(frozen=True, eq=False, kw_only=True)
class SlowLayout(Finding, kind="slow_layout"):
    slow: PointResult
    fast: PointResult

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table.by_time
        if table.roles.layout not in table.varying:
            return
        held = table.others(table.roles.layout)
        for results in grouped(table.ok, held):
            slow = max(results, key=seconds)
            # As many devices, where there is such a point: the layout is then all that differs.
            devices = slow.allocation.devices
            alike = [r for r in results if r is not slow and r.allocation.devices == devices]
            fast = min(alike or results, key=seconds)
            is_clear = slow is not fast and table.is_faster(fast, slow)
            if is_clear and (ratio := table.ratio(slow, fast)).value >= SLOW_LAYOUT:
                yield cls._of(slow, fast, ratio, held)

    @classmethod
    def _of(cls, slow: PointResult, fast: PointResult, ratio: Ratio, held: list[str]) -> Self:
        one, other = str(slow.allocation.layout), str(fast.allocation.layout)
        text = f"layout {one} takes {times(ratio)} as long as {other}."
        if all(result.metrics.keys() >= PROGRAM_METRICS for result in (slow, fast)):
            text += (
                f" Per device its program has {traffic(slow.metrics)}; that of {other} has "
                f"{traffic(fast.metrics)}."
            )
        data = {"held": values_of(slow, held), "slow": one, "fast": other, "ratio": ratio.value}
        data |= {"id": slow.id, "low": ratio.low, "high": ratio.high}
        weight = 1.5 + math.log2(ratio.value)
        return cls(sentence(slow, held, text), data, weight=weight, slow=slow, fast=fast)
