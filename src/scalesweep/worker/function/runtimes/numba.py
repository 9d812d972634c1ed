"""Numba."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scalesweep.worker.function.runtimes.base import Runtime
from scalesweep.worker.protocol import Order
from scalesweep.worker.tracing.inside import untraced_clock


class Numba(Runtime):
    compiler = "numba"
    _cache = ""
    _spared: Sequence[float] = ()

    def environment(self, order: Order, threads: int, scratch: Path) -> dict[str, str]:
        # Its usual cache misses edits to a callee in another file, and would hide compile times.
        self._cache = order.kernel_cache
        folder = f"{order.compile_cache or scratch}/numba"
        return {"NUMBA_NUM_THREADS": str(threads), "NUMBA_CACHE_DIR": folder}

    def spared_seconds(self) -> float:
        return sum(self._spared)

    def watch_compiler(self, record: Callable[[float], None]) -> None:
        from numba.core import event

        if self._cache:
            from scalesweep.worker.function.runtimes.numba_kernels import keep_in

            self._spared = keep_in(Path(self._cache))
        starts: list[float] = []

        class Timer(event.Listener):
            def on_start(self, _: object) -> None:
                starts.append(untraced_clock())

            def on_end(self, _: object) -> None:
                record(untraced_clock() - starts.pop())

        # Unlike "numba:compile", the lock is also held for ufuncs and cfuncs.
        event.register("numba:compiler_lock", Timer())
