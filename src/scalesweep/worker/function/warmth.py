"""Whether the timed calls lived on what an earlier call had left them.

A slow first call alone says nothing: lazy imports, compilers and FFT plans give one too. So the
suspected cause is undone, and the kernel is called again. It never gets a made-up input.
"""

import gc
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Number
from typing import Any

from scalesweep.core.report import Flaw, Sketch, agree
from scalesweep.worker.function.checks.answers import sketch_of
from scalesweep.worker.function.checks.inputs import (
    ABSENT,
    Inputs,
    State,
    is_an_array,
    is_mapped,
)
from scalesweep.worker.function.checks.parts import is_of
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.reach import within_reach
from scalesweep.worker.function.timing import Sampler
from scalesweep.worker.function.waiting import leaves
from scalesweep.worker.plain_arrays import np

USED_UP_FACTOR, REMEMBERED_FACTOR, MEMOIZED_FACTOR, BEYOND_DOUBT = 1.5, 4, 10, 1000
"""By which a call is slower once the cause is undone."""
NO_WORK = 2e-5
"""Seconds. A call that takes less may be a mere look-up."""
_NOTABLE_FACTOR, _NOTABLE_SECONDS = 100, 0.01
_LEAST_EXCESS, _KEPT_FACTOR = 2e-6, 1.25
_TOO_LONG_TO_REPEAT, _LONG = 5.0, 0.3
_FRESH_PAGES = 2e8
"""Bytes a second, at the least. What they could cost is no work, since a workspace saves it too."""
_FEWEST_TRIES, _MOST_TRIES = 3, 7
_MANY_ENTRIES, _MOST_ENTRIES = 16, 1000


@dataclass(frozen=True)
class FirstCall:
    compile_seconds: float = 0.0
    answer: Sketch | None = None


