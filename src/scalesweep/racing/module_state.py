"""The present variables of the caller's own modules, which a fresh import would not have."""

import enum
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scalesweep.racing.race_pickles import likeness_of, parts_of
from scalesweep.worker.function.reach import (
    is_of_a_users_class,
    is_the_users,
    names_in_code,
    within_reach,
)

Place = tuple[Any, ...]
"""A module's name, a class's if it is its attribute, the variable's, and those of its parts."""


def module_variables(
    roots: Iterable[Any], can_import: Callable[[str], bool], dumps: Callable[[Any], bytes]
) -> dict[Place, bytes | str]:
    """Those that the functions can name, pickled. One that cannot be is given by a digest."""
    variables: dict[Place, bytes | str] = {}

    def add(place: Place, value: Any, depth: int) -> None:
        try:
            variables[place] = dumps(value)
        except Exception:
            # An object with a lock still has parts that can travel.
            is_open = type(value) is dict or (
                is_of_a_users_class(value) and hasattr(value, "__dict__")
            )
            parts = parts_of(value) if is_open and depth else {}
            variables[place] = likeness_of(type(value) if parts else value)
            for name in (name for name in parts if isinstance(name, str | int)):
                add((*place, name), parts[name], depth - 1)

    for place, value in _named_by(list(roots)):
        if can_import(place[0]) and not _is_as_imported(place, value):
            add(place, value, depth=3)
    return variables


def _named_by(waiting: list[Any]) -> Iterator[tuple[Place, Any]]:
    names, owners, seen = set[str](), dict[Place, Any](), set[Place]()
    while waiting:
        for value in within_reach(waiting):
            if isinstance(value, types.FunctionType) and is_the_users(value):
                names |= (own := names_in_code(value.__code__))
                owners |= _modules_among(sys.modules.get(name) for name in {value.__module__, *own})
            kind = value if isinstance(value, type) else type(value)
            for base in kind.__mro__:
                if (
                    _modules_among([sys.modules.get(base.__module__)])
                    and "<" not in base.__qualname__
                ):
                    owners[base.__module__, *base.__qualname__.split(".")] = base
            owners |= _modules_among([value])
        waiting = []
        for owner_place, owner in owners.items():
            for name, value in list(vars(owner).items()):
                is_wanted = name in names or isinstance(value, bool | int | float | str)
                if (place := (*owner_place, name)) in seen or not (is_wanted or name == "__init__"):
                    continue
                seen.add(place)
                waiting.append(
                    getattr(value, "py_func", None) or getattr(value, "__wrapped__", value)
                )
                if not (name.startswith("__") and name.endswith("__")):
                    yield place, value


def _modules_among(values: Iterable[Any]) -> dict[Place, Any]:
    modules = (each for each in values if isinstance(each, types.ModuleType) and is_the_users(each))
    return {
        (each.__name__,): each
        for each in modules
        if each.__name__.partition(".")[0] != "scalesweep"
    }


def _is_as_imported(place: Place, value: Any) -> bool:
    """True for code under its own name, and for what a class makes by itself."""
    function = value.__func__ if isinstance(value, classmethod | staticmethod) else value
    home = getattr(function, "__module__", None), getattr(function, "__qualname__", None)
    is_code = callable(function)
    is_a_descriptor = len(place) > 2 and not is_code and hasattr(type(value), "__get__")
    is_a_member = (len(place) > 2 and isinstance(value, enum.Enum)) or place[-1].startswith("_abc")
    return (
        type(value) is object
        or is_a_descriptor
        or is_a_member
        or isinstance(value, types.ModuleType)
        or (is_code and home == (place[0], ".".join(place[1:])))
    )
