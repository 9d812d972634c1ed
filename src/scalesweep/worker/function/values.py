"""Turning what people type into values of a parameter's type."""

import math
import re
import types
import typing
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import TypeAdapter, ValidationError

from scalesweep.conditions import is_same
from scalesweep.worker.wording import suggestion

_TIMES = re.compile(r"\s*[x×*]\s*", re.IGNORECASE)


class Quoted(str):
    """Text that is meant as text. It is read as a number only where text is not allowed."""


def as_written(value: Any) -> Any:
    """A value from a study's own code, whose types are no guesses."""
    if isinstance(value, Enum):
        return value
    if isinstance(value, str):
        return Quoted(value)
    if isinstance(value, list | tuple):
        return [as_written(item) for item in value]
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def to_integer(value: Any) -> int:
    with suppress(InvalidOperation):
        exact = Decimal(str(value))
        if exact.is_finite() and exact.adjusted() < 40 and exact == exact.to_integral_value():
            return int(exact)
    raise ValueError("expected a whole number")


def to_float(value: Any) -> float:
    with suppress(ValueError):
        parsed = float(str(value).lower().replace(".inf", "inf"))
        # 1e999 is a slip, where `inf` is meant.
        if math.isfinite(parsed) or "inf" in str(value).lower():
            return parsed + 0.0  # -0.0 and 0.0 are one point.
    raise ValueError("expected a finite number, or inf")


def to_layout(value: Any) -> str:
    with suppress(ValueError):
        counts = [to_integer(count) for count in _lengths(value)]
        if counts and min(counts) >= 1:
            return "x".join(map(str, counts))
    raise ValueError("expected device counts such as 2x4")


def coerce(value: Any, annotation: Any) -> Any:
    """A value of the annotated type, or a ValueError that says what was expected."""
    try:
        return TypeAdapter(annotation).validate_python(_read(value, annotation))
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _read(value: Any, annotation: Any) -> Any:
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin is Annotated:
        return _read(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return _read_any_of(value, arguments)
    if origin is Literal:
        return _choice(value, arguments)
    if isinstance(origin, type) and issubclass(origin, Enum):
        return _member(value, origin)
    if origin in (list, tuple, Sequence):
        items = _lengths(value)
        fixed_length = origin is tuple and arguments and arguments[-1] is not Ellipsis
        kinds = arguments if fixed_length else (arguments[:1] or (Any,)) * len(items)
        if len(kinds) != len(items):
            raise ValueError(f"expected {len(kinds)} values")
        return [_read(item, kind) for item, kind in zip(items, kinds, strict=True)]
    if origin is dict and isinstance(value, dict):
        return {key: _read(item, (*arguments, Any, Any)[1]) for key, item in value.items()}
    return _SCALAR_READERS.get(origin, lambda given: given)(value)


def _lengths(value: Any) -> list[Any]:
    if isinstance(value, str) and all(part[:1].isdigit() for part in _TIMES.split(value.strip())):
        return list(_TIMES.split(value.strip()))
    return as_list(value)


def _read_any_of(value: Any, options: Sequence[Any]) -> Any:
    if isinstance(value, Quoted) and (str in options or Any in options) and Path not in options:
        return str(value)
    if type(None) in options and (value is None or str(value).lower() == "none"):
        return None
    reasons = []
    # A truth value accepts 1, and text and paths nearly anything, so they are tried last.
    for option in sorted(options, key=lambda option: (option in (str, Path), option is bool)):
        if option is not type(None):
            try:
                return coerce(value, option)
            except ValueError as error:
                reasons.append(str(error).rstrip("."))
    raise ValueError("; or ".join(dict.fromkeys(reasons)))


def _choice(value: Any, choices: Sequence[Any]) -> Any:
    typed = str(value).strip().lower()
    for reading in (value, guess(typed)):
        for choice in choices:
            if is_same(reading, choice):
                return choice
    for choice in choices:
        if typed == str(choice).lower():
            return choice
    raise ValueError(f"not a choice. {suggestion(value, choices)}")


def _member(value: Any, kind: type[Enum]) -> Any:
    """By its value, or else by its name."""
    if isinstance(value, kind):
        return value
    with suppress(ValueError):
        return kind(_choice(value, [member.value for member in kind]))
    return kind[_choice(value, list(kind.__members__))]


def _to_text(value: Any) -> str:
    if value is None or isinstance(value, list | dict):
        raise ValueError("expected one piece of text")
    return str(value)


def _to_file(value: Any) -> Path:
    path = Path(_to_text(value)).expanduser()
    if not path.is_file():
        raise ValueError(f"no such file (paths start from {Path.cwd()})")
    return path


def guess(value: Any) -> Any:
    """For a parameter with no type: a number or a truth value if it reads as one."""
    if isinstance(value, list | tuple):
        return [guess(item) for item in value]
    if isinstance(value, dict):
        return {key: guess(item) for key, item in value.items()}
    if isinstance(value, Quoted):
        return str(value)
    if not isinstance(value, str):
        return value
    if value.isalpha():
        return {"true": True, "false": False}.get(value.lower(), value)
    for reader in (to_float,) if "." in value else (to_integer, to_float):
        with suppress(ValueError):
            return reader(value)
    return value


_SCALAR_READERS: dict[Any, Any] = {
    int: to_integer,
    float: to_float,
    str: _to_text,
    Path: _to_file,
    Any: guess,
}


def revived(value: Any, annotation: Any) -> Any:
    return TypeAdapter(annotation).validate_python(value)
