"""Holding what a run printed to the conditions of `require`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scalesweep.core import conditions
from scalesweep.core.wording import assignments
from scalesweep.targets.command.numbers import Ambiguous
from scalesweep.targets.command.printed import Printed, Unreadable

EARLIER_MATCH = "an earlier match fails"


def unmet(require: Sequence[str], printed: Printed, parameters: Mapping[str, Any]) -> str:
    for condition in require:
        for row in _rows(condition, printed, parameters):
            if failure := _failure(condition, row):
                return f"require: {condition} {failure}, with {assignments(row)}."
    return ""


def earlier_failure(require: Sequence[str], every: Printed, parameters: Mapping[str, Any]) -> str:
    """A number that fails until it passes for good is only converging."""
    for condition in require:
        try:
            rows = list(_rows(condition, every, parameters))
        except Unreadable:
            continue
        is_text, has_passed = any(conditions.texts_in(condition)), False
        for row in rows:
            if not _failure(condition, row):
                has_passed = True
            elif is_text or has_passed:
                return (
                    f"Only its last match meets `require`: an earlier one has {assignments(row)}. "
                    "Set `take: all` to hold all to it, or `take: last` if that is meant."
                )
    return ""


def _rows(
    condition: str, printed: Printed, parameters: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """Values with several matches go through them together."""
    names = sorted(conditions.names_used(condition))
    columns = {name: printed[name] if name in printed else [parameters[name]] for name in names}
    counts = {len(column) for column in columns.values()} - {1}
    if len(counts) > 1:
        found = ", ".join(f"{name} has {len(column):,}" for name, column in columns.items())
        raise Unreadable(f"require: {condition} needs as many matches of each value, but {found}.")
    for at in range(max(counts, default=1)):
        row = {name: column[at % len(column)] for name, column in columns.items()}
        for name, value in row.items():
            if isinstance(value, Ambiguous):
                raise Unreadable(f"require: '{name}': {value.complaint}")
        yield row


def _failure(condition: str, row: Mapping[str, Any]) -> str:
    try:
        return "" if conditions.holds(condition, row) else "does not hold"
    except ValueError as error:
        return f"cannot be worked out ({error})"
