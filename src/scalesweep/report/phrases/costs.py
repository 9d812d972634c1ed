"""Communication, queues and compilation."""

from collections.abc import Mapping
from typing import Any

from scalesweep.findings.costs import CompileCost, EarlyReturn, SlowLayout
from scalesweep.report.phrases.statement import Statement, named, sentence, times, word
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import byte_count, counted, duration, number


def traffic(metrics: Mapping[str, Any]) -> str:
    """What the compiled program does, per device."""
    temporaries = f"{byte_count(metrics['temporary_bytes'])} of temporaries"
    if metrics["collectives"] == "none":
        return f"no collectives and {temporaries}"
    kinds = metrics["collectives"].replace(", ", " + ")
    return f"{kinds} moving {byte_count(metrics['collective_bytes'])}, and {temporaries}"


@word.register
def _slow_layout(found: SlowLayout, table: SweepTable) -> Statement:
    slow, fast = str(found.slow.allocation.layout), str(found.fast.allocation.layout)
    text = f"layout {slow} takes {times(found.ratio)} as long as {fast}."
    programs = found.slow.metrics, found.fast.metrics
    if all({"collectives", "collective_bytes", "temporary_bytes"} <= p.keys() for p in programs):
        text += (
            f" Per device its program has {traffic(programs[0])}; that of {fast} has "
            f"{traffic(programs[1])}."
        )
    held = values_of(found.slow, found.held)
    data = {"held": held, "slow": slow, "fast": fast, "ratio": found.ratio.value}
    data |= {"id": found.slow.id, "low": found.ratio.low, "high": found.ratio.high}
    return Statement("slow_layout", sentence(found.slow, found.held, text), data)


@word.register
def _early_return(found: EarlyReturn, table: SweepTable) -> Statement:
    result = found.result
    text = (
        f"the call returns after {duration(result.return_seconds)}, but its work ends after "
        f"{duration(result.seconds)}. A clock that did not wait would miss that."
    )
    data = {"id": result.id, "ratio": found.ratio}
    return Statement("early_return", sentence(result, table.varying, text), data)


@word.register
def _compile_cost(found: CompileCost, table: SweepTable) -> Statement:
    best, calls = found.best, found.calls_to_repay
    name = named(best, table.setting_names) or "the kernel"
    text = f"{name} compiles in {duration(best.compile_seconds)}"
    if calls is None:
        text += f", the time of {number(best.compile_seconds / best.seconds)} calls."
    else:
        plain = named(found.plain, table.setting_names)
        text += f", repaid after {counted(calls, 'call')} against {plain}."
    data = {"id": best.id, "compile_seconds": best.compile_seconds, "calls_to_repay": calls}
    return Statement("compile", sentence(best, table.problem_names, text), data)
