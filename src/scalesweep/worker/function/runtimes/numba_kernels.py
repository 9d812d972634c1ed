"""A cache for the Numba code of scalesweep's own kernels.

`cache=True` cannot keep them: they close over other compiled functions, and call some by name.
A user's function is kept only if it asks, since the globals that it froze may differ next time.
"""

import hashlib
import itertools
import os
import pickle
import uuid
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

from scalesweep.worker.tracing.inside import untraced_clock

_OUR_SYMBOLS = "_ZN10scalesweep"


def keep_in(folder: Path) -> list[float]:
    """The list gets the seconds that each entry spares this process."""
    create, helpers, spared = Dispatcher.__init__, dict[str, Any](), list[float]()
    # These numbers tell closures apart in the linker, where code of several processes now meets.
    FunctionIdentity._unique_ids = itertools.count(uuid.uuid4().int >> 72)

    @wraps(create)
    def create_with_a_cache(dispatcher: Any, *arguments: Any, **options: Any) -> None:
        create(dispatcher, *arguments, **options)
        if (dispatcher.py_func.__module__ or "").startswith("scalesweep."):
            dispatcher._cache = _Cache(dispatcher, folder, helpers, spared)

    Dispatcher.__init__ = create_with_a_cache  # type: ignore[assignment]
    return spared


class _Cache(NullCache):
    def __init__(
        self, dispatcher: Any, folder: Path, compiled: dict[str, Any], spared: list[float]
    ) -> None:
        self._dispatcher, self._folder, self._compiled = dispatcher, folder, compiled
        self._spared, self._started = spared, 0.0

    def _clock(self) -> float:
        """It runs as it would without the cache."""
        return untraced_clock() + sum(self._spared)

    def _path(self, signature: Any) -> Path:
        key = repr([_described(self._dispatcher), signature])
        return self._folder / hashlib.sha256(key.encode()).hexdigest()[:32]

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._started = self._clock()
        if not (path := self._path(signature)).exists():
            return None
        rtsys.initialize(context)  # A whole refresh, which only compiling needs, takes 0.3 s.
        callees, own, seconds = pickle.loads(path.read_bytes())
        for library, set_ups in callees:
            for set_up in set_ups:
                set_up()
            context.codegen().unserialize_library(library)
        result = CompileResult._rebuild(context, *own)  # type: ignore[no-untyped-call]
        self._spared.append(max(0.0, seconds - (self._clock() - self._started)))
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        self._compiled[result.fndesc.mangled_name] = result
        if self._dispatcher.targetoptions.get("no_cpython_wrapper"):
            return
        try:
            callees = _callees(result, self._compiled)
        except KeyError:  # One came from the cache, and Numba cannot write its code again.
            return
        if not any(each.library.has_dynamic_globals for each in (result, *callees)):
            libraries = [(e.library.serialize_using_object_code(), e.reload_init) for e in callees]
            entry = libraries, result._reduce(), self._clock() - self._started
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = self._folder / uuid.uuid4().hex
            partial.write_bytes(serialize.dumps(entry))  # type: ignore[no-untyped-call]
            partial.replace(self._path(signature))


def _callees(result: Any, compiled: dict[str, Any]) -> list[Any]:
    """Those that it calls without holding a copy, each after its own."""
    declared = (each.name for each in result.library._final_module.functions if each.is_declaration)
    direct = [compiled[name] for name in declared if name.startswith(_OUR_SYMBOLS)]
    return [found for each in direct for found in (*_callees(each, compiled), each)]


def _described(value: Any) -> Any:
    """The same in every process. What cannot be told apart from another value is never the same."""
    if isinstance(value, Dispatcher):
        return [_described(value.py_func), value.targetoptions.get("parallel")]
    if isinstance(function := getattr(value, "_defn", value), FunctionType):  # An intrinsic's.
        cells = [_described(cell.cell_contents) for cell in function.__closure__ or ()]
        return [function.__module__, function.__qualname__, cells]
    if isinstance(value, tuple):
        return list(map(_described, value))
    return value if isinstance(value, int | float | str | None) else os.urandom(16)
