"""Whether the timed calls lived on what an earlier call had left them.

A slow first call alone says nothing: lazy imports, compilers and FFT plans give one too. So the
suspected cause is undone, and the kernel is called again. That may spoil it, so it comes last.
"""

import gc
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from typing import Any

from scalesweep.core.report import Flaw, agree
from scalesweep.worker.function.checks.answers import sketch_of
from scalesweep.worker.function.checks.inputs import (
    ABSENT,
    Inputs,
    Slot,
    content_of,
    is_an_array,
    put_back,
)
from scalesweep.worker.function.checks.parts import is_of
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.timing import Sampler
from scalesweep.worker.function.waiting import leaves

USED_UP_FACTOR, REMEMBERED_FACTOR, BEYOND_DOUBT = 1.5, 4, 1000
"""By which a call is slower once the cause is undone."""
NO_WORK = 2e-5
"""Seconds. A call that takes less may be a mere look-up."""
_LEAST_EXCESS = 2e-6
_TOO_LONG_TO_REPEAT, _LONG = 5.0, 0.3
_NUDGE = 1.25
_MOST_ENTRIES = 1000


class Warmth:
    def __init__(self, inputs: Inputs, sampler: Sampler, compilations: Compilations) -> None:
        self._inputs, self._sampler, self._compilations = inputs, sampler, compilations
        self._first, self._usual = sampler.first_call_work, sampler.call_wall_seconds

    def flaw(self) -> Flaw | None:
        with suppress(Exception):  # A kernel that cannot be set back gives no evidence.
            if self._uses_up_an_input():
                return Flaw.USED_UP
        with suppress(Exception):
            if self._remembers_its_result():
                return Flaw.REMEMBERED
        return None

    def _uses_up_an_input(self) -> bool:
        if self._first < USED_UP_FACTOR * self._usual:
            return False
        if self._inputs.has_overwritten_a_large_array():
            return self._first > REMEMBERED_FACTOR * self._usual and not self._sampler.has_imported
        contents = [pair for pair in self._inputs.changed_contents() if _is_used_up(*pair)]
        slots = [
            (slot, was)
            for slot, was in self._inputs.changed_slots()
            if _is_an_input(was) or slot.get() is ABSENT
        ]
        spent = (
            [(value, content_of(value)) for value, _ in contents],
            [(s, s.get()) for s, _ in slots],
        )

        def set_to(contents: list[tuple[Any, Any]], slots: list[tuple[Slot, Any]]) -> None:
            for value, content in contents:
                put_back(value, content)
            for slot, value in slots:
                slot.set(value)

        return bool(contents or slots) and self._is_slow_again(
            lambda: set_to(contents, slots), USED_UP_FACTOR, lambda: set_to(*spent)
        )

    def _remembers_its_result(self) -> bool:
        inputs, is_idle = self._inputs, self._usual < NO_WORK
        self._sampler.call_once()
        result, caches = self._sampler.result, inputs.caches_with_new("hits")
        slots = inputs.changed_slots()
        grown = [(now, was) for now, was in inputs.changed_contents() if len(now) > len(was)]
        entries = [slot.get() for slot, _ in slots] + [e for c in caches for e in _entries_of(c)]
        entries += [now[-1] for now, _ in grown if isinstance(now, list | deque)]
        # A warm-up in `prepare` has filled these. Only a kernel that fills them again remembers.
        primed = inputs.slots_holding(result) if is_idle and not entries else []
        is_held = bool(primed) or _is_among(result, entries)
        if not (entries or primed):
            return self._has_a_hidden_cache(result)
        if is_held:
            is_suspect = (
                is_idle or not _is_common(result) or self._first > BEYOND_DOUBT * self._usual
            )
        else:
            is_suspect = is_idle or self._first > BEYOND_DOUBT * self._usual
            is_suspect = is_suspect and any(map(_is_data, entries)) and self._repeats()

        def forget() -> None:
            for cache in caches:
                cache.cache_clear()
            for slot, was in [*slots, *((slot, ABSENT) for slot in primed)]:
                slot.set(was)
            for value, was in grown:
                put_back(value, was)

        if not is_suspect or self._computes_anew([*entries, result]):
            return False
        is_slow = self._is_slow_again(forget, REMEMBERED_FACTOR)
        return is_slow and all(slot.get() is not ABSENT for slot in primed)

    def _has_a_hidden_cache(self, result: Any) -> bool:
        """As a library's, which cannot be emptied: each call returns what the first one made."""
        is_new = not _is_common(result) and not any(result is each for each in self._inputs.reached)
        is_idle = self._usual < NO_WORK and self._first > BEYOND_DOUBT * self._usual
        if not (is_new and is_idle) or self._sampler.has_imported:
            return False
        self._sampler.call_once()
        return self._sampler.result is result and not self._computes_anew([result])

    def _is_slow_again(
        self, undo: Callable[[], None], factor: float, redo: Callable[[], None] = lambda: None
    ) -> bool:
        """Calls after `undo` take turns with calls after `redo`, and the quickest of each count."""
        if self._first > _TOO_LONG_TO_REPEAT:
            return self._first > 2 * factor * self._usual and not self._sampler.has_imported
        cold, warm = list[float](), list[float]()
        while len(cold) < 5 and sum(cold) < _LONG:
            compiled = self._compilations.seconds()
            undo()
            cold.append(self._sampler.call_once())
            if self._compilations.seconds() > compiled or cold[-1] < factor * self._usual:
                return False
            redo()
            warm.append(self._sampler.call_once())
        return min(cold) > factor * min(warm) + _LEAST_EXCESS

    def _answer(self) -> Any:
        self._sampler.call_once()
        return sketch_of(self._sampler.result, None)

    def _repeats(self) -> bool:
        return agree(self._answer(), self._answer())

    def _computes_anew(self, entries: list[Any]) -> bool:
        """True if a call fills its spoilt result again, or follows a change of its input."""
        before, result = self._answer(), self._sampler.result
        if before is None or not agree(before, self._answer()):
            return False
        if is_an_array(result) and result is self._sampler.result and result.any():
            kept, result[...] = result.copy(), 0
            is_filled, result[...] = agree(before, self._answer()), kept
            return is_filled
        held = {id(leaf) for entry in entries for _, leaf in leaves(entry)}
        floats = [
            (v, content_of(v))
            for v, _ in self._inputs.copies
            if id(v) not in held and _holds_floats(v)
        ]
        for value, content in floats:
            put_back(
                value, content * _NUDGE if is_an_array(value) else [x * _NUDGE for x in content]
            )
        stored = self._inputs.stored_count()
        try:
            return not agree(before, self._answer()) and self._inputs.stored_count() == stored
        finally:
            for value, content in floats:
                put_back(value, content)


