"""Holding what a run printed to the conditions of `require`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scalesweep.core import conditions
from scalesweep.core.wording import assignments
from scalesweep.targets.command.numbers import Ambiguous
from scalesweep.targets.command.printed import Printed, Unreadable


def unmet(require: Sequence[str], printed: Printed, parameters: Mapping[str, Any]) -> str:
    for condition in require:
        for row in _rows(condition, printed, parameters):
            if failure := _failure(condition, row):
                return f"require: {condition} {failure}, with {assignments(row)}."
    return ""


def unmet_earlier(
    require: Sequence[str], last: Printed, every: Printed, parameters: Mapping[str, Any]
) -> str:
    """A text must meet its conditions in every match. A number may converge, but never be NaN."""
    for condition in require:
        for name in sorted(conditions.names_used(condition) & every.keys()):
            if any(value != value for value in every[name]):
                return f"require: {condition} does not hold, since a match of {name} is NaN."
        texts = {name: every[name] for name in conditions.names_of_texts(condition) & every.keys()}
        are_paired = len({len(values) for values in texts.values()}) == 1
        for together in [texts] if are_paired else ({name: texts[name]} for name in texts):
            if failure := unmet([condition], last | together, parameters):
                return f"{failure} If only the last match counts, set `take: last`."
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
