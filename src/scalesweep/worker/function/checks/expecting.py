"""The expected value: computed before the kernel's first call, and kept out of its way."""

import ctypes
import functools
import gc
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scalesweep.interface import Skip, Trial, memory_limit_bytes
from scalesweep.worker.function.caches import CACHE, Caches, is_a_users_cache
from scalesweep.worker.function.checks.parts import Row, is_of, is_spread, map_parts, plain
from scalesweep.worker.function.waiting import awaited, children_of
from scalesweep.worker.plain_arrays import np
from scalesweep.worker.protocol import DiskFailure, explain_write_error

_GUARDED_SHARE = 0.2
"""Of the memory limit: the most that copies of the inputs may take."""
_MOST_LOOKED_AT = 10_000
_CONTAINERS = (list, dict, set, bytearray)
_ON_DISK = object()


class Expectation:
    """Its arrays wait in a file, so they neither share the kernel's memory nor count toward it."""

    def __init__(self, trial: Trial, scratch: Path | None) -> None:
        self._trial, self._scratch = trial, scratch
        self._tree: Any = None
        self._file: Any = None
        self.is_early = False
        """False for an `expected` that works only after a run."""

    def compute(self) -> None:
        try:
            self._reset()
            with _inputs_restored(self._trial.run):
                value = self._called()
                self._put_away(value)
        except (Skip, MemoryError, DiskFailure):
            raise
        except Exception:  # If it is broken, it fails again after the run, and is reported then.
            return
        del value
        gc.collect()
        with suppress(AttributeError):  # Only glibc holds on to freed memory, and only it has this.
            ctypes.CDLL(None).malloc_trim(0)

    def now(self) -> Any:
        """From the inputs as `reset` leaves them, or else as they are."""
        self._reset()
        return self._called()

    def _reset(self) -> None:
        if self._trial.reset:
            awaited(self._trial.reset())

    def _called(self) -> Any:
        assert self._trial.expected is not None
        value = awaited(self._trial.expected())
        return plain(list(value) if isinstance(value, Iterator) else value)

    def kept(self) -> Any:
        if self._file is None:
            return self._tree
        import pickle

        self._file.seek(0)
        return map_parts(lambda p: pickle.load(self._file) if p is _ON_DISK else p, self._tree)

    def _put_away(self, value: Any) -> None:
        try:
            self._file = None
            self._tree = map_parts(self._put_part_away, value)
        except OSError as error:
            raise DiskFailure(explain_write_error(error)) from error
        self.is_early = True

    def _put_part_away(self, part: Any) -> Any:
        if is_spread(part) or not (isinstance(part, Row | set | bytearray) or _is_array(part)):
            return part
        import pickle  # A single number needs no file, and these imports cost it a tenth more.
        import tempfile

        self._file = self._file or tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115
        pickle.dump(part, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()
        return _ON_DISK


def _is_array(part: Any) -> bool:
    return hasattr(part, "shape") or hasattr(part, "data_vars")


@contextmanager
def _inputs_restored(run: Any) -> Iterator[None]:
    """A reference that works in place, or fills a cache, must not solve the kernel's problem."""
    room, copies = _GUARDED_SHARE * memory_limit_bytes(), list[tuple[Any, Any]]()
    reached = within_reach(run)
    caches = Caches(reached)
    for value in reached:
        is_ndarray = "numpy" in sys.modules and type(value) is np.ndarray
        if is_ndarray and value.flags.writeable and value.nbytes <= room:
            room -= value.nbytes
            copies.append((value, value.copy(order="K")))
        elif type(value) in _CONTAINERS or is_of(value, "pandas", "DataFrame", "Series"):
            copies.append((value, value.copy()))
    try:
        yield
    finally:
        for value, before in copies:
            _restore(value, before)
        copies.clear()
        for cache in caches.filled():
            cache.cache_clear()


def _restore(value: Any, before: Any) -> None:
    if is_of(value, "numpy", "ndarray"):
        # Writing to pages that nobody has touched would add them to the kernel's memory.
        if not np.array_equal(value, before, equal_nan=value.dtype.kind in "fc"):
            value[...] = before
    elif isinstance(value, list | bytearray):
        value[:] = before
    elif isinstance(value, dict | set):
        value.clear()
        value.update(before)
    elif not value.equals(before):
        value.__init__(before)


def _is_data(values: list[Any] | tuple[Any, ...]) -> bool:
    return bool(values) and isinstance(values[0], int | float | complex | str)


def within_reach(function: Any) -> list[Any]:
    """What a function can get at through its closure, defaults and globals, and theirs."""
    reached, waiting = dict[int, Any](), [function]
    while waiting and len(reached) < _MOST_LOOKED_AT:
        if id(value := waiting.pop()) not in reached:
            reached[id(value)] = value
            waiting += _held_by(value)
    return list(reached.values())


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, types.FunctionType):
        if "-packages" in value.__code__.co_filename:  # A library's globals are no inputs.
            return []
        named = [value.__globals__.get(name) for name in value.__code__.co_names]
        modules = [vars(each) for each in named if isinstance(each, types.ModuleType)]
        members = (module.get(name) for module in modules for name in value.__code__.co_names)
        named += [member for member in members if is_a_users_cache(member)]
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return [*named, *defaults, *gc.get_referents(*value.__closure__ or ())]
    if type(value) is CACHE:
        return [value.__wrapped__]
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, types.MethodType | types.BuiltinMethodType):
        return [value.__self__, getattr(value, "__func__", None)]
    if isinstance(value, list | tuple):
        return [] if _is_data(value) and value[_MOST_LOOKED_AT:] else list(value[:_MOST_LOOKED_AT])
    if isinstance(value, dict):
        return list(value.values())
    return [] if hasattr(value, "keys") else list((children_of(value) or {}).values())


def share_compiled_code(trial: Trial) -> bool:
    """Then what `expected` compiled, the kernel would have had to."""
    compiled = {
        id(value)
        for value in within_reach(trial.run)
        if callable(value) and (hasattr(value, "py_func") or hasattr(value, "lower"))
    }
    return any(id(value) in compiled for value in within_reach(trial.expected))
