"""The XLA programs that a kernel runs, and what they communicate."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scalesweep.core.report import COLLECTIVE_BYTES, COLLECTIVES, Metric
from scalesweep.worker.function.reach import within_reach
from scalesweep.worker.function.runtimes.hlo import Operation, Program


def live_programs() -> list[Any]:
    bridge = sys.modules.get("jax._src.xla_bridge")
    is_started = bridge and bridge.backends_are_initialized()
    return list(bridge.get_backend().live_executables()) if bridge and is_started else []


class KernelsPrograms:
    """Make it just before the kernel's first call."""

    def __init__(self, run: Any) -> None:
        self._run, self._earlier = run, live_programs()

    def modules(self) -> list[Any]:
        """Those that its calls have compiled, and those of the functions within its reach."""
        return [module for alike in self._by_function() for module in alike]

    def _by_function(self) -> list[list[Any]]:
        """Of a function that was compiled before, in several ways, any may be the one that runs."""
        if not (programs := live_programs()):
            return []
        earlier, names = set(map(id, self._earlier)), set[str]()
        own = {id(each): each for each in programs if id(each) not in earlier}
        for each in within_reach(self._run):
            if type(each).__module__.startswith("jax") and callable(each):
                if hasattr(each, "runtime_executable"):  # It was compiled ahead of time.
                    program = each.runtime_executable()
                    own[id(program)] = program
                else:
                    names.add(
                        re.sub(r"\W", "_", f"jit_{getattr(each, '__name__', '')}").rstrip("_")
                    )
        certain = [module for program in own.values() for module in program.hlo_modules()]
        names -= {module.name.rstrip("_") for module in certain}
        others = [m for p in programs if names and id(p) not in own for m in p.hlo_modules()]
        by_name = ([m for m in others if m.name.rstrip("_") == name] for name in sorted(names))
        return [*([module] for module in certain), *filter(None, by_name)]

    def traffic(self, devices: int) -> dict[str, Metric]:
        """Its collectives and their bytes on one device. Nothing if its programs are in doubt."""
        with suppress(Exception):  # Not every backend shows its programs.
            if devices == 1 or not any(map(_communicates, live_programs())):
                return _in_columns([]) if live_programs() else {}
            functions, collectives = self._by_function(), list[Operation]()
            for alike in functions:
                texts = [module.to_string() for module in alike]
                spread = [text for text in texts if "num_partitions=" in text.partition("\n")[0]]
                first, *others = (Program(text).collectives for text in spread or texts)
                if any(_in_columns(other) != _in_columns(first) for other in others):
                    return {}
                collectives += first
            return _in_columns(collectives) if functions else {}
        return {}


def _communicates(program: Any) -> bool:
    return any(Program(module.to_string()).collectives for module in program.hlo_modules())


def _in_columns(collectives: Sequence[Operation]) -> dict[str, Metric]:
    counts = sorted(Counter(each.kind for each in collectives).items())
    return {
        COLLECTIVES: ", ".join(f"{count} {kind}" for kind, count in counts) or "none",
        COLLECTIVE_BYTES: sum(each.bytes for each in collectives),
    }
