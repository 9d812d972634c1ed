"""Finding the arrays in a result, and waiting until their devices have finished them."""

import dataclasses
import inspect
import io
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from functools import cache
from types import ModuleType
from typing import Any

from scalesweep.worker.function.runtimes import RUNTIMES
from scalesweep.worker.function.runtimes.base import Runtime
from scalesweep.worker.function.runtimes.jax import has_taken_a_gpu

_BY_PACKAGE = {package: runtime for runtime in RUNTIMES for package in runtime.packages}
Wait = Callable[[Any], Any]
Drain = Callable[[], None]
_DEEPEST = 8
_MOST_ITEMS = 100
"""Of each list, when looking for work that was not done."""


def _runtime(value: Any) -> Runtime | None:
    roots = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((_BY_PACKAGE[root] for root in roots if root in _BY_PACKAGE), None)


def _is_asynchronous(value: Any) -> bool:
    runtime = _runtime(value)
    return hasattr(value, "block_until_ready") or bool(runtime and runtime.may_be_unfinished(value))


def children_of(value: Any) -> Mapping[Any, Any] | None:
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
    elif len(path) < _DEEPEST and (children := children_of(value)) is not None:
        for key, child in children.items():
            yield from leaves(child, (*path, str(key)))
    else:
        yield path, value


def _finish_all(result: Any) -> None:
    for _, leaf in leaves(result):
        if hasattr(leaf, "block_until_ready"):
            leaf.block_until_ready()
        elif (runtime := _runtime(leaf)) and runtime.may_be_unfinished(leaf):
            runtime.finish(leaf)


def waiter_for(result: Any, own: Wait | None = None, drain: Drain | None = None) -> Wait | None:
    """How to wait for results like this one, or None if they are finished on return.

    `own` is the study's way, and `drain` waits until CUDA's devices are idle.
    """
    if drain is None or _is_left_to_jax(result):
        return own or _waiter_of_the_libraries(result)
    if own is None and all(_is_drained(leaf) for _, leaf in leaves(result)):
        return lambda _: drain()
    first = own or _finish_all
    return lambda value: (first(value), drain())


def _waiter_of_the_libraries(result: Any) -> Wait | None:
    if hasattr(result, "block_until_ready"):
        return lambda array: array.block_until_ready()
    return _finish_all if any(_is_asynchronous(leaf) for _, leaf in leaves(result)) else None


def _is_drained(leaf: Any) -> bool:
    runtime = _runtime(leaf)
    return not _is_asynchronous(leaf) or bool(runtime and runtime.is_drained_with_cuda)


def _is_left_to_jax(result: Any) -> bool:
    """It holds JAX's arrays on a GPU, and no other library's."""
    on_a_gpu = {
        hasattr(leaf, "block_until_ready")
        for _, leaf in leaves(result)
        if hasattr(leaf, "block_until_ready") or hasattr(type(leaf), "__cuda_array_interface__")
    }
    return on_a_gpu == {True} and has_taken_a_gpu()


def to_host(leaf: Any) -> Any:
    runtime = _runtime(leaf)
    return runtime.to_host(leaf) if runtime else leaf


def awaited(value: Any) -> Any:
    """What a coroutine comes to. Any other value is itself."""
    return _event_loop().run_until_complete(value) if inspect.isawaitable(value) else value


@cache
def _event_loop() -> Any:
    """One for all calls, since a new loop would take longer than many a kernel."""
    import asyncio

    return asyncio.new_event_loop()


def require_done(result: Any, depth: int = 0) -> None:
    """An object may well hold an iterator, so only lists and dicts are looked into."""
    is_lazy = isinstance(result, Iterator | AsyncIterator) and not isinstance(result, io.IOBase)
    if is_lazy:
        raise TypeError(
            f"run returned an iterator ({type(result).__name__}), which does no work until it is "
            "read, so there is nothing to time. Return list(...) of it."
        )
    if inspect.iscoroutine(result):
        raise TypeError(
            "run returned a coroutine inside its result, which did no work. Make run an async "
            "function that awaits it."
        )
    if isinstance(result, dict | list | tuple) and depth < _DEEPEST:
        items = list(result.values()) if isinstance(result, dict) else result
        for item in items[:_MOST_ITEMS]:
            require_done(item, depth + 1)
