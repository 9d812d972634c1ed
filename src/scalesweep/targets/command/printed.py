"""Named values from what one run of a program printed."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from scalesweep.model.transcripts import CommandRun
from scalesweep.numerals import printed_float
from scalesweep.store.names import stored_as
from scalesweep.worker.command.shell import ending

Printed = dict[str, int | float | str]


@dataclass(frozen=True, kw_only=True)
class Pattern:
    regex: str
    file: str | None = None
    """None for the program's output."""


stored_as(Pattern, "regex file")


class Unreadable(Exception):
    """The message is the point's."""


def printed_values(run: CommandRun, patterns: Mapping[str, Pattern]) -> Printed:
    return {name: _value(name, pattern, run) for name, pattern in patterns.items()}


def own_time(values: Printed, name: str) -> float:
    value = values[name]
    if isinstance(value, str) or not 0 < value < math.inf:
        raise Unreadable(
            f"time: '{name}' is {value!r}, not a positive number. Let its pattern take the "
            "number alone, and the program print enough digits."
        )
    return value


def _value(name: str, pattern: Pattern, run: CommandRun) -> int | float | str:
    text = run.files[pattern.file] if pattern.file else run.output
    if text is None:
        raise Unreadable(
            f"read: the run did not write {pattern.file}, where '{name}' is looked for. "
            + ending(run.output)
        )
    last = None
    for match in re.finditer(pattern.regex, text, re.MULTILINE):
        last = match
    if last is None:
        raise Unreadable(
            f"read: the pattern of '{name}', {pattern.regex}, finds nothing. "
            + ending(text, pattern.file or "The output")
        )
    return _typed(next((group for group in last.groups() if group is not None), last[0]).strip())


def _typed(text: str) -> int | float | str:
    """`(\\S+)` also takes the comma or the full stop after a number."""
    bare = text.rstrip(",;")
    if re.fullmatch(r"[-+]?\d{1,18}", bare):
        return int(bare)
    if re.fullmatch(r"[0-9a-fA-F]{16,}", bare):  # A checksum, though it may read as a number.
        return text
    for candidate in (bare, bare.removesuffix(".")):
        with suppress(ValueError):
            return printed_float(candidate)
    return text
