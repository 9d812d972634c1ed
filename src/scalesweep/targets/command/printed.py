"""Named values from what one run of a program printed."""

import math
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scalesweep.core.rounds import CommandRun
from scalesweep.core.wording import SECONDS_IN, listing, number
from scalesweep.store.names import stored_as
from scalesweep.targets.command.numbers import Ambiguous, Value, duration_in, typed
from scalesweep.targets.command.units import UNIT
from scalesweep.worker.command.shell import GAP, KEPT_BYTES, ending, matched_value, value_group

Take = Literal["first", "last", "all", "sum", "min", "max", "median"]
Printed = dict[str, list[Value]]
"""By name. Only `take: all` gives more than one."""
Parser = Callable[[re.Match[str]], Value]

_FOLLOWING_WORD = re.compile(rf"(?<=[\d.])([ \t]*)[(\[]?({UNIT})(?![\w=]| *[=:])")
_UNIT_BEFORE = re.compile(r"\b([^\W\d_]+/s|[kKMGT]i?B)[)\]]?[ \t:=]*$")
MOST_LOOKED_AT = 1000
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
    unit: str = ""


stored_as(Pattern, "regex file", added="take unit")


class Unreadable(Exception):
    """The message is the point's."""


def matches(name: str, pattern: Pattern, run: CommandRun) -> list[re.Match[str]]:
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
    return found


def counted_matches(name: str, pattern: Pattern, run: CommandRun) -> list[re.Match[str]]:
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


def following_word(match: re.Match[str]) -> str:
    """The word after a number that the pattern has taken alone, which may be its unit."""
    group = value_group(match)
    word = _FOLLOWING_WORD.match(match.string, match.start(group) + len(match[group].rstrip()))
    is_a_label = word and word[1] and word[2] in ("d", "h", "m")
    return word[2] if word and not is_a_label else ""


def unit_beside(match: re.Match[str]) -> str:
    """The word that follows a number, or else a size or rate just before it, as in `MB/s: 445`."""
    start = match.start(value_group(match))
    before = _UNIT_BEFORE.search(match.string, max(0, start - 20), start)
    return following_word(match) or (before[1] if before else "")


def clock_reading(seconds_per_unit: float, match: re.Match[str]) -> Value:
    """A bare number goes by the unit of time that follows it, if one does."""
    text, unit = matched_value(match), following_word(match)
    value = duration_in(seconds_per_unit, text)
    is_bare = not isinstance(typed(text), str)
    if (
        is_bare
        and not isinstance(value, str)
        and SECONDS_IN.get(unit, seconds_per_unit) != seconds_per_unit
    ):
        return value * SECONDS_IN[unit] / seconds_per_unit
    return value


def require_one_clock(name: str, pattern: Pattern, run: CommandRun, parse: Parser) -> None:
    """The last of several readings is the whole time only if they are a running total."""
    found = matches(name, pattern, run)[-MOST_LOOKED_AT:] if pattern.take is None else []
    times = [value for value in map(parse, found) if not isinstance(value, str)]
    if times[1:] and (times != sorted(times) or times[0] == times[-1]):
        raise Unreadable(
            f"time: '{name}' is printed several times and does not only rise "
            f"({listing(map(number, times), 4)}). Say which counts, as with `take: sum` or "
            "`take: last`."
        )
