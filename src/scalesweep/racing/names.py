"""What the rivals of a race are called."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.placeholders import fill_text, names_in
from scalesweep.core.wording import assignments
from scalesweep.targets.command.keys import VARIANT


def told_apart(names: Iterable[str]) -> list[str]:
    """The same command twice is a fair question: how much do two runs differ?"""
    found: list[str] = []
    for name in names:
        unique, count = name, 1
        while unique in found:
            unique = f"{name} ({(count := count + 1)})"
        found.append(unique)
    return found


def name_of(function: Callable[..., Any], place: int) -> str:
    if isinstance(function, partial):
        given = [*map(repr, function.args), *(f"{k}={v!r}" for k, v in function.keywords.items())]
        return f"{name_of(function.func, place)}({', '.join(given):.40})"
    name = str(getattr(function, "__name__", type(function).__name__))
    return f"lambda {place}" if name == "<lambda>" else name


def label_of(result: PointResult, table: SweepTable) -> str:
    """What tells it from its rivals: its name or its line, with the values of its settings."""
    name = str(result.point.parameters[VARIANT])
    rest = [each for each in table.setting_names if each not in {VARIANT, *names_in(name)}]
    text = fill_text(name, result.point.parameters)
    return ", ".join(filter(None, [text, assignments({each: result[each] for each in rest})]))
