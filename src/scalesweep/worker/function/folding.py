"""Programs that XLA has worked out while compiling, as it does if their data are baked in."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from scalesweep.worker.function.waiting import leaves
from scalesweep.worker.function.xla_programs import KernelsPrograms

_OPERATION = re.compile(r"^ +(?:ROOT )?%?[\w.-]+ = .*? ([a-z][\w-]*)\(", re.MULTILINE)
_NO_WORK = {"constant", "copy", "tuple", "bitcast", "parameter", "fusion", "get-tuple-element"}


_FOLDED_PART = re.compile(
    r" constant\(.*op_name=\"[^\"]*\b(sort|dot_general|conv_|reduce_|scatter|while|cum)"
)
"""A constant keeps the name of the operation that it stands for. These are the costly ones."""
MOSTLY_FOLDED = 4
"""The factor by which a call is slower once nothing is folded."""
_CALLS, _NOISE, _STEADY_SECONDS = 5, 5e-5, 0.05


class Folding:
    def __init__(self, programs: KernelsPrograms) -> None:
        self._programs = programs
        self._has_a_folded_part = False

    def has_folded(self, result: Any) -> bool:
        """True if all of the kernel's programs, or one with its result's shape, only copy."""
        with suppress(Exception):  # Not every backend shows its programs.
            if not (texts := [module.to_string() for module in self._programs.modules()]):
                return False
            self._has_a_folded_part = any(map(_FOLDED_PART.search, texts))
            folded = list(filter(_is_constant, texts))
            shapes = [",".join(map(str, getattr(leaf, "shape", ()))) for _, leaf in leaves(result)]
            return bool(folded) and (
                len(folded) == len(texts) or any(_output_shapes(text) == shapes for text in folded)
            )
        return False

    def has_folded_most(self, call_once: Callable[[], float]) -> bool:
        """After `has_folded`, and last of all: it compiles the kernel again with no folding."""
        if not self._has_a_folded_part:
            return False
        with suppress(Exception):
            if (folded := call_once()) < _STEADY_SECONDS:
                folded = min(folded, *(call_once() for _ in range(_CALLS - 1)))
            with _without_folding():
                return all(call_once() > MOSTLY_FOLDED * folded + _NOISE for _ in range(_CALLS + 1))
        return False


@contextmanager
def _without_folding() -> Iterator[None]:
    compiler = sys.modules["jax._src.compiler"]
    usual = compiler.get_compile_options

    def options(*arguments: Any, **named: Any) -> Any:
        made = usual(*arguments, **named)
        made.executable_build_options.debug_options.xla_disable_hlo_passes = "constant_folding"
        return made

    sys.modules["jax"].clear_caches()
    vars(compiler)["get_compile_options"] = options
    try:
        yield
    finally:
        vars(compiler)["get_compile_options"] = usual


def _is_constant(text: str) -> bool:
    takes_nothing = "entry_computation_layout={()->" in text.partition("\n")[0]
    return takes_nothing and set(_OPERATION.findall(text)) <= _NO_WORK


def _output_shapes(text: str) -> list[str]:
    outputs = re.split(r", [a-z_]+=|\n", text.partition("()->")[2], maxsplit=1)[0]
    return re.findall(r"\w\[([\d,]*)\]", outputs)
