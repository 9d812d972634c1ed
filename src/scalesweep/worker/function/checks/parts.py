"""A result as plain dicts and lists of parts, and the precision of each part."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Set, ValuesView
from datetime import date, timedelta
from enum import Enum
from importlib.util import find_spec
from numbers import Number
from typing import Any

from scalesweep.worker.function.waiting import children_of, to_host
from scalesweep.worker.plain_arrays import PlainArray, is_array_like, np

TOLERANCES = {
    "bfloat16": 3e-2,
    "float16": 1e-2,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float64": 1e-9,
    "complex128": 1e-9,
}
STEPS = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 2.0**-23, "float64": 2.0**-52}
STEPS |= {"complex64": STEPS["float32"], "complex128": STEPS["float64"]}
"""The relative distance from one number to the next."""
_PYTHONS_OWN = {bool, int, float, complex, str, type(None)}
_LONGEST_RECORD = 8
FINEST = TOLERANCES["float64"]
_WHOLES = str | bytes | Number | Enum | date | timedelta | Set | None


class Row(list[Any]):
    """A list of Python's own numbers or texts. It is one part, as a vector is."""


class Record(Row):
    """A short tuple of them, whose items need have nothing to do with each other."""


def _row(values: Any) -> Any:
    """None unless all are single numbers or texts."""
    kinds = set(map(type, values))
    is_record = isinstance(values, tuple) and len(values) <= _LONGEST_RECORD
    if kinds <= _PYTHONS_OWN:
        return Record(values) if is_record else Row(values)
    if "numpy" not in sys.modules:
        return None
    as_good = (np.bool_, np.integer, np.float64, np.complex128, np.str_)
    if all(kind in _PYTHONS_OWN or issubclass(kind, as_good) for kind in kinds):
        items = [item.item() if isinstance(item, np.generic) else item for item in values]
        return Record(items) if is_record else Row(items)
    return np.array(values) if len(kinds) == 1 and issubclass(kinds.pop(), np.inexact) else None


def plain(value: Any, above: tuple[int, ...] = ()) -> Any:
    """With every container a new dict or list, and every array on the host."""
    if isinstance(value, _WHOLES) or is_of(value, "numpy", "generic") or is_masked(value):
        return value
    if is_labelled(value) or is_sparse(value) or is_spread(value):
        return value
    if id(value) in above:
        return f"a reference {len(above) - above.index(id(value))} levels up"
    inside = (*above, id(value))
    if isinstance(value, bytearray):
        return bytes(value)
    if isinstance(value, list | tuple | deque | range | ValuesView):
        row = _row(value)
        return [plain(item, inside) for item in value] if row is None else row
    if unit_of(value) is not None:
        return value
    if (children := children_of(value)) or isinstance(value, Mapping):
        return {key: plain(child, inside) for key, child in (children or {}).items()}
    on_host = to_host(value)
    if not hasattr(on_host, "__array__"):
        return on_host
    array = np.asarray(on_host)
    return plain(array.tolist(), inside) if array.dtype == object else array


def map_parts(change: Callable[[Any], Any], tree: Any) -> Any:
    if type(tree) is dict:
        return {key: map_parts(change, child) for key, child in tree.items()}
    if type(tree) is list:
        return [map_parts(change, child) for child in tree]
    return change(tree)


def is_of(value: Any, library: str, *kinds: str) -> bool:
    """A library that the study has not imported cannot have made the value."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, kind) for kind in kinds))


def is_labelled(value: Any) -> bool:
    in_pandas = is_of(value, "pandas", "DataFrame", "Series", "Index")
    return in_pandas or is_of(value, "xarray", "Dataset", "DataArray")


def unit_of(value: Any) -> Any:
    """Of a quantity of Astropy or Pint."""
    if not hasattr(type(value), "to"):
        return None
    return getattr(value, "unit", getattr(value, "units", None))


def is_masked(value: Any) -> bool:
    return is_of(value, "numpy.ma", "MaskedArray")


def is_sparse(value: Any) -> bool:
    return is_of(value, "scipy.sparse", "sparray", "spmatrix")


def is_spread(value: Any) -> bool:
    """Over several processes, so that none of them can read all of it."""
    return not isinstance(value, Mapping) and getattr(value, "is_fully_addressable", True) is False


def blocks(array: Any) -> Iterator[tuple[Any, np.ndarray]]:
    """The pieces of an array that this process holds, each with its place."""
    if is_spread(array):
        yield from ((shard.index, np.asarray(shard.data)) for shard in array.addressable_shards)
    else:
        yield ..., array


def is_floating(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fc" or dtype.name == "bfloat16"


def type_name(dtype: np.dtype[Any]) -> str:
    """A type that NumPy lacks is held in a wider one, with its name in the metadata."""
    return str(dtype.metadata.get("name", dtype.name) if dtype.metadata else dtype.name)


def tolerance_of(name: str, asked: object) -> float:
    """By the precision that was asked for, if any, so that a silent fall to float32 fails."""
    return TOLERANCES.get(str(asked)) or TOLERANCES.get(name, FINEST)


def numeric(leaf: Any) -> Any:
    """The leaf as an array, or None if it holds no numbers. Spread arrays stay on their devices."""
    if isinstance(leaf, PlainArray) or is_spread(leaf):
        return leaf
    leaf = to_host(leaf)
    array: Any = (
        None if is_array_like(leaf) and not isinstance(leaf, tuple) else PlainArray.of(leaf)
    )
    if array is None:
        if not (isinstance(leaf, list) or is_array_like(leaf)) or not _has_numpy():
            return None
        array = np.asarray(leaf)
    return array if array.dtype.kind in "biu" or is_floating(array.dtype) else None


def _has_numpy() -> bool:
    return "numpy" in sys.modules or find_spec("numpy") is not None
