"""Turning what people type into values of a parameter's type, and those into JSON and back.

Python's ordinary types are read here. Any other is left to pydantic, which only a study that
declares one needs in its interpreter.
"""

import math
import re
import sys
import types
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

from scalesweep.core.wording import suggestion

HOW_TO_WRITE = "A range is written {from: 8, to: 64, step: 8} or {from: 8, to: 64, times: 2}"
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")
_TIMES = re.compile(r"\s*[x×*]\s*", re.IGNORECASE)


class Quoted(str):
    """Text that is meant as text. It is read as a number only where text is not allowed."""


class _Stored(Quoted):
    """Text of a point's own JSON, where None is null and no word stands for it."""


class Count(int):
    """As an annotation: a whole number from 1."""


def tagged(value: Any) -> Any:
    """A config's value as JSON, in which quoted text is still told from the rest."""
    if isinstance(value, dict):
        return {"items": {str(key): tagged(item) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [tagged(item) for item in value]
    return {"quoted": value} if isinstance(value, Quoted) else as_json(value)


def untagged(value: Any) -> Any:
    if isinstance(value, list):
        return [untagged(item) for item in value]
    if isinstance(value, dict) and "items" in value:
        return {key: untagged(item) for key, item in value["items"].items()}
    return Quoted(value["quoted"]) if isinstance(value, dict) else value


def as_json(value: Any) -> Any:
    if isinstance(value, Enum):
        return as_json(value.value)
    if type(value) in (bool, int, float, type(None)):
        return value
    if isinstance(value, str | Path):
        return str(value)
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {str(key): as_json(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=_listed)


def _listed(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise ValueError(f"Unable to serialize unknown type: {type(value)}")
    return value.tolist()


def revived(value: Any, annotation: Any) -> Any:
    """A value of the annotated type, from its JSON."""
    if _is_ordinary(annotation):
        with suppress(ValueError):  # `resolve` may have given what no config could.
            return _read(as_written(value, _Stored), annotation)
    return _validated(value, annotation)


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, this tells true from 1."""
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(is_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def as_written(value: Any, text: type[Quoted] = Quoted) -> Any:
    """A value from a study's own code, whose types are no guesses."""
    if isinstance(value, Enum):
        return value
    if isinstance(value, str):
        return text(value)
    if isinstance(value, list | tuple):
        return [as_written(item, text) for item in value]
    if isinstance(value, dict):
        return {key: as_written(item, text) for key, item in value.items()}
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


def spelled_number(value: Any) -> Any:
    """The number behind a text such as 0.10, which has kept its spelling. Any other is itself."""
    return guess(str(value)) if isinstance(value, str) and _DECIMAL.fullmatch(value) else value


def to_count(value: Any) -> int:
    if (count := to_integer(value)) < 1:
        raise ValueError("Input should be greater than or equal to 1")
    return count


def device_counts(value: Any) -> tuple[int, ...]:
    with suppress(ValueError):
        if counts := tuple(map(to_count, _lengths(value))):
            return counts
    raise ValueError("expected device counts such as 2x4")


def coerce(value: Any, annotation: Any) -> Any:
    """A value of the annotated type, or a ValueError that says what was expected."""
    read = _read(value, annotation)
    return read if _is_ordinary(annotation) else _validated(read, annotation)


def _is_ordinary(annotation: Any) -> bool:
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, list, tuple, Sequence):
        return all(kind in (..., type(None)) or _is_ordinary(kind) for kind in arguments)
    if origin is dict:
        return not arguments or (arguments[0] is str and _is_ordinary(arguments[1]))
    is_enum = isinstance(origin, type) and issubclass(origin, Enum)
    return is_enum or origin is Literal or origin in _SCALAR_READERS


def _validated(value: Any, annotation: Any) -> Any:
    try:
        from pydantic import TypeAdapter, ValidationError
    except ImportError:
        raise ValueError(f"its type, {annotation}, needs pydantic in {sys.executable}") from None
    try:
        return TypeAdapter(annotation).validate_python(value)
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
        read = [_read(item, kind) for item, kind in zip(items, kinds, strict=True)]
        return tuple(read) if origin is tuple else read
    if origin is dict:
        if not isinstance(value, dict):
            raise ValueError("Input should be a valid dictionary")
        return {key: _read(item, (*arguments, Any, Any)[1]) for key, item in value.items()}
    return _SCALAR_READERS.get(origin, lambda given: given)(value)


def _lengths(value: Any) -> list[Any]:
    if isinstance(value, str) and all(part[:1].isdigit() for part in _TIMES.split(value.strip())):
        return list(_TIMES.split(value.strip()))
    return as_list(value)


def _read_any_of(value: Any, options: Sequence[Any]) -> Any:
    is_stored = isinstance(value, _Stored)
    is_text = is_stored or (isinstance(value, Quoted) and Path not in options)
    if is_text and (str in options or Any in options):
        return str(value)
    if type(None) in options and not is_stored and str(value).lower() == "none":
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


def _to_truth(value: Any) -> bool:
    if not isinstance(value, str | int | float):
        raise ValueError("Input should be a valid boolean")
    if value == 1 or str(value).lower() in ("1", "true", "t", "yes", "y", "on"):
        return True
    if value == 0 or str(value).lower() in ("0", "false", "f", "no", "n", "off"):
        return False
    raise ValueError("Input should be a valid boolean, unable to interpret input")


def _to_file(value: Any) -> Path:
    path = Path(_to_text(value)).expanduser()
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"no such file or folder (paths start from {Path.cwd()})")
    return path


def hint_for(value: Any) -> str:
    """What to add to the refusal of a value that may have been meant as a range."""
    return f". {HOW_TO_WRITE}, under 'grid' or 'zip'" if isinstance(value, Mapping) else ""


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
    bool: _to_truth,
    int: to_integer,
    Count: to_count,
    float: to_float,
    str: _to_text,
    Path: _to_file,
    Any: guess,
}
