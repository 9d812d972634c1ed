"""Where Numba's functions lie in memory. No file holds their code, so perf cannot name them."""

import gc
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

from numba.core.dispatcher import _DispatcherBase
from numba.core.itanium_mangler import mangle_identifier
from numba.core.registry import cpu_target

from scalesweep.worker.protocol import Symbol


def symbols() -> list[Symbol]:
    """A function's library holds its parallel loops, and also declares all that its callees do."""
    dispatchers = [each for each in gc.get_objects() if issubclass(type(each), _DispatcherBase)]
    engine = cpu_target.target_context.codegen()._engine
    compiled = [
        (_names_in(result.library), each.py_func.__code__)
        for each in dispatchers
        for result in each.overloads.values()
    ]
    owners: dict[str, Any] = {}
    for names, code in sorted(compiled, key=lambda pair: -len(pair[0])):
        owners |= dict.fromkeys(names, code)
    # A callee that came from a cache has no library here, only its name.
    by_name = {_mangled(each.py_func): each.py_func.__code__ for each in dispatchers}
    for name in engine._defined_symbols:
        owners[name] = by_name.get(re.split(r"B\d+v", name)[0], owners.get(name))
    starts = {engine.get_function_address(n): code for n, code in owners.items() if "NRT_" not in n}
    lines = Path("/proc/self/maps").read_bytes().splitlines()
    edges = sorted(
        {*starts, *(int(line.split()[0].partition(b"-")[2], 16) for line in lines)} - {0}
    )
    return [
        Symbol(start, end, code.co_name, code.co_filename, code.co_firstlineno)
        for start, end in pairwise(edges)
        if (code := starts.get(start))
    ]


def _names_in(library: Any) -> list[str]:
    module = library._shared_module or library._final_module
    return [each.name for each in module.functions if not each.is_declaration]


def _mangled(function: Any) -> str:
    """The start of its symbol, up to the number that tells its compilations apart."""
    name = mangle_identifier(f"{function.__module__}.{function.__qualname__}")
    return f"_Z{name.removesuffix('E')}"
