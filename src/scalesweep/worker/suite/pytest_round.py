"""A round of a benchmark of pytest. Its turns are taken inside the test."""

import inspect
import math
import re
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from scalesweep.interface import Output, Skip, Trial
from scalesweep.worker.heap import shuffle_the_heap
from scalesweep.worker.protocol import HeadStart, Phase
from scalesweep.worker.suite.calls import Call, SuiteWorker, Timer
from scalesweep.worker.suite.pytest_suite import FIXTURE, FIXTURES, Plugin
from scalesweep.worker.suite.questions import Suite
from scalesweep.worker.tracing.inside import untraced_clock

_A_CHECK = re.compile(r"\bassert|_assert|\bcheck_|pytest\.(fail|raises)")
_MORE_CALLS = (
    "scalesweep calls the function more often than `benchmark.pedantic` asks. If a call uses up or "
    "changes its input, give `pedantic` a `setup` that makes a new one."
)


class Fixture:
    """How often the function is called is for the heat to say, whatever `pedantic` is given."""

    enabled, disabled, stats, group = True, False, None, None
    timer: Timer = time.perf_counter
    collects_garbage = True

    def __init__(self, time: Callable[[Trial], object], profile: Callable[[], None]) -> None:
        self.extra_info, self._time, self._profile = dict[str, Any](), time, profile
        self.was_called = self.has_returned = self.counts_its_calls = False

    def serve(self, test: Any) -> None:
        """It takes the test's names, and the settings that its own tool would give it."""
        marker, option = test.get_closest_marker(FIXTURE), test.config.option
        marked = marker.kwargs if marker else {}
        self.timer = marked.get("timer") or resolve_name(
            option.benchmark_timer or "time.perf_counter"
        )
        is_paused = marked.get("disable_gc", option.benchmark_disable_gc) or _is_codspeeds(test)
        self.collects_garbage = not is_paused
        if FIXTURES.isdisjoint(test.fixturenames):  # CodSpeed times all of a marked test.
            test.runtest = partial(self, test.runtest)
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
        self.was_called, call, is_set_up = True, Call(target, args, kwargs), False

        def clean_up() -> None:
            if teardown and is_set_up:
                teardown(*call.args, **call.kwargs)

        def reset() -> None:
            nonlocal is_set_up
            clean_up()
            call.args, call.kwargs = (setup and setup()) or (call.args, call.kwargs)
            is_set_up = True

        self._time(call.trial(self.timer, reset if setup or teardown else None))
        result = call.result  # The test checks what a timed call gave.
        self._profile()
        clean_up()
        self.has_returned = True
        return result


def _is_codspeeds(test: Any) -> bool:
    """Both tools have a fixture `benchmark`. CodSpeed's is meant only if it alone is installed."""
    if FIXTURE not in test.fixturenames:
        return True
    return bool(find_spec("pytest_codspeed")) and not find_spec("pytest_benchmark")


class _OneTest(Plugin):
    _fixture: Fixture

    def __init__(
        self, suite: Suite, name: str, fixture: Fixture, begin: Callable[[], None]
    ) -> None:
        super().__init__(suite, fixture)
        self._name, self._begin, self.reports = name, begin, list[tuple[Any, Any]]()

    def pytest_collection_finish(self, session: Any) -> None:
        session.items[:] = [self.items[self._name]] if self._name in self.items else []
        for test in session.items:
            self._fixture.serve(test)

    def pytest_runtest_logstart(self) -> None:
        self._begin()

    def pytest_runtest_makereport(self, call: Any) -> None:
        self._error = call.excinfo and call.excinfo.value

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append((report, self._error))


class PytestWorker(SuiteWorker):
    def run_trial(self, threads: int) -> dict[str, Output]:
        self.tell(Phase("preparing"))
        task = self.order.task
        fixture = self._fixture = Fixture(self._time, self.stay_for_the_profilers)
        test = _OneTest(Suite(**task["suite"]), task["benchmark"], fixture, self._begin)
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
        if not test.reports:
            raise LookupError(f"pytest has no {task['benchmark']} this time. Its id may be random.")
        if not fixture.has_returned:
            raise Skip("The test does not call the fixture `benchmark`.")
        is_checked = _A_CHECK.search(inspect.getsource(test.items[task["benchmark"]].function))
        self.found = replace(self.found, error=0.0 if is_checked else None, own_check=True)
        return {}

    def _begin(self) -> None:
        self.wait_after(HeadStart.IMPORT)
        shuffle_the_heap(self.order.heap_seed)

    def _time(self, trial: Trial) -> None:
        self.found = replace(self.found, prepare_seconds=untraced_clock() - self._started)
        self.wait_after(HeadStart.PREPARE)
        self.collects_garbage = self._fixture.collects_garbage
        self.take_turns(trial)
        self.tell(Phase("checking"))


def _is_a_failed_check(error: BaseException | None) -> bool:
    return isinstance(error, AssertionError) or type(error).__name__ == "Failed"


def _failed_check(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = next((frame for frame in frames if frame.name.startswith("test")), frames[-1])
    return f"The test fails at `{own.line}`. {str(error).strip()[:2000]}".strip()
