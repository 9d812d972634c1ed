"""All that a kernel can get at, as it was at one moment, so that changes can be seen and undone."""

from __future__ import annotations

import gc
import operator
import sys
import types
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any

from scalesweep.worker.background import python_threads
from scalesweep.worker.function.checks.parts import is_of
from scalesweep.worker.function.reach import (
    CACHE,
    MOST_LOOKED_AT,
    is_of_a_users_class,
    is_the_users,
    names_in_code,
    within_reach,
)
from scalesweep.worker.plain_arrays import np

ABSENT = object()
_SEQUENCES = (list, deque, bytearray, array)
_SAMPLED = 1000


@dataclass(frozen=True)
class Slot:
    """An entry of a dict, an attribute, or with no key a closure's variable."""

    owner: Any
    key: Any = None

    def get(self) -> Any:
        if isinstance(self.owner, types.CellType):
            return next(iter(gc.get_referents(self.owner)), ABSENT)
        if isinstance(self.owner, dict | type):
            entries = vars(self.owner) if isinstance(self.owner, type) else self.owner
            return entries.get(self.key, ABSENT)
        return getattr(self.owner, self.key, ABSENT)

    def set(self, value: Any) -> None:
        owner, key = (
            self.owner,
            "cell_contents" if isinstance(self.owner, types.CellType) else self.key,
        )
        if isinstance(owner, dict):
            owner.pop(key, None) if value is ABSENT else owner.update({key: value})
        else:
            delattr(owner, key) if value is ABSENT else setattr(owner, key, value)


@dataclass(frozen=True)
class State:
    """Some arrays and containers with their contents, and some slots with their values."""

    contents: list[tuple[Any, Any]]
    slots: list[tuple[Slot, Any]]

    def now(self) -> State:
        contents = [(value, content_of(value)) for value, _ in self.contents]
        return State(contents, [(slot, slot.get()) for slot, _ in self.slots])

    def restore(self) -> None:
        for value, content in self.contents:
            put_back(value, content)
        for slot, value in self.slots:
            slot.set(value)


class Inputs:
    """Arrays are copied as far as `room` bytes allow. Of larger ones it keeps a sample."""

    def __init__(self, function: Any, room: float) -> None:
        self.reached = within_reach(function)
        self._copies: list[tuple[Any, Any]] = []
        """Each array or container, with its content."""
        self._samples: list[tuple[Any, Any]] = []
        self._slots: list[tuple[Slot, Any]] = []
        self._dicts: list[tuple[dict[Any, Any], dict[Any, Any]]] = []
        self._caches = {each: each.cache_info() for each in self.reached if type(each) is CACHE}
        self._generators = [
            g for g in self.reached if isinstance(g, types.GeneratorType) and g.gi_frame
        ]
        # Setting back what another thread works on could block it for ever.
        shared = set(map(id, _within_reach_of_other_threads()))
        for value in (_as_an_array(each) for each in self.reached if id(each) not in shared):
            if is_an_array(value) and is_mapped(value):
                continue  # Setting it back would write to the user's file.
            if is_an_array(value) and value.nbytes > room:
                self._samples.append((value, _sample_of(value)))
            elif is_an_array(value) or isinstance(value, (*_SEQUENCES, set)) or _is_a_frame(value):
                room -= value.nbytes if is_an_array(value) else 0
                self._copies.append((value, content_of(value)))
            elif isinstance(value, dict):
                self._dicts.append((value, dict(value)))
            elif isinstance(value, types.FunctionType) and is_the_users(value):
                self._slots += [(slot, slot.get()) for slot in _variables_of(value)]
                self._dicts.append((vars(value), dict(vars(value))))
            elif isinstance(value, types.SimpleNamespace) or is_of_a_users_class(value):
                self._slots += [(slot, slot.get()) for slot in _attributes_of(value)]
                with suppress(TypeError):  # It has only slots.
                    self._dicts.append((vars(value), dict(vars(value))))
            elif _is_a_container_or_model(value):
                tables = [vars(value), *(d for d in vars(value).values() if type(d) is dict)]
                self._dicts += [(table, dict(table)) for table in tables]

    def changed_contents(self) -> list[tuple[Any, Any]]:
        return [(value, before) for value, before in self._copies if not _is_as(value, before)]

    def changed_slots(self) -> list[tuple[Slot, Any]]:
        """Each with its earlier value."""
        slots = list(self._slots)
        for now, before in self._dicts:
            if not (
                len(now) == len(before) and all(map(operator.is_, now.values(), before.values()))
            ):
                slots += [(Slot(now, key), before.get(key, ABSENT)) for key in {**before, **now}]
        return [(slot, before) for slot, before in slots if slot.get() is not before]

    def slots_holding(self, value: Any) -> list[Slot]:
        return [Slot(d, key) for d, _ in self._dicts for key, held in d.items() if held is value]

    def has_spent_a_generator(self) -> bool:
        return any(each.gi_frame is None for each in self._generators)

    def has_overwritten_a_large_array(self) -> bool:
        """One that was all zeros is taken for a place to write to."""
        return any(was.any() and not _is_as(_sample_of(now), was) for now, was in self._samples)

    def has_emptied_a_large_structure(self) -> bool:
        """True if a graph or its like, too large to be set back, has lost half of its entries."""
        if len(self.reached) < MOST_LOOKED_AT:
            return False
        shrunk = sum(2 * len(now) <= len(was) for now, was in self._dicts if was)
        return 2 * shrunk > sum(bool(was) for _, was in self._dicts)

    def caches_with_new(self, count: str) -> list[Any]:
        """Those that have had further `hits`, or `misses`."""
        caches = self._caches.items()
        return [c for c, was in caches if getattr(c.cache_info(), count) != getattr(was, count)]

    @property
    def is_whole(self) -> bool:
        return not self._samples

    def restore(self) -> None:
        State(self.changed_contents(), self.changed_slots()).restore()
        for cache in self.caches_with_new("misses"):
            cache.cache_clear()


