"""Where Numba's functions lie in memory. No file holds their code, so perf cannot name them."""

import gc
from itertools import pairwise
from pathlib import Path
from typing import Any

from numba.core.dispatcher import _DispatcherBase

from scalesweep.worker.protocol import Symbol


def symbols() -> list[Symbol]:
    """A function's library holds its parallel loops, and also declares all that its callees do."""
    dispatchers = [each for each in gc.get_objects() if issubclass(type(each), _DispatcherBase)]
    compiled = [
        (_addresses(result.library), each.py_func.__code__)
        for each in dispatchers
        for result in each.overloads.values()
    ]
    largest_first = sorted(compiled, key=lambda pair: -len(pair[0]))
    owners = {address: code for addresses, code in largest_first for address in addresses}
    lines = Path("/proc/self/maps").read_bytes().splitlines()
    edges = sorted({*owners, *(int(line.split()[0].partition(b"-")[2], 16) for line in lines)})
    return [
        Symbol(start, end, code.co_name, code.co_filename, code.co_firstlineno)
        for start, end in pairwise(edges)
        if (code := owners.get(start))
    ]


def _addresses(library: Any) -> set[int]:
    module = library._shared_module or library._final_module
    names = (each.name for each in module.functions if not each.is_declaration)
    engine = library.codegen._engine
    return {engine.get_function_address(name) for name in names if "NRT_" not in name} - {0}
