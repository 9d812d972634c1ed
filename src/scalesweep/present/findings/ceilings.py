"""How close the points come to the machine's limits."""

from collections.abc import Iterator
from typing import Self

from scalesweep.analysis.ceilings import Share, is_counted
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import byte_count, listing, number
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.words import named


class Ceiling(Finding, kind="ceiling"):
    needs = Basis.RANKING

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, found = analysis.table, analysis.shares
        if not found and table.ok and not table.sweep.study.reading:
            yield cls._unknown(table)
        if impossible := [share for share in found if share.share > 1]:
            yield cls._above(impossible, table)
        if possible := [share for share in found if share.share <= 1]:
            yield cls._closest(max(possible, key=lambda share: share.share), found, table)

    @classmethod
    def _closest(cls, best: Share, found: list[Share], table: SweepTable) -> Self:
        if best.bound == "memory":
            rates = f"{byte_count(best.bytes_per_second)}/s of {byte_count(best.bandwidth)}/s"
        else:
            rates = (
                f"{number(best.operations_per_second / 1e9)} of {number(best.flops / 1e9)} GFLOP/s"
            )
        name = named(best.result, table.varying)
        subject = f"Closest to the machine's limit is {name}, at" if name else "The point reaches"
        text = f"{subject} {best.share:.0%} of the {best.bound} ceiling ({rates})."
        data = {"id": best.result.id, "shares": {s.result.id: s.share for s in found}}
        return cls(text, data, weight=0.7 + 2 * best.share)

    @classmethod
    def _above(cls, found: list[Share], table: SweepTable) -> Self:
        worst = max(share.share for share in found)
        names = listing((named(s.result, table.varying) or "the point" for s in found), 3, "; ")
        text = (
            f"Up to {worst:.0%} of the ceiling ({names}), which cannot be: either the count of "
            "bytes or operations is too high, or the machine was busy during calibration."
        )
        data = {"ids": [share.result.id for share in found]}
        return cls(text, data, weight=0, supported=False)

    @classmethod
    def _unknown(cls, table: SweepTable) -> Self:
        if any(map(is_counted, table.ok)):
            lack = "this hardware has no calibration (`calibrate: true`, which needs Numba)"
        else:
            lack = "the study's Trial gives no `bytes_moved` or `operations`"
        text = f"The share of the machine's ceiling is unknown: {lack}."
        return cls(text, weight=0, supported=False)
