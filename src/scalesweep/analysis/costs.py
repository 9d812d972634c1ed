"""Where time goes besides arithmetic: communication, queues and compilation."""

import math
from collections.abc import Iterator

from scalesweep.analysis.evidence import (
    Finding,
    clearly_faster,
    grouped,
    lead,
    others,
    problem_names,
    seconds,
    sentence,
    values_of,
)
from scalesweep.analysis.ranking import eligible, plain_row, setting_names
from scalesweep.analysis.table import Row, Table
from scalesweep.store.tasks import device_count
from scalesweep.wording import assignments, byte_count, counted, duration, number

SLOW_LAYOUT = 1.5


def traffic(row: Row) -> str:
    """What the compiled program does, per device."""
    temporaries = f"{byte_count(row['temporary_bytes'])} of temporaries"
    if row["collectives"] == "none":
        return f"no collectives and {temporaries}"
    return (
        f"{row['collectives'].replace(', ', ' + ')} moving {byte_count(row['collective_bytes'])}, "
        f"and {temporaries}"
    )


def slow_layouts(table: Table) -> Iterator[Finding]:
    held = others(table, "layout")
    for rows in grouped(table.ok, held) if "layout" in table.varying else ():
        slow = max(rows, key=seconds)
        # As many devices, where there is such a point: the layout is then all that differs.
        alike = [
            r
            for r in rows
            if r is not slow and device_count(r["layout"]) == device_count(slow["layout"])
        ]
        fast = min(alike or rows, key=seconds)
        ratio = seconds(slow) / seconds(fast)
        if ratio < SLOW_LAYOUT or not clearly_faster(fast, slow):
            continue
        text = f"layout {slow['layout']} takes {number(ratio)}x as long as {fast['layout']}."
        if all(isinstance(row.get("collectives"), str) for row in (slow, fast)):
            text += (
                f" Per device its program has {traffic(slow)}; that of {fast['layout']} has "
                f"{traffic(fast)}."
            )
        data = {
            "held": values_of(slow, held),
            "slow": slow["layout"],
            "fast": fast["layout"],
            "ratio": ratio,
        }
        yield Finding("slow_layout", sentence(lead(slow, held), text), data)


def early_returns(table: Table) -> Iterator[Finding]:
    early = [row for row in table.timed if 0 < row["return_seconds"] < seconds(row) / 2]
    if early:
        row = max(early, key=lambda row: seconds(row) / row["return_seconds"])
        ratio = seconds(row) / row["return_seconds"]
        text = (
            f"the call returns after {duration(row['return_seconds'])}, but its work ends after "
            f"{duration(seconds(row))}. A clock that did not wait would be {number(ratio)}x "
            "too optimistic."
        )
        yield Finding(
            "early_return",
            sentence(lead(row, table.varying), text),
            {"id": row["id"], "ratio": ratio},
        )


def compile_costs(table: Table) -> Iterator[Finding]:
    """The longest-running problem first."""
    problem, setting, found = problem_names(table), setting_names(table), []
    for rows in grouped(table.ok, problem):
        best, plain = min(eligible(table, rows), key=seconds, default=None), plain_row(table, rows)
        if best is None or best["compile_seconds"] < 0.05:
            continue
        name = assignments(values_of(best, setting)) or "the kernel"
        text, calls = f"{name} compiles in {duration(best['compile_seconds'])}", None
        if clearly_faster(best, plain):
            extra = best["compile_seconds"] - plain["compile_seconds"]
            calls = max(1, math.ceil(extra / (seconds(plain) - seconds(best))))
            text += (
                f", repaid after {counted(calls, 'call')} against "
                f"{assignments(values_of(plain, setting))}."
            )
        else:
            text += f", the time of {number(best['compile_seconds'] / seconds(best))} calls."
        data = {
            "id": best["id"],
            "compile_seconds": best["compile_seconds"],
            "calls_to_repay": calls,
        }
        found.append((seconds(best), Finding("compile", sentence(lead(best, problem), text), data)))
    yield from (finding for _, finding in sorted(found, key=lambda pair: -pair[0]))
