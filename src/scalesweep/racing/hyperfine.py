"""What a race takes over from hyperfine: its ways to give values and lines, and its JSON."""

import re
import shlex
import statistics
from decimal import Decimal, InvalidOperation
from typing import Any

from scalesweep.analysis.columns import MEMORY
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.config.errors import ConfigError
from scalesweep.core.placeholders import PLACEHOLDER, as_text, fill_text
from scalesweep.targets.command.keys import VARIANT

MOST_SCANNED = 10_000


def listed_values(text: str) -> list[str]:
    """Of -L, where a backslash keeps a comma within a value."""
    values = re.findall(r",((?:\\.|[^,])*)", f",{text}", re.DOTALL)
    return [re.sub(r"\\([,\\])", r"\1", value) for value in values]


def scanned_values(least: str, most: str, step: str | None) -> list[str]:
    """Of -P."""
    try:
        first, last, stride = map(Decimal, (least, most, step or "1"))
        count = int((last - first) // stride) + 1 if last >= first and stride > 0 else 0
    except (InvalidOperation, OverflowError):
        count = 0
    if not 1 <= count <= MOST_SCANNED:
        raise ConfigError(
            f"-P from {least} to {most}: expected rising numbers, and a positive step that gives "
            f"at most {MOST_SCANNED:,} values."
        )
    if step is None and (first % 1 or last % 1):
        raise ConfigError(f"-P from {least} to {most}: give the step with -D.")
    return [str(first + place * stride) for place in range(count)]


def without_a_shell(line: str) -> str:
    """A line by which bash only starts the program, with these very words."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ConfigError(f"-N cannot split {line}: {error}.") from None
    return " ".join(
        ["exec --", *(w if PLACEHOLDER.fullmatch(w) else shlex.quote(w) for w in words)]
    )


def exported(table: SweepTable) -> dict[str, Any]:
    """The shape has no place for a fault, so only sound results are in it."""
    return {"results": [_entry(result, table) for result in table.ok]}


def _entry(result: PointResult, table: SweepTable) -> dict[str, Any]:
    values, rounds = result.point.parameters, result.rounds
    runs = [run for each in rounds for run in each.transcripts[each.id].runs]
    times, usages = [run.wall_seconds for run in runs], [e.usage for e in rounds if e.usage]
    calls = sum(each.calls for each in usages)
    system = sum(each.system_seconds for each in usages) / calls
    parameters = {name: as_text(values[name]) for name in table.sweep.swept if name != VARIANT}
    return {
        "command": fill_text(str(values[VARIANT]), values),
        "mean": statistics.fmean(times),
        "stddev": statistics.stdev(times) if times[1:] else None,
        "median": statistics.median(times),
        "user": sum(each.cpu_seconds for each in usages) / calls - system,
        "system": system,
        "min": min(times),
        "max": max(times),
        "times": times,
        "memory_usage_byte": [round(max(0, result.value(MEMORY)) * 1e6)] * len(times),
        "exit_codes": [run.code for run in runs],
    } | ({"parameters": parameters} if parameters else {})
