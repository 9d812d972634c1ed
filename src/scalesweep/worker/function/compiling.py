"""Adding up the time that the runtimes say they spent compiling."""

import sys
import time
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from scalesweep.worker.function.runtimes.base import Runtime


class Compilations:
    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock = clock
        self._spans: list[tuple[float, float]] = []

    def watch(self, runtimes: Sequence[Runtime]) -> None:
        """Call it before the study is imported. It imports no library itself."""
        compilers = {runtime.compiler: runtime for runtime in runtimes if runtime.compiler}
        for name in compilers.keys() & sys.modules.keys():
            compilers.pop(name).watch_compiler(self.add)
        sys.meta_path.insert(0, _AfterImport(compilers, self.add))

    def add(self, seconds: float) -> None:
        """Of a compilation that ends now."""
        now = self._clock()
        self._spans.append((now - seconds, now))

    def forget_since(self, moment: float) -> None:
        self._spans = [(start, end) for start, end in self._spans if end < moment]

    def seconds(self) -> float:
        """One compilation may hold others, and then counts once."""
        total, covered_until = 0.0, -float("inf")
        for start, end in sorted(self._spans):
            total += max(0.0, end - max(start, covered_until))
            covered_until = max(covered_until, end)
        return total


class _AfterImport:
    """A finder that leaves the finding to the others, and acts once a library has loaded."""

    def __init__(self, compilers: dict[str, Runtime], record: Callable[[float], None]) -> None:
        self._waiting, self._record = compilers, record

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        runtime = self._waiting.pop(name, None)
        if runtime is None:
            return None
        try:
            spec = find_spec(name)
        finally:  # A search need not be followed by an import.
            self._waiting[name] = runtime
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_watch(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    runtime.watch_compiler(self._record)

            spec.loader.exec_module = execute_and_watch  # type: ignore[method-assign]
        return spec
