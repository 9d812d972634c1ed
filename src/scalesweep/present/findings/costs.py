"""What a point costs beside its time, and how close it comes to the machine's limits."""

import math
from collections.abc import Iterator

from scalesweep.analysis.ceilings import Share
from scalesweep.analysis.columns import TIME_COLUMN
from scalesweep.analysis.table import SweepTable, decided
from scalesweep.core.wording import byte_count, counted, duration, listing, number
from scalesweep.present.answers import Finding
from scalesweep.present.words import named, sentence

WORTH_MENTIONING_SECONDS = 0.05


def ceiling_findings(table: SweepTable, shares: list[Share]) -> Iterator[Finding]:
    if above := [each for each in shares if each.share > 1]:
        names = listing((named(s.result, table.varying) or "the point" for s in above), 3, "; ")
        text = (
            f"Up to {max(each.share for each in above):.0%} of the ceiling ({names}), which "
            "cannot be: either the count of "
            "bytes or operations is too high, or the machine was busy during calibration."
        )
        yield Finding("ceiling", text, {"ids": [each.result.id for each in above]}, supported=False)
    if best := max((s for s in shares if s.share <= 1), key=lambda s: s.share, default=None):
        rates = f"{byte_count(best.bytes_per_second)}/s of {byte_count(best.bandwidth)}/s"
        if best.bound != "memory":
            rates = (
                f"{number(best.operations_per_second / 1e9)} of {number(best.flops / 1e9)} GFLOP/s"
            )
        name = named(best.result, table.varying)
        subject = f"Closest to the machine's limit is {name}, at" if name else "The point reaches"
        text = f"{subject} {best.share:.0%} of the {best.bound} ceiling ({rates})."
        data = {"id": best.result.id, "shares": {s.result.id: s.share for s in shares}}
        yield Finding("ceiling", text, data, weight=0.7 + 2 * best.share)


def early_return_findings(table: SweepTable) -> Iterator[Finding]:
    """The call that returns longest before its work ends."""
    returns = {result: result.value("return_seconds") for result in table.ok}
    early = [r for r in returns if 0 < returns[r] < min(r.seconds, r.median_seconds) / 2]
    if result := max(early, key=lambda each: each.seconds / returns[each], default=None):
        text = (
            f"the call returns after {duration(returns[result])}, but its work ends "
            f"after {duration(result.seconds)}. A clock that did not wait would miss that."
        )
        data = {"id": result.id, "ratio": result.seconds / returns[result]}
        yield Finding("early_return", sentence(result, table.varying, text), data, weight=0.8)


def compile_findings(table: SweepTable) -> Iterator[Finding]:
    """What each winner's compilation costs, and when it is repaid."""
    for decision in decided(table):
        best, plain, calls = decision.winner, decision.plain, None
        assert best and plain
        if not (spent := best.value("compile_seconds")) >= WORTH_MENTIONING_SECONDS:
            continue
        text = f"{named(best, table.setting_names) or 'the kernel'} compiles in {duration(spent)}"
        extra = spent - plain.value("compile_seconds")
        if extra > 0 and best.seconds < plain.seconds and table.is_better(best, plain, TIME_COLUMN):
            calls = max(1, math.ceil(extra / (plain.seconds - best.seconds)))
            text += (
                f", repaid after {counted(calls, 'call')} against "
                f"{named(plain, table.setting_names)}."
            )
        else:
            text += f", the time of {number(spent / best.seconds)} calls."
        data = {"id": best.id, "compile_seconds": spent, "calls_to_repay": calls}
        yield Finding("compile", sentence(best, table.problem_names, text), data, weight=0.5)
