"""Named values from what one run of a program printed."""

import math
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scalesweep.core.rounds import CommandRun
from scalesweep.core.wording import SECONDS_IN
from scalesweep.store.names import stored_as
from scalesweep.targets.command.numbers import Ambiguous, Value
from scalesweep.worker.command.shell import GAP, KEPT_BYTES, ending

Take = Literal["first", "last", "all", "sum", "min", "max", "median"]
Printed = dict[str, list[Value]]
"""By name. Only `take: all` gives more than one."""
Parser = Callable[[str], Value]

_UNIT = re.compile(r"(?<=\d) ?([^\W\d]+)\b")
_REDUCTIONS: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "min": min,
    "max": max,
    "median": statistics.median,
}


@dataclass(frozen=True, kw_only=True)
class Pattern:
    regex: str
    file: str | None = None
    """None for the program's output."""
    take: Take | None = None
    """None for the last, where the config does not say so."""


stored_as(Pattern, "regex file", added="take")


class Unreadable(Exception):
    """The message is the point's."""


def matches(name: str, pattern: Pattern, run: CommandRun) -> list[str]:
    text = run.files[pattern.file] if pattern.file else run.output
    if text is None:
        raise Unreadable(
            f"read: the run did not write {pattern.file}, where '{name}' is looked for. "
            + ending(run.output)
        )
    found = list(re.finditer(pattern.regex, text, re.MULTILINE))
    if not found:
        raise Unreadable(
            f"read: the pattern of '{name}', {pattern.regex}, finds nothing. "
            + ending(text, pattern.file or "The output")
        )
    gap = text.find(GAP) if len(text) > KEPT_BYTES / 4 else -1
    if (
        gap >= 0
        and pattern.take not in (None, "last")
        and (pattern.take != "first" or found[0].start() > gap)
    ):
        raise Unreadable(
            f"read: '{name}' has `take: {pattern.take}`, but of a text over 2 MB only the last "
            "match is kept. Let the command pass it through grep."
        )
    return [next((g for g in match.groups() if g is not None), match[0]).strip() for match in found]


def counted_matches(name: str, pattern: Pattern, run: CommandRun) -> list[str]:
    """Those that `take` chooses."""
    found = matches(name, pattern, run)
    if pattern.take in (None, "last", "first"):
        return [found[0 if pattern.take == "first" else -1]]
    return found


def taken(name: str, pattern: Pattern, run: CommandRun, parse: Parser) -> list[Value]:
    found = counted_matches(name, pattern, run)
    if pattern.take in (None, "last", "first"):
        return [parse(found[0])]
    values = list(map(parse, found))
    if pattern.take == "all":
        return values
    numbers = [as_number(f"read: '{name}'", value) for value in values]
    return [math.nan if any(map(math.isnan, numbers)) else _REDUCTIONS[str(pattern.take)](numbers)]


def as_number(who: str, value: Value) -> float:
    if isinstance(value, Ambiguous):
        raise Unreadable(f"{who}: {value.complaint}")
    if isinstance(value, str):
        raise Unreadable(f"{who} is {value!r}, which is no number.")
    return value


def own_time(values: Printed, name: str) -> float:
    (value,) = values[name]
    if isinstance(value, Ambiguous) or (not isinstance(value, str) and 0 < value < math.inf):
        return as_number(f"time: '{name}'", value)
    raise Unreadable(
        f"time: '{name}' is {value!r}, not a positive number or a duration such as 950 ms, "
        "2m 3.2s or 0:01:02. Check its pattern, and let the program print enough digits."
    )


def unit_left_out(pattern: Pattern, run: CommandRun, seconds_per_unit: float) -> str:
    """The unit that follows a bare number of the time, if it is not the one that was assumed."""
    text = (run.files[pattern.file] if pattern.file else run.output) or ""
    for match in list(re.finditer(pattern.regex, text, re.MULTILINE))[-1:]:
        end = match.end(match.lastindex or 0)
        following = _UNIT.match(text, end)
        if following and SECONDS_IN.get(following[1], seconds_per_unit) != seconds_per_unit:
            return following[1]
    return ""
