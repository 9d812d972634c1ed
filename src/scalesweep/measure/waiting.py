"""Finding the arrays in a result, and waiting until their devices have finished them."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from scalesweep.runtimes import RUNTIMES
from scalesweep.runtimes.base import Runtime

_BY_PACKAGE = {package: runtime for runtime in RUNTIMES for package in runtime.packages}
_DEEPEST = 8


def _runtime(value: Any) -> Runtime | None:
    roots = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((_BY_PACKAGE[root] for root in roots if root in _BY_PACKAGE), None)


def _is_asynchronous(value: Any) -> bool:
    return hasattr(value, "block_until_ready") or _runtime(value) is not None


def _children(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    is_leaf = hasattr(value, "shape") or callable(value) or isinstance(value, ModuleType)
    return None if is_leaf or _is_asynchronous(value) else getattr(value, "__dict__", None)


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """What lists, mappings and objects hold, by path. A list of plain numbers is one leaf."""
    if isinstance(value, list | tuple) and all(isinstance(v, int | float | complex) for v in value):
        yield path, value
    elif len(path) < _DEEPEST and (children := _children(value)) is not None:
        for key, child in children.items():
            yield from leaves(child, (*path, str(key)))
    else:
        yield path, value


def _finish_all(result: Any) -> None:
    for _, leaf in leaves(result):
        if hasattr(leaf, "block_until_ready"):
            leaf.block_until_ready()
        elif runtime := _runtime(leaf):
            runtime.finish(leaf)


def waiter_for(result: Any) -> Callable[[Any], Any] | None:
    """How to wait for results like this one, or None if they are finished on return."""
    if hasattr(result, "block_until_ready"):
        return lambda array: array.block_until_ready()
    return _finish_all if any(_is_asynchronous(leaf) for _, leaf in leaves(result)) else None


def to_host(leaf: Any) -> Any:
    runtime = _runtime(leaf)
    return runtime.to_host(leaf) if runtime else leaf
