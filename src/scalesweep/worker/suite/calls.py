"""Calling a benchmark's function, whichever tool it was written for."""

import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from scalesweep.core.report import Report
from scalesweep.interface import Trial
from scalesweep.worker.function.round import FunctionWorker
from scalesweep.worker.function.waiting import awaited
from scalesweep.worker.suite.questions import in_words

Timer = Callable[[], float]
_WALL_CLOCKS = (time.perf_counter, time.monotonic, time.time)
_UNFINISHED = frozenset({CoroutineType, GeneratorType, AsyncGeneratorType})


class SuiteWorker(FunctionWorker):
    def failure(self, error: Exception) -> Report:
        report = super().failure(error)
        is_missing = isinstance(error, ModuleNotFoundError)
        return replace(report, message=in_words(error)) if is_missing else report


class Call:
    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        self._function, self.args, self.kwargs = function, args, kwargs or {}
        self.result: Any = None

    def run(self) -> None:
        self.result = self._function(*self.args, **self.kwargs)
        if type(self.result) in _UNFINISHED:
            self.result = _finished(self.result)

    def trial(self, timer: Timer, reset: Callable[[], Any] | None) -> Trial:
        if timer in _WALL_CLOCKS:
            return Trial(self.run, reset=reset)

        def by_its_timer() -> float:
            started = timer()
            self.run()
            if (seconds := timer() - started) <= 0:
                raise ValueError("its `timer` is too coarse, since it stood still during a call")
            return seconds

        return Trial(by_its_timer, reset=reset, seconds=float)


def _finished(result: Any) -> Any:
    if inspect.isawaitable(result):
        return awaited(result)
    if inspect.isasyncgen(result) or inspect.getgeneratorstate(result) == inspect.GEN_CREATED:
        raise TypeError(
            f"it returns the generator {result.__name__}, which does no work until it is read. "
            "Time `list(...)` of it."
        )
    return result
