"""A round of a test that uses the fixture `benchmark`. Its turns are taken inside the test."""

import inspect
import math
import re
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scalesweep.interface import Output, Skip, Trial
from scalesweep.worker.function.round import FunctionWorker
from scalesweep.worker.heap import shuffle_the_heap
from scalesweep.worker.protocol import Phase
from scalesweep.worker.suite.pytest_suite import Plugin
from scalesweep.worker.suite.questions import Suite

_A_CHECK = re.compile(r"\bassert|_assert|\bcheck_|pytest\.(fail|raises)")
_MORE_CALLS = (
    "scalesweep calls the function more often than `benchmark.pedantic` asks. If a call uses up or "
    "changes its input, give `pedantic` a `setup` that makes a new one."
)


class Fixture:
    """How often the function is called is for the heat to say, whatever `pedantic` is given."""

    enabled, disabled, stats, group = True, False, None, None

    def __init__(self, time: Callable[[Trial], object]) -> None:
        self.extra_info, self._time = dict[str, Any](), time
        self.was_called = self.has_returned = self.counts_its_calls = False

    def name_after(self, test: Any) -> None:
        self.name, self.fullname = test.name, test.nodeid
        case = getattr(test, "callspec", None)
        self.param: str | None = case and case.id
        self.params: dict[str, Any] | None = case and case.params

    def weave(self, *_: object, **__: object) -> None:
        raise NotImplementedError("`benchmark.weave` is not supported. Call `benchmark` itself.")

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._timed(function, args, kwargs)

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        self.counts_its_calls = setup is None
        return self._timed(target, args, kwargs, setup, teardown)

    def _timed(
        self,
        target: Callable[..., Any],
        args: Any,
        kwargs: Any,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
    ) -> Any:
        if self.was_called:
            raise RuntimeError("the fixture `benchmark` can be used only once in a test")
        self.was_called, kwargs = True, kwargs or {}
        result, is_set_up = None, False

        def run() -> None:
            nonlocal result
            result = target(*args, **kwargs)

        def clean_up() -> None:
            if teardown and is_set_up:
                teardown(*args, **kwargs)

        def reset() -> None:
            nonlocal args, kwargs, is_set_up
            clean_up()
            args, kwargs = (setup and setup()) or (args, kwargs)
            is_set_up = True

        self._time(Trial(run, reset=reset if setup or teardown else None))
        clean_up()
        self.has_returned = True
        return result


class _OneTest(Plugin):
    _fixture: Fixture

    def __init__(self, suite: Suite, name: str, fixture: Fixture, heap_seed: str) -> None:
        super().__init__(suite, fixture)
        self._name, self._heap_seed, self.reports = name, heap_seed, list[tuple[Any, Any]]()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        super().pytest_collection_modifyitems(items)
        items[:] = [self.items[self._name]] if self._name in self.items else []
        for test in items:
            self._fixture.name_after(test)

    def pytest_runtest_logstart(self) -> None:
        shuffle_the_heap(self._heap_seed)

    def pytest_runtest_makereport(self, call: Any) -> None:
        self._error = call.excinfo and call.excinfo.value

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append((report, self._error))


class PytestWorker(FunctionWorker):
    def run_trial(self, threads: int) -> dict[str, Output]:
        self.tell(Phase("preparing"))
        task, self._started = self.order.task, time.perf_counter()
        fixture = Fixture(self._time)
        test = _OneTest(Suite(**task["suite"]), task["benchmark"], fixture, self.order.heap_seed)
        test.run()
        for report, error in test.reports:
            if report.skipped:
                raise Skip(f"The test is skipped. {getattr(report, 'wasxfail', error)}".strip())
            if report.failed and fixture.has_returned and _is_a_failed_check(error):
                message = _failed_check(error) + f"\n{_MORE_CALLS}" * fixture.counts_its_calls
                self.found = replace(self.found, error=math.inf, message=message)
                return {}
            if report.failed and fixture.counts_its_calls:
                raise RuntimeError(f"{error!r}. {_MORE_CALLS}") from error
            if report.failed:
                raise (
                    error
                    if isinstance(error, Exception)
                    else RuntimeError(error or report.longrepr)
                )
        if not fixture.has_returned:
            raise Skip("The test does not call the fixture `benchmark`.")
        is_checked = _A_CHECK.search(inspect.getsource(test.items[task["benchmark"]].function))
        self.found = replace(self.found, error=0.0 if is_checked else None, own_check=True)
        return {}

    def _time(self, trial: Trial) -> None:
        self.found = replace(self.found, prepare_seconds=time.perf_counter() - self._started)
        self.take_turns(trial)
        self.tell(Phase("checking"))


def _is_a_failed_check(error: BaseException | None) -> bool:
    return isinstance(error, AssertionError) or type(error).__name__ == "Failed"


def _failed_check(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = next((frame for frame in frames if frame.name.startswith("test")), frames[-1])
    return f"The test fails at `{own.line}`. {str(error).strip()[:2000]}".strip()
