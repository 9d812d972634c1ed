"""The functions of one call of scalesweep.race, as a study. They are in the folder `pickles`."""

import hashlib
import inspect
import io
import math
import os
import pickle
import signal
import sys
import time
import timeit
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from scalesweep import Trial
from scalesweep.racing.race_pickles import (
    PICKLES,
    Pickler,
    fingerprint_of,
    keep,
    load,
    load_function,
)

_SMALL_BYTES, _ENOUGH_BYTES, _MOST_INPUTS, _SECONDS_FOR_MORE = 300_000, 1_000_000, 256, 0.2
_REMEMBERED_FACTOR, _SHORT_CALL, _LONG_CALL = 100, 5e-5, 1.0
Arguments = dict[int | str, Any]
"""Those of a call, by their place or their name."""


def _bound(function: Callable[..., Any], arguments: Arguments) -> Callable[[], Any]:
    named = {key: value for key, value in arguments.items() if isinstance(key, str)}
    return partial(function, *(v for key, v in arguments.items() if key not in named), **named)


def arguments_for(function: Callable[..., Any], values: dict[str, Any]) -> Arguments:
    """The grid's values go by name. A single one also goes to a parameter of another name."""
    parameters: Any = {}
    with suppress(ValueError):
        parameters = inspect.signature(function).parameters
    names = {name for name, each in parameters.items() if each.kind != each.POSITIONAL_ONLY}
    given = {name: value for name, value in values.items() if name != "threads" or name in names}
    takes_any_name = all(each.kind == each.VAR_KEYWORD for each in parameters.values())
    if len(given) == 1 and not (given.keys() <= names or (parameters and takes_any_name)):
        return dict(enumerate(given.values()))
    return Arguments(given.items())


def _try_out(function: Callable[..., Any], arguments: Arguments) -> tuple[Any, list[int]]:
    """Its result, and the places of the arguments that it has changed."""
    before = list(map(fingerprint_of, arguments.values()))
    if inspect.iscoroutine(result := _bound(function, arguments)()):
        import asyncio

        result = asyncio.run(result)
    result = list(result) if isinstance(result, Iterator) else result
    after = enumerate(map(fingerprint_of, arguments.values()))
    return result, [place for place, fingerprint in after if fingerprint != before[place]]


def _is_remembered_by_its_input(
    function: Callable[..., Any], fresh: Callable[[], Arguments]
) -> bool:
    """As by a pandas index, whose pickle does not show what it has worked out."""
    for _ in range(3):
        call = _bound(function, fresh())
        if (first := timeit.timeit(call, number=1)) < _SHORT_CALL:
            return False
        if first < _REMEMBERED_FACTOR * timeit.timeit(call, number=1):
            return False
    return True


def _holds_text(answer: Any) -> bool:
    if isinstance(answer, list | tuple | dict):
        return any(map(_holds_text, islice(answer, 3)))
    return isinstance(answer, str | bytes)