def _holds_floats(value: Any) -> bool:
    """Other inputs may be indices, which must not be changed."""
    if is_an_array(value):
        return value.dtype.kind in "fc"
    return type(value) is list and set(map(type, value)) == {float}


def _is_an_input(value: Any) -> bool:
    """False for a small holder such as [None], in which a plan may be kept."""
    is_sized = isinstance(value, list | tuple | deque | set | bytearray) or hasattr(value, "shape")
    return is_sized and _length(value) > 2


def _is_used_up(now: Any, was: Any) -> bool:
    return _is_an_input(was) and _length(now) <= _length(was)


def _length(value: Any) -> int:
    with suppress(TypeError):
        return int(value.size) if is_of(value, "numpy", "ndarray") else len(value)
    return 0


def _is_common(value: Any) -> bool:
    """True for a value that two unrelated computations may well share."""
    return (
        value is None
        or (type(value) in (bool, int, float) and value in range(-5, 257))
        or (isinstance(value, str) and len(value) < 20)
    )


def _is_data(value: Any) -> bool:
    """False for a plan, a compiled function or another tool."""
    return isinstance(value, Number | str | bytes | list | tuple | dict | set) or hasattr(
        value, "shape"
    )


def _is_among(result: Any, entries: list[Any]) -> bool:
    if any(result is entry for entry in entries):
        return True
    own, alike = (
        sketch_of(result, None),
        (e for e in entries[-_MOST_ENTRIES:] if _length(e) == _length(result)),
    )
    return any(agree(own, sketch_of(entry, None)) for entry in alike if _is_data(entry))


def _entries_of(cache: Any) -> list[Any]:
    """The results in a cache of `functools`, which only the garbage collector can list."""
    held = [each for each in gc.get_referents(cache) if each is not vars(cache)]
    table = next(each for each in reversed(held) if type(each) is dict)
    if cache.cache_parameters()["maxsize"] is None:
        return list(table.values())
    others = {id(table), id(cache.__wrapped__), *map(id, table)}
    results = [each for each in held if id(each) not in others and type(each) not in (type, object)]
    return results or list(table)
