"""The wording that a worker needs. `scalesweep.wording` has it too."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any


def label(value: Any) -> Any:
    """A parameter's value as one table cell: lengths become `64x128`."""
    if isinstance(value, list | tuple):
        if value and all(type(item) is int for item in value):
            return value[0] if len(value) == 1 else "x".join(map(str, value))
        return "[" + ", ".join(str(label(item)) for item in value) + "]"
    return str(value) if isinstance(value, dict) else value


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={label(value)}" for name, value in values.items())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[Any], most: int = 6, separator: str = ", ") -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + more


def suggestion(typed: Any, known: Iterable[Any]) -> str:
    """The nearest name to a typo, or else all the names."""
    names = [str(name) for name in known]
    nearest = difflib.get_close_matches(str(typed).lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {listing(names, 30)}."
