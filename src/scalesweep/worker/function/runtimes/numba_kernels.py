"""A cache for the Numba code of scalesweep's own kernels.

`cache=True` cannot keep them: they close over other compiled functions, and call some by name.
A user's function is kept only if it asks, since the globals that it froze may differ next time.
"""

import hashlib
import os
import pickle
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys


def keep_in(folder: Path) -> None:
    create, helpers = Dispatcher.__init__, list[Any]()

    @wraps(create)
    def create_with_a_cache(dispatcher: Any, *arguments: Any, **options: Any) -> None:
        create(dispatcher, *arguments, **options)
        if (dispatcher.py_func.__module__ or "").startswith("scalesweep."):
            dispatcher._cache = _Cache(dispatcher, folder, helpers)

    Dispatcher.__init__ = create_with_a_cache  # type: ignore[assignment]


class _Cache(NullCache):
    def __init__(self, dispatcher: Any, folder: Path, compiled: list[Any]) -> None:
        self._dispatcher, self._folder, self._compiled = dispatcher, folder, compiled

    def _path(self, signature: Any) -> Path:
        key = repr([_described(self._dispatcher), signature])
        return self._folder / hashlib.sha256(key.encode()).hexdigest()[:32]

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (path := self._path(signature)).exists():
            return None
        rtsys.initialize(context)  # A whole refresh, which only compiling needs, takes 0.3 s.
        callees, own = pickle.loads(path.read_bytes())
        for library, set_ups in callees:
            for set_up in set_ups:
                set_up()
            context.codegen().unserialize_library(library)
        return CompileResult._rebuild(context, *own)  # type: ignore[no-untyped-call]

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._dispatcher.targetoptions.get("no_cpython_wrapper"):
            callees = _callees(result, self._compiled)
            if not any(each.library.has_dynamic_globals for each in (result, *callees)):
                libraries = [
                    (e.library.serialize_using_object_code(), e.reload_init) for e in callees
                ]
                self._folder.mkdir(parents=True, exist_ok=True)
                partial = self._folder / "partial"
                partial.write_bytes(serialize.dumps((libraries, result._reduce())))  # type: ignore[no-untyped-call]
                partial.replace(self._path(signature))
        self._compiled.append(result)


def _callees(result: Any, compiled: list[Any]) -> list[Any]:
    """Those that it calls without holding a copy, each after its own."""
    declared = {each.name for each in result.library._final_module.functions if each.is_declaration}
    direct = [each for each in compiled if each.fndesc.mangled_name in declared]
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