class Warmth:
    def __init__(
        self,
        inputs: Inputs,
        sampler: Sampler,
        compilations: Compilations,
        first_call: FirstCall,
    ) -> None:
        self._first_answer = first_call.answer
        self._inputs, self._sampler, self._compilations = inputs, sampler, compilations
        self._first = sampler.first_call_work - first_call.compile_seconds
        self._usual = sampler.call_wall_seconds

    def flaw(self) -> Flaw | None:
        with suppress(Exception):  # A kernel that cannot be set back gives no evidence.
            if self._uses_up_an_input():
                return Flaw.USED_UP
        if self._is_cleared_by_its_first_call(REMEMBERED_FACTOR):
            return None
        with suppress(Exception):
            if self._remembers_its_result() or self._lives_on_sympys_cache() or self._memoizes():
                return Flaw.REMEMBERED
        return None

    @property
    def unexplained_factor(self) -> float | None:
        """By which the first call was slower, if that is so much that a reader should know."""
        is_large = self._first > max(_NOTABLE_FACTOR * self._usual, _NOTABLE_SECONDS)
        is_explained = self._sampler.has_imported or self._compilations.seconds()
        return self._first / self._usual if is_large and not is_explained else None

    def kept_seconds(self) -> float:
        """The work that its first call has kept for the others, as in a cache or a fitted model."""
        inputs = self._inputs

        def forget() -> None:
            State([], inputs.changed_slots() if has_slots else []).restore()
            for cache in caches:
                cache.cache_clear()

        with suppress(Exception):
            has_slots, caches = _holding_more_than_plans(inputs)
            if caches or (has_slots and self._first > _KEPT_FACTOR * self._usual):
                held = [slot.get() for slot, _ in inputs.changed_slots()]
                held += [entry for cache in caches for entry in _entries_of(cache)]
                size = sum(getattr(leaf, "nbytes", 0) for _, leaf in leaves(held))
                is_long = self._usual > _TOO_LONG_TO_REPEAT / REMEMBERED_FACTOR
                first_excess = self._first - self._usual
                seconds = first_excess if is_long else self._seconds_lost(forget, _KEPT_FACTOR)
                return seconds if seconds > size / _FRESH_PAGES else 0.0
        return 0.0

    def _memoizes(self) -> bool:
        """True if a cache holds many results, as one for each word, and spares most work."""
        caches = [
            cache
            for cache in self._inputs.caches_with_new("hits")
            if cache.cache_info().currsize >= _MANY_ENTRIES
            and any(map(_is_data, _entries_of(cache)))
        ]

        def forget() -> None:
            for cache in caches:
                cache.cache_clear()

        return bool(caches) and self._is_slow_again(forget, MEMOIZED_FACTOR)

    def _lives_on_sympys_cache(self) -> bool:
        """SymPy remembers the result of nearly every operation, for the whole process."""
        if not (cache := sys.modules.get("sympy.core.cache")):
            return False
        hits = [each.cache_info().hits for each in cache.CACHE]
        self._sampler.call_once()
        is_used = hits != [each.cache_info().hits for each in cache.CACHE]
        return is_used and self._is_slow_again(cache.clear_cache, REMEMBERED_FACTOR)

    def _uses_up_an_input(self) -> bool:
        inputs, is_far_slower = self._inputs, self._first > REMEMBERED_FACTOR * self._usual
        if self._first < USED_UP_FACTOR * self._usual:
            return False
        if is_far_slower and (inputs.has_spent_a_generator() or self._has_answered_otherwise()):
            return True
        if inputs.has_emptied_a_large_structure():
            return True
        if inputs.has_overwritten_a_large_array():
            return is_far_slower and not self._sampler.has_imported
        contents = [pair for pair in inputs.changed_contents() if _is_used_up(*pair)]
        changed = inputs.changed_slots()
        used = {id(s.owner) for s, was in changed if _is_an_input(was) or s.get() is ABSENT}
        # An object's flags go with its data, as a sparse matrix's "is sorted" does.
        slots = [
            (s, was)
            for s, was in changed
            if _is_an_input(was) or s.get() is ABSENT or (id(s.owner) in used and type(was) is bool)
        ]
        fresh = State(contents, slots)
        return bool(contents or slots) and self._is_slow_again(
            fresh.restore, USED_UP_FACTOR, fresh.now().restore
        )

    def _has_answered_otherwise(self) -> bool:
        """True if all calls but the first give one answer, as after a file was read to its end."""
        if self._first_answer is None or agree(self._first_answer, later := self._answer()):
            return False
        return agree(later, self._answer())

    def _remembers_its_result(self) -> bool:
        inputs, is_idle = self._inputs, self._usual < NO_WORK
        held = [(slot, slot.get()) for slot, _ in inputs.changed_slots()]
        if not (is_idle or held or inputs.caches_with_new("hits") or inputs.changed_contents()):
            return False  # Its calls have kept nothing, so a further one would only cost time.
        self._sampler.call_once()
        result, caches = self._sampler.result, inputs.caches_with_new("hits")
        # What each call replaces, such as a donated buffer, is no cache.
        entries = [value for slot, value in held if slot.get() is value]
        entries += [entry for cache in caches for entry in _entries_of(cache)]
        entries += [
            now[-1]
            for now, was in inputs.changed_contents()
            if isinstance(now, list | deque) and len(now) > len(was)
        ]
        # A warm-up in `prepare` has filled these. Only a kernel that fills them again remembers.
        primed = inputs.slots_holding(result) if is_idle and not entries else []
        if not (entries or primed):
            return self._has_a_hidden_cache(result)
        does_little = is_idle or self._first > BEYOND_DOUBT * self._usual
        if primed or _is_among(result, entries):
            is_suspect = does_little or not _is_common(result)
        else:
            is_suspect = does_little and self._is_nearly_among(result, entries)

        def forget() -> None:
            inputs.restore()
            for cache in caches:
                cache.cache_clear()
            for slot in primed:
                slot.set(ABSENT)

        if not (is_suspect and self._is_slow_again(forget, REMEMBERED_FACTOR)):
            return False
        return all(slot.get() is not ABSENT for slot in primed) and not self._fills_it_anew()

    def _is_nearly_among(self, result: Any, entries: list[Any]) -> bool:
        """False for a table in which it looks things up, and for a plan that it applies to data."""
        if _is_an_input(result) and any(map(_is_an_input, self._inputs.reached)):
            return False
        sizes = (_size(each) for each in entries if _is_data(each) and not _is_common(each))
        return any(size <= 2 * _size(result) for size in sizes) and self._repeats()

    def _has_a_hidden_cache(self, result: Any) -> bool:
        """As a library's, which cannot be emptied: each call returns what the first one made."""
        may_be_imported = self._sampler.has_imported and (
            isinstance(result, str | float) or callable(result)
        )
        is_old = any(result is each for each in self._inputs.reached)
        is_idle = self._usual < NO_WORK and self._first > BEYOND_DOUBT * self._usual
        if not is_idle or may_be_imported or is_old or _is_common(result):
            return False
        self._sampler.call_once()
        return self._sampler.result is result and not self._fills_it_anew()

    def _fills_it_anew(self) -> bool:
        """True if its result lies in a workspace that it has made, and writes in every call."""
        earlier, before = _arrays_in(self._sampler.result), self._answer()
        pairs = zip(earlier, _arrays_in(self._sampler.result), strict=False)
        reused = [now for was, now in pairs if np.may_share_memory(was, now)]
        inputs = list(filter(is_an_array, self._inputs.reached))
        own = [
            each
            for each in reused
            if not (is_mapped(each) or any(np.may_share_memory(each, one) for one in inputs))
        ]
        if not own:
            return bool(reused)
        kept = State([(each, each.copy()) for each in own], [])
        try:
            had_values = any(each.any() for each in own)
            for each in own:
                each[...] = 0
            return had_values and agree(before, self._answer())
        finally:
            kept.restore()

    def _is_slow_again(
        self, undo: Callable[[], None], factor: float, redo: Callable[[], None] = lambda: None
    ) -> bool:
        return self._seconds_lost(undo, factor, redo) > 0

    def _seconds_lost(
        self, undo: Callable[[], None], factor: float, redo: Callable[[], None] = lambda: None
    ) -> float:
        """What `undo` adds to a call, or 0 if that makes it less than `factor` times as slow.

        Calls after `undo` take turns with calls after `redo`, and the quickest of each count.
        """
        if self._is_cleared_by_its_first_call(factor):
            return 0.0
        if self._first > _TOO_LONG_TO_REPEAT and not self._sampler.has_imported:
            return self._first - self._usual
        cold, warm = list[float](), list[float]()
        while len(cold) < _FEWEST_TRIES or (len(cold) < _MOST_TRIES and sum(cold) < _LONG):
            compiled = self._compilations.seconds()
            undo()
            cold.append(self._sampler.call_once())
            if self._compilations.seconds() > compiled or cold[-1] < factor * self._usual:
                return 0.0
            if min(cold) > max(_TOO_LONG_TO_REPEAT, 2 * factor * self._usual):
                return min(cold) - self._usual
            redo()
            warm.append(self._sampler.call_once())
        return min(cold) - min(warm) if min(cold) > factor * min(warm) + _LEAST_EXCESS else 0.0

    def _is_cleared_by_its_first_call(self, factor: float) -> bool:
        """True if that was too long to repeat, and not far slower than the others."""
        return _TOO_LONG_TO_REPEAT < self._first <= 2 * factor * self._usual

    def _answer(self) -> Any:
        self._sampler.call_once()
        return sketch_of(self._sampler.result, None)

    def _repeats(self) -> bool:
        return agree(self._answer(), self._answer())


def _holding_more_than_plans(inputs: Inputs) -> tuple[bool, list[Any]]:
    """Whether the calls have put data into a slot, and the caches that they have filled so.

    A plan goes by the size of the inputs, and has never seen their values.
    """
    arrays = list(filter(_is_an_input, inputs.reached))
    sizes = {n for each in arrays for n in (_length(each), *getattr(each, "shape", ()))}
    changed = ((slot, slot.get()) for slot, _ in inputs.changed_slots())
    caches = [
        cache
        for cache in inputs.caches_with_new("hits")
        if any(map(_is_data, _entries_of(cache)))
        and (not arrays or any(map(_is_an_input, within_reach(cache))))
    ]
    return any(_is_data(value) and s.key not in sizes for s, value in changed), caches


def _arrays_in(result: Any) -> list[Any]:
    return [leaf for _, leaf in leaves(result) if is_an_array(leaf)]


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


def _size(value: Any) -> int:
    """The count of its values, roughly."""
    if isinstance(value, tuple) and len(value) < _MOST_ENTRIES:
        return sum(map(_size, value))
    return 1 if isinstance(value, str) else _length(value) or 1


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
