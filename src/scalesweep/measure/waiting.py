"""Finding the arrays in a result, and waiting until their devices have finished them."""

import dataclasses
import sys
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

_ASYNCHRONOUS = {"jax", "jaxlib", "pyopencl", "cupy", "torch"}
_DEEPEST = 8


def _library(value: Any) -> str | None:
    roots = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((root for root in roots if root in _ASYNCHRONOUS), None)


def _is_asynchronous(value: Any) -> bool:
    return hasattr(value, "block_until_ready") or _library(value) is not None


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


def _finish(leaf: Any) -> None:
    library = _library(leaf)
    if hasattr(leaf, "block_until_ready"):
        leaf.block_until_ready()
    elif library == "pyopencl":
        # An array's own events miss kernels that were enqueued on its buffer directly.
        queue = getattr(leaf, "queue", None)
        if queue is not None:
            queue.finish()
        for method in ("finish", "wait"):
            getattr(leaf, method, lambda: None)()
    elif library == "cupy":
        leaf.device.synchronize()
    elif library == "torch" and leaf.device.type != "cpu":
        getattr(sys.modules["torch"], leaf.device.type).synchronize(leaf.device)


def _finish_all(result: Any) -> None:
    for _, leaf in leaves(result):
        if _is_asynchronous(leaf):
            _finish(leaf)


def waiter_for(result: Any) -> Callable[[Any], Any] | None:
    """How to wait for results like this one, or None if they are finished on return."""
    if hasattr(result, "block_until_ready"):
        return lambda array: array.block_until_ready()
    return _finish_all if any(_is_asynchronous(leaf) for _, leaf in leaves(result)) else None


def to_host(leaf: Any) -> Any:
    library = _library(leaf)
    if library in ("pyopencl", "cupy") and hasattr(leaf, "get"):
        return leaf.get()
    return leaf.detach().cpu().numpy() if library == "torch" else leaf
