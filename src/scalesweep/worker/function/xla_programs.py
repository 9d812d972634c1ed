"""The XLA programs that a kernel runs, and what they communicate."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from scalesweep.core.report import COLLECTIVE_BYTES, COLLECTIVES, Metric
from scalesweep.worker.function.reach import within_reach
from scalesweep.worker.function.runtimes.hlo import Operation, Program


def live_programs() -> list[Any]:
    bridge = sys.modules.get("jax._src.xla_bridge")
    is_started = bridge and bridge.backends_are_initialized()
    return list(bridge.get_backend().live_executables()) if bridge and is_started else []


class KernelsPrograms:
    def __init__(self, run: Any) -> None:
        self._run = run
        self._of_the_first_run: list[Any] = []
        self._by_then: list[Any] = []

    @contextmanager
    def noting_the_first_run(self) -> Iterator[None]:
        """A `reset` compiles programs too, and so does the barrier between processes."""
        earlier = live_programs()
        yield
        self._by_then, known = live_programs(), set(map(id, earlier))
        self._of_the_first_run = [each for each in self._by_then if id(each) not in known]

    def modules(self) -> list[Any]:
        """Those that it has compiled, and those of the functions within its reach."""
        return [module for alike in self._by_function() for module in alike]

    def _by_function(self) -> list[list[Any]]:
        """Of a function that was compiled apart from its first run, any program may be the one."""
        if not (programs := live_programs()):
            return []
        own, names = {id(each): each for each in self._of_the_first_run}, set[str]()
        for each in within_reach(self._run):
            if type(each).__module__.startswith("jax") and callable(each):
                if hasattr(each, "runtime_executable"):  # It was compiled ahead of time.
                    program = each.runtime_executable()
                    own[id(program)] = program
                else:
                    names.add(_plain(f"jit_{getattr(each, '__name__', '')}"))
        by_then = set(map(id, self._by_then))
        certain = _by_name(own.values())
        earlier = _by_name(p for p in programs if names - certain.keys() and id(p) in by_then)
        later = _by_name(p for p in programs if id(p) not in by_then and id(p) not in own)
        functions = []
        for name in sorted({*certain, *names}):
            if name in later:  # Its result came back as its input, with another sharding.
                functions.append(later[name])
            elif name in certain:
                functions += [[module] for module in certain[name]]
            elif name in earlier:
                functions.append(earlier[name])
        return functions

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


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name).rstrip("_")


def _by_name(programs: Iterable[Any]) -> dict[str, list[Any]]:
    modules: dict[str, list[Any]] = {}
    for module in (module for program in programs for module in program.hlo_modules()):
        modules.setdefault(_plain(module.name), []).append(module)
    return modules


def _communicates(program: Any) -> bool:
    return any(Program(module.to_string()).collectives for module in program.hlo_modules())


def _in_columns(collectives: Sequence[Operation]) -> dict[str, Metric]:
    counts = sorted(Counter(each.kind for each in collectives).items())
    return {
        COLLECTIVES: ", ".join(f"{count} {kind}" for kind, count in counts) or "none",
        COLLECTIVE_BYTES: sum(each.bytes for each in collectives),
    }
