"""Shares of the machine's limits."""

from scalesweep.findings.ceilings import AboveCeiling, CeilingUnknown, ClosestToCeiling
from scalesweep.report.phrases.statement import Statement, named, word
from scalesweep.tables.table import SweepTable
from scalesweep.wording import byte_count, listing, number


@word.register
def _closest(found: ClosestToCeiling, table: SweepTable) -> Statement:
    best = found.best
    if best.bound == "memory":
        rates = f"{byte_count(best.bytes_per_second)}/s of {byte_count(best.bandwidth)}/s"
    else:
        rates = f"{number(best.operations_per_second / 1e9)} of {number(best.flops / 1e9)} GFLOP/s"
    name = named(best.result, table.varying)
    subject = f"Closest to the machine's limit is {name}, at" if name else "The point reaches"
    text = f"{subject} {best.share:.0%} of the {best.bound} ceiling ({rates})."
    data = {"id": best.result.id, "shares": {s.result.id: s.share for s in found.shares}}
    return Statement("ceiling", text, data)


@word.register
def _above(found: AboveCeiling, table: SweepTable) -> Statement:
    worst = max(share.share for share in found.shares)
    names = listing((named(s.result, table.varying) or "the point" for s in found.shares), 3, "; ")
    text = (
        f"Up to {worst:.0%} of the ceiling ({names}), which cannot be: either the count of bytes "
        "or operations is too high, or the machine was busy during calibration."
    )
    data = {"ids": [share.result.id for share in found.shares]}
    return Statement("ceiling", text, data, supported=False)


@word.register
def _unknown(found: CeilingUnknown, table: SweepTable) -> Statement:
    if found.counted:
        lack = "this hardware has no calibration (`calibrate: true`)"
    else:
        lack = "the study's Trial gives no `bytes_moved` or `operations`"
    text = f"The share of the machine's ceiling is unknown: {lack}."
    return Statement("ceiling", text, supported=False)
