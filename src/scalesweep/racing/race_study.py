"""The functions of one call of scalesweep.race, as a study. They are in the folder `pickles`."""

import hashlib
import importlib
import inspect
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from scalesweep import Trial

# Planning would look through every installed package for the owner of a plain import.
cloudpickle = importlib.import_module("cloudpickle")
_PICKLES = Path(__file__).absolute().with_name("pickles")
Arguments = dict[int | str, Any]
"""Those of a call, by their place or their name."""


class Reduced:
    """It is unpickled as the result of a call."""

    def __init__(self, function: Any, arguments: tuple[Any, ...]) -> None:
        self._call = function, arguments

    def __reduce__(self) -> Any:
        return self._call


class Pickler(cloudpickle.Pickler):  # type: ignore[name-defined]
    """An array keeps its strides, and is allocated by NumPy again. Both count in its speed."""

    def reducer_override(self, value: Any) -> Any:
        np = sys.modules.get("numpy")
        if np and type(value) is np.ndarray and value.dtype.kind in "biufc" and value.size:
            base = value.base
            if type(base) is np.ndarray and base.flags.forc and base.dtype.kind in "biufc":
                offset = value.ctypes.data - base.ctypes.data
                return np.ndarray, (value.shape, value.dtype, base, offset, value.strides)
            if value.flags.forc and value.flags.writeable:
                return np.copy, (Reduced(*value.__reduce_ex__(5)[:2]),)
        return super().reducer_override(value)


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def _keep(path: Path, value: Any, what: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (unfinished := path.with_suffix(f".{os.getpid()}")).open("wb") as file:
        try:
            Pickler(file).dump(value)
        except (TypeError, ValueError, pickle.PicklingError) as error:
            raise TypeError(f"{what} cannot be sent to another process: {error}") from None
    unfinished.replace(path)


def _fingerprint(value: Any) -> bytes:
    digest = hashlib.sha256()
    with suppress(Exception):  # JAX cannot read a buffer that was donated.
        Pickler(SimpleNamespace(write=digest.update)).dump(value)
    return digest.digest()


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
    before = list(map(_fingerprint, arguments.values()))
    if inspect.iscoroutine(result := _bound(function, arguments)()):
        import asyncio

        result = asyncio.run(result)
    result = list(result) if isinstance(result, Iterator) else result
    after = enumerate(map(_fingerprint, arguments.values()))
    return result, [place for place, fingerprint in after if fingerprint != before[place]]


def _in_place(arguments: Arguments, places: list[int]) -> Any:
    """The answer of a function that returns nothing."""
    values = list(arguments.values())
    return values[places[0]] if len(places) == 1 else tuple(values[place] for place in places)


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


@dataclass(frozen=True)
class _Problem:
    """One combination of the grid's values. Its rivals share its inputs and its answer."""

    race: "Race"
    values: dict[str, Any]

    def path(self, kind: str) -> Path:
        key = {n: v for n, v in self.values.items() if n != "threads" or self.race.passes_threads}
        name = hashlib.sha256(repr([kind, key]).encode()).hexdigest()[:24]
        return Path(os.environ["SCALESWEEP_REFERENCES"], f"{name}.pickle")

    def arguments(self, function: Callable[..., Any]) -> Arguments:
        """Fresh ones each time."""
        if self.race.has_setup:
            return dict(enumerate(_load(self.path("inputs"))))
        return self._from_the_grid(function)

    def _from_the_grid(self, function: Callable[..., Any]) -> Arguments:
        objects = _load(_PICKLES / "grid.pickle")
        values = {name: objects.get((name, repr(v)), v) for name, v in self.values.items()}
        return arguments_for(function, values)

    def _set_up(self) -> None:
        if self.race.has_setup and not self.path("inputs").exists():
            setup = _load(_PICKLES / "setup.pickle")
            made = _bound(setup, self._from_the_grid(setup))()
            _keep(self.path("inputs"), made if type(made) is tuple else (made,), "Its result")

    def _work_out(self, name: str) -> None:
        self._set_up()
        answer, changed = _load(self.race.path_of(name)), list[int]()
        if callable(answer):
            answer, changed = _try_out(answer, arguments := self.arguments(answer))
            answer = _in_place(arguments, changed) if answer is None and changed else answer
        if answer is not None:
            _keep(self.path("answer"), answer, "Its result")
            # The order of a set of texts differs with the seed, and may have come into it.
            seed = os.environ.get("PYTHONHASHSEED") if _holds_text(answer) else None
            _keep(self.path("reference"), (name, changed, seed), "")

    def reference(self) -> tuple[str, list[int]]:
        """Makes the inputs and the answer. Says whose that is, and which arguments it changed."""
        race, path = self.race, self.path("reference")
        if path.exists() and (known := _load(path))[2] in (None, os.environ.get("PYTHONHASHSEED")):
            return known[0], known[1]
        path.unlink(missing_ok=True)
        for name in race.references:
            try:  # One that needs longer would not finish its own round either.
                _in_a_child(name, partial(self._work_out, name), race.timeout / 3)
            except RuntimeError:
                if name not in race.names and not self._lacks_its_inputs():
                    raise
            if path.exists() or self._lacks_its_inputs():
                break
        if self._lacks_its_inputs():
            _in_a_child("setup", self._set_up, 0)
        if not path.exists():
            _keep(path, ("", [], None), "")
        name, changed, _ = _load(path)
        return name, changed

    def _lacks_its_inputs(self) -> bool:
        return self.race.has_setup and not self.path("inputs").exists()

    def changes(self, name: str, function: Callable[..., Any]) -> tuple[list[int], bool]:
        """The arguments that it changes, and whether it returns nothing.

        It is tried only once, so that the later rounds see a true first call.
        """
        if not (path := self.path(f"changes of {name}")).exists():
            result, changed = _try_out(function, self.arguments(function))
            _keep(path, (changed, result is None), "")
        found: tuple[list[int], bool] = _load(path)
        return found


@dataclass(frozen=True, kw_only=True)
class Race:
    names: list[str]
    references: list[str]
    """The answer is that of the first of these that gives one."""
    has_setup: bool
    passes_threads: bool
    timeout: float
    folder: str
    import_path: list[str]
    """Both as the caller had them."""

    def path_of(self, name: str) -> Path:
        return _PICKLES / f"{self.names.index(name) if name in self.names else 'expected'}.pickle"

    def trial(self, name: str, values: dict[str, Any]) -> Trial:
        if name not in self.names:
            raise ValueError(f"The race had no '{name}', only {', '.join(self.names)}.")
        sys.path[:0] = self.import_path
        with suppress(FileNotFoundError):
            os.chdir(self.folder)
        problem = _Problem(self, values)
        reference, changed_by_it = problem.reference()
        function = _load(self.path_of(name))
        changed, returns_nothing = problem.changes(name, function)
        arguments = problem.arguments(function)
        call, answer = _bound(function, arguments), changed_by_it or changed or [0]
        works_in_place = returns_nothing and bool(reference) and len(arguments) > max(answer)
        if works_in_place and not isinstance(_load(problem.path("answer")), tuple):
            answer = changed_by_it or answer[:1]

        def renew() -> None:
            nonlocal arguments, call
            arguments = problem.arguments(function)
            call = _bound(function, arguments)

        def call_anew() -> Any:
            result = call()
            return _in_place(arguments, answer) if works_in_place and result is None else result

        facts = {"checked_against": reference, "changes_input": bool(changed)}
        return Trial(
            run=call_anew if changed or works_in_place else call,
            reset=renew if changed else None,
            expected=partial(_load, problem.path("answer")) if reference else None,
            metrics=lambda _: facts | {"returns_nothing": returns_nothing},  # type: ignore
        )
