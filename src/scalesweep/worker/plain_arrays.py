"""Python's own numbers as arrays, so that only a result which needs NumPy imports it."""

from __future__ import annotations

import array
import sys
import typing
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any


class _OnDemand:
    def __getattr__(self, name: str) -> Any:
        import numpy

        return getattr(numpy, name)


if TYPE_CHECKING:
    import numpy as np
else:
    np = _OnDemand()

__all__ = ["PlainArray", "is_array_like", "np"]


class _Type(typing.NamedTuple):
    """With the attributes of NumPy's dtype that are used, and the code of Python's `array`."""

    name: str
    kind: str
    itemsize: int
    code: str

    @property
    def str(self) -> Any:
        order = "|" if self.itemsize == 1 else "<" if sys.byteorder == "little" else ">"
        return f"{order}{self.kind}{self.itemsize}"


_BOOL, _INT = _Type("bool", "b", 1, "B"), _Type("int64", "i", 8, "q")
_UNSIGNED, _OBJECT = _Type("uint64", "u", 8, "Q"), _Type("object", "O", 8, "")
_FLOAT, _COMPLEX = _Type("float64", "f", 8, "d"), _Type("complex128", "c", 16, "d")


class PlainArray:
    """One number or a list of them, with the shape, type and bytes that NumPy would give."""

    def __init__(self, values: Sequence[Any], shape: tuple[int, ...]) -> None:
        self.values, self.shape, self.dtype = values, shape, _type_of(values)
        self.ndim, self.size = len(shape), len(values)

    @classmethod
    def of(cls, value: Any) -> PlainArray | None:
        is_list = isinstance(value, list | tuple)
        values = list(value) if is_list else [value]
        if not all(issubclass(kind, int | float | complex) for kind in set(map(type, values))):
            return None
        return cls(values, (len(values),) if is_list else ())

    def all(self) -> bool:
        return all(self.values)

    def item(self) -> Any:
        (value,) = self.values
        return value

    def copy(self) -> PlainArray:
        return self

    def reals(self) -> Sequence[Any]:
        """A complex number gives two."""
        if self.dtype is _COMPLEX:
            return [part for value in self.values for part in (value.real, value.imag)]
        return self.values

    def tobytes(self) -> bytes:
        return array.array(self.dtype.code, self.reals()).tobytes()


def _type_of(values: Sequence[Any]) -> _Type:
    whole = [value for value in values if isinstance(value, int) and not isinstance(value, bool)]
    low, high = min(whole, default=0), max(whole, default=0)
    if low < -(2**63) or high >= 2**64:
        return _OBJECT
    kinds = set(map(type, values))
    if any(issubclass(kind, complex) for kind in kinds):
        return _COMPLEX
    if not values or any(issubclass(kind, float) for kind in kinds) or low < 2**63 <= high:
        return _FLOAT
    return _UNSIGNED if high >= 2**63 else _INT if whole else _BOOL


def is_array_like(value: Any) -> bool:
    """NumPy would make more of it than one object, and it is none of Python's lists or texts."""
    if any(hasattr(value, f"__array{way}__") for way in ("", "_interface", "_struct")):
        return True
    if isinstance(value, str | bytes | list | dict):
        return False
    with suppress(TypeError, ValueError, BufferError), memoryview(value):
        return True
    return hasattr(value, "__len__") and hasattr(type(value), "__getitem__")