def _in_a_child(who: str, function: Callable[[], None], seconds: float) -> None:
    """So that every rival's process has done the same before it is timed."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    alarm = partial(signal.setitimer, signal.ITIMER_REAL, seconds)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), alarm) as pool:
            pool.submit(function).result()
    except Exception as error:
        traceback.print_exception(error)
        raise RuntimeError(f"{who} failed with {type(error).__name__}: {error}") from None


def _answer_of(result: Any, arguments: Arguments, places: list[int], with_result: bool) -> Any:
    """What a function has changed is its answer if it returns nothing, and else a part of it."""
    values = list(arguments.values())
    changed = values[places[0]] if len(places) == 1 else tuple(values[place] for place in places)
    if with_result:
        return {"returned": result, "input": changed}
    return changed if result is None and places else result


def _is_returned(value: Any, result: Any) -> bool:
    parts = result if type(result) is tuple else (result,)
    return any(part is value or fingerprint_of(part) == fingerprint_of(value) for part in parts)


def _was_scratch(before: Any, after: Any, result: Any) -> bool:
    """True if its values were only moved about, as by a heap or a median, to find the result."""
    with suppress(TypeError, AttributeError):
        was, now = (
            each.ravel().tolist() if hasattr(each, "ravel") else list(each)
            for each in (before, after)
        )
        is_a_count = isinstance(result, bool | str) or (type(result) is int and result == len(was))
        is_moved = not Counter(now) - Counter(was) and now != sorted(now) and now != was[: len(now)]
        return is_moved and not is_a_count
    return False


@dataclass(frozen=True)
class _Reference:
    """Whose the answers are, and what that function has done to its arguments."""

    name: str = ""
    changed: tuple[int, ...] = ()
    has_both: bool = False
    """True if the answer is both its result and the arguments that it has changed."""
    inputs: int = 1
    """How many inputs the calls go through."""
    hash_seed: str | None = None


@dataclass(frozen=True)
class _Problem:
    """One combination of the grid's values. Its rivals share its inputs and their answers."""

    race: "Race"
    values: dict[str, Any]

    def path(self, kind: str) -> Path:
        key = {n: v for n, v in self.values.items() if n != "threads" or self.race.passes_threads}
        name = hashlib.sha256(repr([kind, key]).encode()).hexdigest()[:24]
        return Path(os.environ["SCALESWEEP_REFERENCES"], f"{name}.pickle")

    def source(self, function: Callable[..., Any]) -> Callable[[int], Arguments]:
        """It gives the arguments of the input with that number, fresh ones each time."""
        if not self.race.has_setup:
            return lambda _: self._from_the_grid(function)
        if not self.path("further inputs").exists():
            return lambda _: dict(enumerate(load(self.path("inputs"))))
        pickles = [self.path("inputs").read_bytes(), *load(self.path("further inputs"))]
        return lambda number: dict(enumerate(pickle.loads(pickles[number])))

    def _from_the_grid(self, function: Callable[..., Any]) -> Arguments:
        objects = load(PICKLES / "grid.pickle")
        values = {name: objects.get((name, repr(v)), v) for name, v in self.values.items()}
        return arguments_for(function, values)

    def _set_up(self) -> None:
        """A processor learns the branches of one small input, so it gets several that differ."""
        if not self._lacks_its_inputs():
            return
        setup = load_function(PICKLES / "setup.pickle")

        def make() -> tuple[Any, ...]:
            made = _bound(setup, self._from_the_grid(setup))()
            return made if type(made) is tuple else (made,)

        deadline = time.perf_counter() + _SECONDS_FOR_MORE
        keep(self.path("inputs"), make(), "Its result")
        size, further = self.path("inputs").stat().st_size, list[bytes]()
        first = self.path("inputs").read_bytes() if size < _SMALL_BYTES else b""
        wanted = min(_MOST_INPUTS, _ENOUGH_BYTES // size) - 1 if first else 0
        while len(further) < wanted and (not further or time.perf_counter() < deadline):
            Pickler(file := io.BytesIO()).dump(make())
            further.append(file.getvalue())
            if len(further) > 1 and set(further) == {first}:
                break
        if set(further) - {first}:
            keep(self.path("further inputs"), further, "")

    def _work_out(self, name: str) -> None:
        self._set_up()
        function = load_function(self.race.path_of(name))
        further = self.path("further inputs")
        count = 1 + len(load(further)) if further.exists() else 1
        answers, changed, has_both = [function] * count, list[int](), False
        if callable(function):
            source, results = self.source(function), list[tuple[Any, Arguments]]()
            deadline = math.inf
            while len(results) < count and time.perf_counter() < deadline:
                result, places = _try_out(function, arguments := source(len(results)))
                results.append((result, arguments))
                if result is not None:
                    before, after = (
                        list(source(len(results) - 1).values()) if places else [],
                        list(arguments.values()),
                    )
                    has_both |= any(
                        not (
                            _is_returned(after[p], result)
                            or _was_scratch(before[p], after[p], result)
                        )
                        for p in places
                    )
                changed = sorted({*changed, *places})
                deadline = min(deadline, time.perf_counter() + _SECONDS_FOR_MORE)
            answers = [_answer_of(*each, changed, has_both) for each in results]
        if any(answer is not None for answer in answers):
            keep(self.path("answers"), answers, "Its result")
            # The order of a set of texts differs with the seed, and may have come into it.
            seed = os.environ.get("PYTHONHASHSEED") if _holds_text(answers[0]) else None
            reference = name, tuple(changed), has_both, len(answers), seed
            keep(self.path("reference"), reference, "")

    def reference(self) -> _Reference:
        """Makes the inputs and the answers."""
        race, path, seed = self.race, self.path("reference"), os.environ.get("PYTHONHASHSEED")
        if path.exists() and (known := _Reference(*load(path))).hash_seed in (None, seed):
            return known
        path.unlink(missing_ok=True)
        for name in race.references:
            try:  # One that needs longer would not finish its own round either.
                _in_a_child(name, partial(self._work_out, name), race.timeout / 3)
            except RuntimeError:
                if name not in race.names and not self._lacks_its_inputs():
                    raise
                break  # No other becomes the truth by its place.
            if path.exists():
                break
        if self._lacks_its_inputs():
            _in_a_child("setup", self._set_up, 0)
        if not path.exists():
            further = self.path("further inputs")
            goes_through = further.exists() and not race.references
            keep(path, ("", (), False, 1 + len(load(further)) if goes_through else 1), "")
        return _Reference(*load(path))

    def _lacks_its_inputs(self) -> bool:
        return self.race.has_setup and not self.path("inputs").exists()

    def changes(self, name: str, function: Callable[..., Any]) -> tuple[list[int], bool, bool]:
        """The arguments that it changes, whether it returns nothing, and whether it needs new ones.

        It is tried in one round only, so that the later ones see a true first call.
        """
        if not (path := self.path(f"changes of {name}")).exists():
            fresh, began = partial(self.source(function), 0), time.perf_counter()
            result, changed = _try_out(function, fresh())
            is_short = time.perf_counter() - began < _LONG_CALL
            is_eager = not inspect.iscoroutinefunction(function)
            may_remember = is_short and is_eager and not (self.race.allow_warm or changed)
            remembers = may_remember and _is_remembered_by_its_input(function, fresh)
            keep(path, (changed, result is None, bool(changed) or remembers), "")
        found: tuple[list[int], bool, bool] = load(path)
        return found


class _Calls:
    """A function on one input after another."""

    def __init__(
        self, function: Callable[..., Any], source: Callable[[int], Arguments], count: int
    ) -> None:
        self._function, self._source, self._numbers = function, source, cycle(range(count))
        self.arguments = [source(number) for number in range(count)]
        self.bound = [_bound(function, each) for each in self.arguments]
        self.number = -1

    def call_the_next(self) -> Any:
        self.number = number = next(self._numbers)
        return self.bound[number]()

    def renew_the_next(self) -> None:
        number = (self.number + 1) % len(self.bound)
        self._numbers = cycle([number])
        self.arguments[number] = self._source(number)
        self.bound[number] = _bound(self._function, self.arguments[number])


def _expected(answers: Callable[[], list[Any]], calls: _Calls, first_input: Arguments) -> Any:
    """It holds an input, whose precision is that of the check."""
    if calls.bound[1:] and calls.number < 0:
        raise LookupError("The answer is that of the last call's input.")
    return answers()[calls.number]


@dataclass(frozen=True, kw_only=True)
class Race:
    names: list[str]
    references: list[str]
    """The answer is that of the first of these that returns or changes something."""
    has_setup: bool
    passes_threads: bool
    allow_warm: bool
    timeout: float
    folder: str
    import_path: list[str]
    """Both as the caller had them."""

    def path_of(self, name: str) -> Path:
        return PICKLES / f"{self.names.index(name) if name in self.names else 'expected'}.pickle"

    def trial(self, name: str, values: dict[str, Any]) -> Trial:
        if name not in self.names:
            raise ValueError(f"The race had no '{name}', only {', '.join(self.names)}.")
        sys.path[:0] = self.import_path
        with suppress(FileNotFoundError):
            os.chdir(self.folder)
        problem = _Problem(self, values)
        reference, function = problem.reference(), load_function(self.path_of(name))
        changed, returns_nothing, needs_fresh_inputs = problem.changes(name, function)
        calls = _Calls(function, problem.source(function), reference.inputs)
        answers = partial(load, problem.path("answers"))
        places = list(reference.changed) or changed or [0] * bool(reference.name)
        if reference.name and not reference.changed and not isinstance(answers()[0], tuple):
            places = places[:1]
        places = places if len(calls.arguments[0]) > max(places, default=0) else []
        has_both = reference.has_both and bool(places)

        def call_and_gather() -> Any:
            result = calls.call_the_next()
            return _answer_of(result, calls.arguments[calls.number], places, has_both)

        run = calls.call_the_next if needs_fresh_inputs or reference.inputs > 1 else calls.bound[0]
        expected = partial(
            _expected,
            cache(answers) if reference.inputs > 1 else answers,
            calls,
            calls.arguments[0],
        )
        facts = {"checked_against": reference.name, "changes_input": needs_fresh_inputs}
        facts |= {"returns_nothing": returns_nothing, "inputs": reference.inputs}
        return Trial(
            run=call_and_gather if has_both or (returns_nothing and places) else run,
            reset=calls.renew_the_next if needs_fresh_inputs else None,
            expected=expected if reference.name else None,
            metrics=lambda _: facts,  # type: ignore
        )
