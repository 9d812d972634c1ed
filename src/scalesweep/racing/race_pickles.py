"""The values that a race's processes get from the caller and from each other."""

import hashlib
import importlib
import os
import pickle
import re
import sys
from contextlib import suppress
from functools import cache, cached_property, reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# Planning would look through every installed package for the owner of a plain import.
cloudpickle = importlib.import_module("cloudpickle")
PICKLES = Path(__file__).absolute().with_name("pickles")
_OF_ONE_PROCESS = re.compile(r"\b(0x)?[0-9a-f]{6,}\b|\b(fd|name|pid)=\d+|Thread-\d+")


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


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def load_function(path: Path) -> Any:
    """With the variables of the caller's modules as they were when the race was called."""
    function = load(path)
    _carry_over_the_variables()
    return function


@cache
def _carry_over_the_variables() -> None:
    for (module, *owners, name), pickled in load(PICKLES / "variables.pickle").items():
        owner = reduce(lambda o, key: parts_of(o)[key], owners, importlib.import_module(module))
        fresh = parts_of(owner).get(name, NotImplemented)
        if not isinstance(pickled, str):
            if hashlib.sha256(pickled).digest() != fingerprint_of(fresh):
                _carry_over(owner, name, fresh, pickle.loads(pickled))
        elif pickled not in (likeness_of(type(fresh)), likeness_of(fresh)):
            raise TypeError(
                f"{'.'.join(map(str, [module, *owners, name]))} cannot be sent to another process, "
                "and a new import of its module gives another. Make it in the function."
            )


def likeness_of(value: Any) -> str:
    """A digest of what shows of a value that cannot be pickled. It is alike in every process."""
    return hashlib.sha256(repr(_shown(value)).encode()).hexdigest()


def parts_of(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else vars(value)


def _shown(value: Any) -> Any:
    if any(kind.__module__ == "sqlite3" for kind in type(value).__mro__):
        with suppress(Exception):  # It is closed, empty or another thread's.
            file = value.execute("pragma database_list").fetchone()[2]
            return file or hashlib.sha256(value.serialize()).digest()
    return _OF_ONE_PROCESS.sub("", repr(value))


def _carry_over(owner: Any, name: str, fresh: Any, value: Any) -> None:
    """A container is filled in place, since other names may stand for it too."""
    if type(fresh) is type(value) and isinstance(fresh, dict | set):
        fresh.clear()
        fresh.update(value)
    elif type(fresh) is type(value) is list:
        fresh[:] = value
    else:
        owner.update({name: value}) if isinstance(owner, dict) else setattr(owner, name, value)


def keep(path: Path, value: Any, what: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (unfinished := path.with_suffix(f".{os.getpid()}")).open("wb") as file:
        try:
            Pickler(file).dump(value)
        except (TypeError, ValueError, pickle.PicklingError) as error:
            raise TypeError(f"{what} cannot be sent to another process: {error}") from None
    unfinished.replace(path)


def _without_its_caches(value: Any) -> Any:
    """Reading a cached property, as of a graph, is no change."""
    own = getattr(value, "__dict__", {})
    cached = {n for n in own if isinstance(getattr(type(value), n, None), cached_property)}
    has_any = any(
        isinstance(m, cached_property) for kind in type(value).__mro__ for m in vars(kind).values()
    )
    if not has_any:
        return value
    # A dict of this name holds what networkx has worked out.
    return type(value).__name__, {
        n: v for n, v in own.items() if n not in cached and not n.endswith("_cache__")
    }


def fingerprint_of(value: Any) -> bytes:
    digest = hashlib.sha256()
    with suppress(Exception):  # JAX cannot read a buffer that was donated.
        Pickler(SimpleNamespace(write=digest.update)).dump(_without_its_caches(value))
    return digest.digest()
