"""`scalesweep.race`: a race of Python functions."""

import inspect
import keyword
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.core.values import Quoted
from scalesweep.engine.machine import require_linux
from scalesweep.pipeline.local import require_no_round
from scalesweep.racing import race_pickles, race_study
from scalesweep.racing.folder import RaceFolder, checked_timeout
from scalesweep.racing.names import name_of, told_apart
from scalesweep.racing.result import RaceResult
from scalesweep.racing.sending import Sender
from scalesweep.targets.command.keys import VARIANT

Function = Callable[..., Any]
SECONDS = 0.06
"""Of a round. Its process takes longer to start, and more rounds tell more than more calls."""
MOST_VALUES = 1000
_STUDY = "race_study.py"
_UNCHECKED = """

STUDY = importlib.import_module("scalesweep").Study(approximations=["variant"])
"""
"""The functions may then give different answers."""
_ENDING = """

RACE = {race}


def prepare({parameters}) -> Trial:
    return RACE.trial(variant, {values})
"""


def race(
    functions: Iterable[Function] | Mapping[str, Function],
    *,
    setup: Function | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    expected: Any = None,
    tolerance: float | None = None,
    check: bool = True,
    timeout: float | None = None,
    allow_warm: bool = False,
) -> RaceResult:
    """Times the functions against each other, in turns and in fresh processes.

    `setup` gets one value of each name in `grid`, and returns the argument or a tuple of them.
    Without it, the functions get those values. Each answer must be that of the first function, or
    of `expected`, which is a function or a value. `tolerance` is the largest relative error, and
    `timeout` the seconds that one process may take, by default an hour. With `allow_warm`, a
    function may live on what its earlier calls have left, such as a cache.
    """
    require_no_round("scalesweep.race")
    require_linux()
    timeout = checked_timeout(timeout)
    rivals, sender = _by_name(functions), Sender()
    axes, objects = _axes(grid or {})
    first = {name: values[0] for name, values in axes.items()}
    takers = rivals if setup is None else {"setup": setup}
    passed = {key for name, taker in takers.items() for key in _passed_to(taker, name, first)}
    files = {
        f"pickles/{place}.pickle": sender.pickled(function, f"'{name}'")
        for place, (name, function) in enumerate(rivals.items())
    }
    for name, value in {"setup": setup, "expected": expected, "grid": objects}.items():
        if value is not None:
            files[f"pickles/{name}.pickle"] = sender.pickled(value, f"`{name}`")
    files["pickles/variables.pickle"] = sender.variables(
        [*rivals.values(), setup, expected, *objects.values()]
    )
    references = list(rivals) if expected is None else told_apart([*rivals, "expected"])[-1:]
    terms = race_study.Race(
        names=list(rivals),
        references=references if check else [],
        has_setup=setup is not None,
        passes_threads="threads" in passed,
        allow_warm=allow_warm,
        timeout=timeout,
        folder=str(Path.cwd()),
        import_path=sender.import_path,
    )
    sweep: dict[str, Any] = {
        "study": _STUDY,
        "grid": {**axes, VARIANT: [Quoted(name) for name in rivals]},
        "settings": [VARIANT],
        "outputs": "none",
        "measure": {"brief": True, "seconds": SECONDS, "timeout": timeout, "profile": False},
    }
    sweep |= {"allow_warm": True} if allow_warm else {}
    sweep |= {} if tolerance is None else {"tolerance": float(tolerance)}
    if (jax := sys.modules.get("jax")) and jax.config.jax_enable_x64:
        sweep["env"] = {"JAX_ENABLE_X64": "1"}
    return RaceResult(RaceFolder(sweep, files | {_STUDY: _study(terms, axes)}, "scalesweep.race"))


def _by_name(functions: Any) -> dict[str, Function]:
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        raise ConfigError(f"expected a list or a dict of functions, and not {functions!r:.80}.")
    listed = list(functions.values() if isinstance(functions, Mapping) else functions)
    if not listed:
        raise ConfigError("there are no functions to race.")
    for each in listed:
        if not callable(each):
            raise ConfigError(f"{each!r:.80} is no function. Give `f` and not `f(x)`.")
    usual = (name_of(function, place) for place, function in enumerate(listed, 1))
    names = map(str, functions) if isinstance(functions, Mapping) else usual
    return dict(zip(told_apart(names), listed, strict=True))


