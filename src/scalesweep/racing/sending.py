"""Pickling the caller's functions for the processes that time them."""

import functools
import gc
import io
import operator
import pickle
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import cloudpickle

from scalesweep.config.errors import ConfigError
from scalesweep.racing.module_state import module_variables
from scalesweep.racing.race_pickles import Pickler, Reduced
from scalesweep.worker.function.reach import CACHE, is_the_users


class Sender:
    """A function goes by its name if a new process can import it, and otherwise whole."""

    def __init__(self) -> None:
        self.import_path = [str(Path(folder).absolute()) for folder in sys.path]
        self._can_import = functools.cache(self._can_be_imported)

    def pickled(self, value: Any, what: str) -> bytes:
        try:
            return self._dumps(value)
        except Exception as error:
            names = list(self._culprits(value, set()))
            cause = f"it uses `{names[-1]}`, which" if names else "it"
            raise ConfigError(
                f"{what} cannot be sent to another process: {cause} cannot be pickled ({error}). "
                "Make that inside the function, or move both to a module that can be imported."
            ) from None

    def variables(self, functions: list[Any]) -> bytes:
        return pickle.dumps(module_variables(functions, self._can_import, self._dumps))

    def _dumps(self, value: Any) -> bytes:
        file, can_import, by_value = io.BytesIO(), self._can_import, ExitStack()

        class OwnPickler(Pickler):
            def reducer_override(self, each: Any) -> Any:
                if type(each) is object and (home := _home_of(each, can_import)):
                    return getattr, home
                if isinstance(each, types.ModuleType):
                    name = each.__name__
                elif callable(each):
                    name = getattr(each, "__module__", None) or ""
                else:
                    return super().reducer_override(each)
                module, known = sys.modules.get(name), cloudpickle.list_registry_pickle_by_value()
                if module and not can_import(name) and name not in known:
                    cloudpickle.register_pickle_by_value(module)
                    by_value.callback(cloudpickle.unregister_pickle_by_value, module)
                if type(each) is CACHE and not (
                    module and can_import(name) and _has_its_name(each, module)
                ):
                    decorator = Reduced(functools.lru_cache, (*each.cache_parameters().values(),))
                    return operator.call, (decorator, each.__wrapped__)
                return super().reducer_override(each)

        with by_value:
            OwnPickler(file).dump(value)
        return file.getvalue()

    def _can_be_imported(self, name: str) -> bool:
        """One that is still being imported has called `race`, and would do so again."""
        spec, top = getattr(sys.modules[name], "__spec__", None), name.partition(".")[0]
        if name == "__main__" or getattr(spec, "_initializing", False):
            return False
        if any(finder.find_spec(top, None) for finder in sys.meta_path):
            return True
        if (file := getattr(sys.modules[name], "__file__", None) or "").endswith(".so"):
            self.import_path.append(str(Path(file).parent))  # As a notebook's %%cython makes.
            return True
        return False

    def _culprits(self, value: Any, seen: set[int]) -> Iterator[str]:
        """The chain of variables that leads to what cannot be pickled."""
        seen.add(id(value))
        for name, held in _variables_of(value).items():
            with suppress(Exception):
                if id(held) in seen or self._dumps(held):
                    continue
            yield name
            yield from self._culprits(held, seen)
            return


def _home_of(marker: object, can_import: Callable[[str], bool]) -> tuple[Any, str] | None:
    """The module and name of a marker such as `MISSING = object()`, which a copy would not be."""
    for name, module in list(sys.modules.items()):
        if isinstance(module, types.ModuleType) and is_the_users(module):
            for variable in (n for n, held in vars(module).items() if held is marker):
                if can_import(name):
                    return module, variable
    return None


def _has_its_name(function: Any, module: types.ModuleType) -> bool:
    """A cached function goes by its name, even if that leads nowhere."""
    with suppress(AttributeError):
        return operator.attrgetter(function.__qualname__)(module) is function
    return False


def _variables_of(value: Any) -> dict[str, Any]:
    if isinstance(value, functools.partial):
        return _variables_of(value.func) | value.keywords
    if isinstance(value, types.MethodType):
        return _variables_of(value.__func__) | _variables_of(value.__self__)
    if not isinstance(value := getattr(value, "py_func", value), types.FunctionType):
        return dict(getattr(value, "__dict__", {}))
    code, variables = value.__code__, value.__globals__
    codes = [code, *(each for each in code.co_consts if isinstance(each, types.CodeType))]
    found = {name: variables[name] for each in codes for name in each.co_names if name in variables}
    for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
        found |= dict(zip([name], gc.get_referents(cell), strict=False))
    return found
