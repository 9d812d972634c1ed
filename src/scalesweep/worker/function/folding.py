"""Programs that XLA has worked out while compiling, as it does if their data are baked in."""

import re
import sys
from contextlib import suppress
from typing import Any

from scalesweep.worker.function.reach import within_reach
from scalesweep.worker.function.waiting import leaves

_OPERATION = re.compile(r"^ +(?:ROOT )?%?[\w.-]+ = .*? ([a-z][\w-]*)\(", re.MULTILINE)
_NO_WORK = {"constant", "copy", "tuple", "bitcast", "parameter", "fusion", "get-tuple-element"}


def _programs() -> list[Any]:
    bridge = sys.modules.get("jax._src.xla_bridge")
    is_started = bridge and bridge.backends_are_initialized()
    return list(bridge.get_backend().live_executables()) if bridge and is_started else []


class Folding:
    """Make it just before the kernel's first call."""

    def __init__(self) -> None:
        self._earlier = _programs()

    def has_folded(self, run: Any, result: Any) -> bool:
        """True if all of the kernel's programs, or one with its result's shape, only copy."""
        with suppress(Exception):  # Not every backend shows its programs.
            if not (programs := _programs()):
                return False
            jitted = (
                each
                for each in within_reach(run)
                if type(each).__module__.startswith("jax") and callable(each)
            )
            names = {re.sub(r"\W", "_", f"jit_{_name_of(each)}").rstrip("_") for each in jitted}
            earlier = set(map(id, self._earlier))
            own = [
                m
                for p in programs
                for m in p.hlo_modules()
                if id(p) not in earlier or m.name.rstrip("_") in names
            ]
            folded = [text for module in own if (text := _text_if_constant(module))]
            shapes = [",".join(map(str, getattr(leaf, "shape", ()))) for _, leaf in leaves(result)]
            return bool(folded) and (
                len(folded) == len(own) or any(_output_shapes(text) == shapes for text in folded)
            )
        return False


def _name_of(jitted: Any) -> str:
    """A function that was compiled ahead of time has only its program's name."""
    if hasattr(jitted, "runtime_executable"):
        return str(jitted.runtime_executable().hlo_modules()[0].name).removeprefix("jit_")
    return str(getattr(jitted, "__name__", ""))


def _text_if_constant(module: Any) -> str:
    text: str = module.to_string()
    takes_nothing = "entry_computation_layout={()->" in text.partition("\n")[0]
    return text if takes_nothing and set(_OPERATION.findall(text)) <= _NO_WORK else ""


def _output_shapes(text: str) -> list[str]:
    outputs = re.split(r", [a-z_]+=|\n", text.partition("()->")[2], maxsplit=1)[0]
    return re.findall(r"\w\[([\d,]*)\]", outputs)