def _passed_to(function: Any, name: str, values: dict[str, Any]) -> race_study.Arguments:
    """Refuses a function that cannot take the grid's values."""
    if not callable(function):
        raise ConfigError(f"{name} = {function!r:.80}: expected a function.")
    arguments = race_study.arguments_for(function, values)
    named = {key: value for key, value in arguments.items() if isinstance(key, str)}
    try:
        inspect.signature(function).bind(*[None] * (len(arguments) - len(named)), **named)
    except TypeError as error:
        given = f"the grid's {', '.join(values)}" if values else "no argument, as there is no grid"
        hint = "" if name == "setup" else " Give a `setup` that makes its arguments."
        raise ConfigError(f"'{name}' cannot be called with {given}: {error}.{hint}") from None
    except ValueError:  # Some compiled functions have no signature.
        pass
    return arguments


def _axes(grid: Any) -> tuple[dict[str, list[Any]], dict[tuple[str, str], Any]]:
    """The values for the config, and the objects that some of them stand for."""
    if not isinstance(grid, Mapping):
        raise ConfigError(f'grid = {grid!r:.80}: expected a dict such as {{"n": [10, 1000]}}.')
    axes, objects = dict[str, list[Any]](), dict[tuple[str, str], Any]()
    for name, given in grid.items():
        if not str(name).isidentifier() or keyword.iskeyword(name) or name in (VARIANT, "RACE"):
            raise ConfigError(f"grid: {name!r} cannot be the name of a parameter here.")
        is_one = isinstance(given, str | type) or not isinstance(given, Iterable)
        values = [given] if is_one else list(islice(given, MOST_VALUES + 1))
        if not 0 < len(values) <= MOST_VALUES:
            raise ConfigError(f"grid: '{name}' must have from 1 to {MOST_VALUES:,} values.")
        axes[name] = []
        for place, value in enumerate(values, 1):
            if (plain := _plain(value)) is NotImplemented:
                text = str(getattr(value, "__name__", value))
                is_brief = len(text) <= 40 and text.isprintable() and text not in axes[name]
                plain = Quoted(text if is_brief else f"{type(value).__name__} {place}")
            if type(value) not in (bool, int, float, str) or isinstance(plain, Quoted):
                objects[name, repr(plain)] = value
            axes[name].append(plain)
    return axes, objects


def _plain(value: Any) -> Any:
    """As a config holds it, if it can."""
    if getattr(value, "shape", None) == () and hasattr(value, "dtype"):
        value = value.item()
    if type(value) in (tuple, list) and 0 < len(value) <= 8:
        items = list(map(_plain, value))
        return NotImplemented if any(item is NotImplemented for item in items) else items
    if type(value) is str:
        return Quoted(value)
    is_number = type(value) in (bool, int) or (type(value) is float and math.isfinite(value))
    return value if is_number else NotImplemented


def _source_of_a_study() -> bytes:
    """Both parts in one file, so that a saved race needs only scalesweep's public names."""
    parts = (Path(str(module.__file__)).read_bytes() for module in (race_pickles, race_study))
    return re.sub(
        rb"from scalesweep\.racing\.\w+ import (\([^)]*\)|.*)\n", b"", b"\n\n".join(parts)
    )


def _study(terms: race_study.Race, names: Iterable[str]) -> bytes:
    """A copy, so that a saved race does not depend on a later scalesweep's private code."""
    fields = "".join(f"    {name}={value!r},\n" for name, value in vars(terms).items())
    ending = _ENDING.format(
        race=f"Race(\n{fields})",
        parameters=", ".join([f"{VARIANT}: str", *names]),
        values="{" + ", ".join(f"{name!r}: {name}" for name in names) + "}",
    )
    return _source_of_a_study() + (ending + _UNCHECKED * (not terms.references)).encode()
