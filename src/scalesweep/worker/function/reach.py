"""What a function can get at: its inputs, its caches and the functions that it calls."""

import functools
import gc
import sys
import types
from itertools import islice
from typing import Any

from scalesweep.worker.function.waiting import children_of

CACHE = type(functools.cache(int))

MOST_LOOKED_AT = 10_000
_OF_OTHER_THREADS = ("threading", "queue", "multiprocessing", "concurrent", "asyncio")
"""What the objects of these modules hold is no input, and setting it back could block for ever."""
_STANDARD = (functools.__file__.rpartition("/")[0] + "/", "<frozen")


def _is_data(values: list[Any] | tuple[Any, ...]) -> bool:
    return bool(values) and isinstance(values[0], int | float | complex | str)


def within_reach(function: Any) -> list[Any]:
    """What a function can get at through its closure, defaults and globals, and theirs."""
    reached, waiting = dict[int, Any](), [function]
    while waiting and len(reached) < MOST_LOOKED_AT:
        if id(value := waiting.pop()) not in reached:
            reached[id(value)] = value
            waiting += _held_by(value)
    return list(reached.values())


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, types.FunctionType):
        if not is_the_users(
            value
        ):  # A library's globals are no inputs, but it may wrap the user's.
            return [vars(value).get("__wrapped__")]
        names = sorted(names_in_code(value.__code__))
        named = [value.__globals__.get(name) for name in names] + list(vars(value).values())
        for module in [each for each in named if isinstance(each, types.ModuleType)]:
            members = [vars(module).get(name) for name in names]
            named += members if is_the_users(module) else []
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return [*named, *defaults, *gc.get_referents(*value.__closure__ or ())]
    if type(value) is CACHE:
        return [value.__wrapped__]
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, types.MethodType | types.BuiltinMethodType):
        return [value.__self__, getattr(value, "__func__", None)]
    if isinstance(value, list | tuple):
        return [] if _is_data(value) and value[MOST_LOOKED_AT:] else list(value[:MOST_LOOKED_AT])
    if isinstance(value, dict):
        return list(islice(value.values(), MOST_LOOKED_AT))
    if is_of_a_users_class(value):
        members = [each for kind in type(value).__mro__[:-1] for each in vars(kind).values()]
        return [*members, *getattr(value, "__dict__", {}).values()]
    is_closed = hasattr(value, "keys") or str(type(value).__module__).startswith(_OF_OTHER_THREADS)
    return [] if is_closed else list((children_of(value) or {}).values())


def is_the_users(value: Any) -> bool:
    """Whether a function, a cached function or a module comes from no installed library."""
    if isinstance(value, types.ModuleType):
        file = vars(value).get("__file__")
    else:
        function = value.__wrapped__ if type(value) is CACHE else value
        file = getattr(getattr(function, "__code__", None), "co_filename", None)
    if not isinstance(file, str) or file.startswith(_STANDARD):
        return False
    return "-packages" not in file or "-packages/scalesweep/" in file  # Built-in studies count.


def is_of_a_users_class(value: Any) -> bool:
    module = sys.modules.get(getattr(type(value), "__module__", ""))
    return module is not None and is_the_users(module)


def names_in_code(code: types.CodeType) -> set[str]:
    """The globals and attributes that it names, also in its comprehensions and inner functions."""
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(names_in_code, inner))


def reads_only_singles(function: Any) -> bool:
    """True if it reaches floating arrays, and all of them have single precision."""
    arrays = (
        each
        for each in within_reach(function)
        if hasattr(type(each), "dtype") and hasattr(type(each), "shape")
    )
    names = {str(each.dtype).removeprefix("torch.") for each in arrays}
    floating = {name for name in names if "float" in name or "complex" in name}
    return bool(floating) and floating <= {"float32", "complex64"}
