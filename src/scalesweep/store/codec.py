"""The model's types as JSON."""

import json
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

import scalesweep.store.names  # noqa: F401  (It gives the types their stored names.)

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(value: Any) -> str:
    """NaN is written as Python writes it, and text that is no valid Unicode is kept."""
    return json.dumps(to_fields(value))


def to_fields(value: Any) -> Any:
    kind: Any = type(value)
    return _adapter(kind).dump_python(value, by_alias=True, warnings=False)


def from_json(kind: type[T], text: str | bytes) -> T:
    return from_fields(kind, json.loads(text))


def from_fields(kind: type[T], fields: Any) -> T:
    value: T = _adapter(kind).validate_python(fields)  # type: ignore[arg-type]
    return value