def _within_reach_of_other_threads() -> list[Any]:
    """The containers by which they may talk to the kernel."""
    starts = [
        [each, vars(each).get("_target"), vars(each).get("_args")] for each in python_threads()
    ]
    return [each for each in within_reach(starts) if isinstance(each, list | deque | set)]


def is_an_array(value: Any) -> bool:
    return "numpy" in sys.modules and type(value) is np.ndarray and value.flags.writeable


def is_mapped(values: Any) -> bool:
    while (base := getattr(values, "base", getattr(values, "obj", None))) is not None:
        values = base
    return type(values).__name__ == "mmap"


def _as_an_array(value: Any) -> Any:
    """A tensor of PyTorch as an array in the same memory. Anything else is itself."""
    with suppress(TypeError, RuntimeError):  # It is on a GPU, or of a type that NumPy lacks.
        if is_of(value, "torch", "Tensor"):
            return value.detach().numpy()
    return value


def _attributes_of(value: Any) -> Iterator[Slot]:
    """Those of its class, and its own that `__slots__` holds."""
    for kind in type(value).__mro__[:-1]:
        for name, member in vars(kind).items():
            if isinstance(member, types.MemberDescriptorType):
                yield Slot(value, name)
            elif not (callable(member) or name.startswith("__")):
                yield Slot(kind, name)


def _is_a_container_or_model(value: Any) -> bool:
    """True for a library's sparse matrix, index or estimator, whose attributes are its state."""
    is_one = hasattr(type(value), "shape") or hasattr(type(value), "fit")
    return is_one and type(getattr(value, "__dict__", None)) is dict


def _is_a_frame(value: Any) -> bool:
    return is_of(value, "pandas", "DataFrame", "Series")


def content_of(value: Any) -> Any:
    return value.copy() if _is_a_frame(value) else copy(value)


def put_back(value: Any, content: Any) -> None:
    if is_an_array(value):
        value[...] = content
    elif isinstance(value, set | deque):
        value.clear()
        value.update(content) if isinstance(value, set) else value.extend(content)
    elif isinstance(value, list | bytearray | array):
        value[:] = content
    else:
        value.__init__(content.copy())


def _is_as(value: Any, content: Any) -> bool:
    if is_of(value, "numpy", "ndarray"):
        with suppress(TypeError, ValueError):
            return bool(np.array_equal(value, content, equal_nan=value.dtype.kind in "fc"))
        return False
    if isinstance(value, list | deque):
        return len(value) == len(content) and all(map(operator.is_, value, content))
    return bool(value.equals(content) if _is_a_frame(value) else value == content)


def _sample_of(values: np.ndarray) -> np.ndarray:
    return values.flat[:: max(1, values.size // _SAMPLED)]


def _variables_of(function: types.FunctionType) -> Iterator[Slot]:
    yield from map(Slot, function.__closure__ or ())
    yield from (Slot(function.__globals__, name) for name in names_in_code(function.__code__))
