"""A round of one of asv's benchmarks."""

import hashlib
import math
import os
import pickle
import shutil
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from scalesweep.core.report import QUANTITY
from scalesweep.file_lock import one_at_a_time
from scalesweep.interface import REFERENCE_FOLDER_VARIABLE, Output, Skip, Trial
from scalesweep.worker.protocol import HeadStart
from scalesweep.worker.suite.asv_suite import AsvSuite
from scalesweep.worker.suite.calls import Call, SuiteWorker
from scalesweep.worker.suite.questions import Suite


class AsvWorker(SuiteWorker):
    def load(self, threads: int) -> Callable[[], Trial]:
        task, start = self.order.task, Path.cwd()
        self._benchmark = AsvSuite(Suite(**task["suite"])).find(task["benchmark"])
        self._kind = type(self._benchmark).__name__
        # As under asv, it runs in a folder of its own. Its children must still find the project.
        folders = filter(None, [*os.environ.get("PYTHONPATH", "").split(os.pathsep), "."])
        os.environ["PYTHONPATH"] = os.pathsep.join(str(start / folder) for folder in folders)
        (self.scratch / "cwd").mkdir(exist_ok=True)
        os.chdir(self.scratch / "cwd")
        return self._trial

    def run_trial(self, threads: int) -> dict[str, Output]:
        try:
            trial = self.prepare(threads)
            self.wait_after(HeadStart.PREPARE)
            try:
                self.check(trial, self.take_turns(trial), self.expect(trial))
                self.stay_for_the_profilers()
            finally:
                self._benchmark.do_teardown()
        except NotImplementedError as error:
            if type(error).__name__ == "SkipNotImplemented":
                raise Skip(f"It skips itself. {error}".strip()) from None
            raise
        is_a_quantity = QUANTITY in self.found.metrics
        self.found = replace(self.found, answer=None, repeatable=True, is_a_quantity=is_a_quantity)
        return {}

    def _trial(self) -> Trial:
        benchmark = self._benchmark
        if benchmark.setup_cache_key:
            benchmark.set_cache(_cached(benchmark))
        if benchmark.do_setup():
            raise Skip("Its setup skips these parameters, or raises NotImplementedError.")
        arguments = benchmark._build_params()
        call = Call(benchmark.func, arguments)
        if self._kind == "TimeBenchmark":
            self.collects_garbage = False  # As under timeit.
            return call.trial(benchmark.timer, benchmark.redo_setup if benchmark._setups else None)
        if self._kind == "TimerawBenchmark":
            timer, number = benchmark._get_timer(*arguments), benchmark.number or 1
            return Trial(lambda: timer.timeit(number) / number, seconds=float)
        if self._kind == "PeakMemBenchmark":  # The runner's own figure starts at its parent's.
            return Trial(call.run, metrics=lambda _: _quantity(self.found.peak_memory_mb, "MB"))
        values: list[Any] = []
        return Trial(
            lambda: values.append(benchmark.do_run()),
            metrics=lambda _: _quantity(values[-1], benchmark.unit),
        )


def _quantity(value: Any, unit: str) -> dict[str, float | str]:
    if isinstance(value, dict):
        value = sorted(value["samples"])[len(value["samples"]) // 2]
    if value is None or math.isnan(value):
        raise Skip("It gives no value.")
    return {QUANTITY: float(value), "unit": str(unit)}


def _cached(benchmark: Any) -> Any:
    """What `setup_cache` returns. The rounds that share it run in the folder that it wrote to."""
    name = hashlib.sha256(benchmark.setup_cache_key.encode()).hexdigest()[:24]
    folder = Path(os.environ[REFERENCE_FOLDER_VARIABLE], name)
    kept = folder.with_suffix(".pickle")
    with one_at_a_time(folder.with_suffix(".lock")):
        if not kept.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            _fill_apart(benchmark, folder, kept)
    os.chdir(folder)
    return pickle.loads(kept.read_bytes())


def _fill_apart(benchmark: Any, folder: Path, kept: Path) -> None:
    """In a child, or the round that makes it would start warmer and larger than the others."""
    draft, failure = folder.with_suffix(".draft"), folder.with_suffix(".failure")
    failure.write_text("Its process ended.")
    if not (child := os.fork()):
        try:
            os.chdir(folder)
            draft.write_bytes(pickle.dumps(benchmark.do_setup_cache()))
            draft.rename(kept)
        except BaseException as error:
            traceback.print_exception(error)
            failure.write_text(f"{type(error).__name__}: {error}")
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    if not kept.exists():
        if (said := failure.read_text()).startswith(("NotImplementedError", "SkipNotImplemented")):
            raise Skip(f"Its setup_cache raises {said}")
        raise RuntimeError(f"setup_cache failed. {said}")
