"""Calling a kernel under the clock, in its own process."""

import gc
import inspect
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from scalesweep.core.report import ResourceUsage
from scalesweep.interface import Trial
from scalesweep.worker.function.runtimes.base import Team
from scalesweep.worker.function.waiting import Drain, awaited, require_done, waiter_for
from scalesweep.worker.protocol import LONG_RUN, MANY_CALLS, Samples
from scalesweep.worker.resource_usage import Tally
from scalesweep.worker.tracing.inside import is_traced, seconds_lost
from scalesweep.worker.wall_time import Window

SHORTEST_SAMPLE = 1e-3
WARM_UP_SHARE = 0.05
_SECONDS_PER_READING = 1e-5
"""At most, of the system's time, for asking what a call has used."""


@dataclass(frozen=True)
class _Sample:
    """Seconds for all its calls together, in the slowest process."""

    returned: float
    finished: float
    wall: float
    """With the resets."""


class Sampler:
    def __init__(
        self,
        trial: Trial,
        team: Team,
        clock: Callable[[], float] = time.perf_counter,
        find_drain: Callable[[], Drain | None] = lambda: None,
        evict: Callable[[], None] | None = None,
        marking: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """`marking` surrounds the first call."""
        self._evict, self._marking = evict, marking
        self._run, self._wait = trial.run, trial.wait
        self._trial, self._team, self._clock = trial, team, clock
        self._find_drain, self._drain = find_drain, find_drain()
        self._tally, self._timed_seconds, self._calls = Tally(), 0.0, 0
        self._lost, self._readings = 0.0, 0
        self.calls_per_sample, self.collects_garbage = 1, True
        self.first_call = self.warmup = self.sample_seconds = 0.0
        self.first_call_work, self.has_imported = 0.0, False
        """Its wall seconds, and whether it imported a module."""
        self.look_at: Callable[[Any, float], None] = lambda result, seconds: None
        """Gets the last result of each sample with that sample's time, outside the clock."""
        self.around_the_first_run: Callable[[], AbstractContextManager[None]] = nullcontext
        self.result: Any = None
        self.own_seconds: float | None = None
        """Both of the last call."""

    @property
    def cpu_ratio(self) -> float:
        return self._tally.cpu_seconds / self._timed_seconds if self._timed_seconds else math.nan

    @property
    def usage(self) -> ResourceUsage:
        return self._tally.usage(self._calls, self._timed_seconds)

    @property
    def call_wall_seconds(self) -> float:
        """The mean by the wall clock, whichever clock the samples go by."""
        return self._timed_seconds / max(1, self._calls)

    @property
    def slowed_share(self) -> float:
        own = self._readings * _SECONDS_PER_READING
        return self._tally.slowed_share(self._lost, self._timed_seconds, own) if is_traced else 0.0

    def once(self) -> Samples:
        """If it is asked again, only the later call counts."""
        is_first = not self._calls
        self._start_counting()
        sample = self._first_call() if is_first else self._sample()
        return Samples(
            [sample.finished], [sample.returned], 1, *self._team.largest([self.slowed_share])
        )

    def warm_up(
        self,
        budget: float,
        after_the_first: Callable[[], None] = lambda: None,
        is_one_enough: bool = False,
    ) -> None:
        """Caches, thread pools and lazily mapped pages settle, and short calls find their batch."""
        first = self._first_call()
        after_the_first()
        self.first_call, self.sample_seconds = first.finished, first.wall
        # A first call that compiled says nothing of how many calls the clock needs.
        settled = is_one_enough or first.wall >= LONG_RUN
        while not settled:
            self.sample_seconds = self._sample().wall
            self.warmup += self.sample_seconds
            if self.sample_seconds < SHORTEST_SAMPLE:
                self.calls_per_sample *= 2
            else:
                settled = self.warmup >= budget * WARM_UP_SHARE or self._calls >= MANY_CALLS
        self._start_counting()

    def _start_counting(self) -> None:
        self._tally, self._timed_seconds, self._calls = Tally(), 0.0, 0
        self._lost, self._readings = 0.0, 0

    def call_once(self) -> float:
        """The wall seconds of one further call, which no result counts."""
        batch, before, self.calls_per_sample = self.calls_per_sample, self._timed_seconds, 1
        try:
            self._sample()
        finally:
            self.calls_per_sample = batch
        return self._timed_seconds - before

    def turn(self, seconds: float, lead_in: int) -> Samples:
        """At least one sample, and then as many as fill that much wall time."""
        if self._find_drain() != self._drain:  # A later call than the first has started a GPU.
            self._learn_to_wait(self.result)
        # A pause in the lead-in must not use up the turn, or it could fall there every time.
        elapsed = sum(min(self._sample().wall, self.sample_seconds) for _ in range(lead_in))
        taken: list[_Sample] = []
        while not taken or elapsed < seconds:
            taken.append(self._sample())
            elapsed += taken[-1].wall
        return Samples(
            finished=[sample.finished / self.calls_per_sample for sample in taken],
            returned=[sample.returned / self.calls_per_sample for sample in taken],
            calls=len(taken) * self.calls_per_sample,
            slowed_share=self._team.largest([self.slowed_share])[0],
        )

    def single_calls(self, count: int) -> list[float]:
        """Of a kernel whose samples are batches. Any other's samples are single calls already."""
        batch, self.calls_per_sample = self.calls_per_sample, 1
        times = [self._sample().finished for _ in range(count if batch > 1 else 0)]
        self.calls_per_sample = batch
        return times

    def rehearse(self, seconds: float) -> tuple[list[Window], int]:
        """Calls that no result counts: when a clock would have run, and how many they were."""
        trial, windows, began, spent = self._trial, list[Window](), self._clock(), 0.0
        count = 1 if trial.reset or self._evict else self.calls_per_sample
        if not self.first_call_work:
            self._run, self._wait = leaving_forks_behind(self._learn_to_run), self._learn_to_wait
        while not windows or spent < seconds:
            self.result = None
            self._between_calls()
            if is_paused := not self.collects_garbage and gc.isenabled():
                gc.disable()
            started = self._clock()
            self._as_if_timed(count)
            windows.append((started, self._clock()))
            if is_paused:
                gc.enable()
            (spent,) = self._team.largest([self._clock() - began])
        return windows, count * len(windows)

    def _as_if_timed(self, count: int) -> None:
        """A profile of Python keeps the stacks that have this name."""
        for _ in range(count):
            self.result = None
            self.result = self._run()
            if self._wait:
                self._wait(self.result)

    def _first_call(self) -> _Sample:
        """It shows whether the kernel forks, and how its result must be waited for."""
        forked: list[bool] = []
        os.register_at_fork(after_in_parent=lambda: forked.append(True))
        self._run = leaving_forks_behind(self._learn_to_run)
        self._wait = self._learn_to_wait
        if self._drain:  # Or what `prepare` has launched would run on into the timed region.
            self._drain()
        modules = len(sys.modules)
        with self._marking():
            sample = self._sample()
        self.first_call_work, self.has_imported = self._timed_seconds, len(sys.modules) > modules
        if not self._trial.wait:
            require_done(self.result)
        self._run = leaving_forks_behind(self._run) if forked else self._run
        return sample

    def _learn_to_run(self) -> Any:
        run = self._run = self._trial.run
        with self.around_the_first_run():
            result = run()
        if inspect.isawaitable(result) and not self._trial.wait:
            self._run = lambda: awaited(run())
            return awaited(result)
        return result

    def _learn_to_wait(self, result: Any) -> None:
        lost_before, self._drain = seconds_lost(), self._find_drain()
        self._wait = waiter_for(result, self._trial.wait, self._drain)
        if self._wait:
            self._wait(result)
        elif not self._calls:  # The first call's time then ends before this.
            self._lost -= seconds_lost() - lost_before

    def _sample(self) -> _Sample:
        run, wait, clock, trial = self._run, self._wait, self._clock, self._trial
        # With nothing to do between calls, the clock is read once for all of them.
        if wait or trial.reset or trial.seconds or self._evict:
            groups, repeats = self.calls_per_sample, range(1)
        else:
            groups, repeats = 1, range(self.calls_per_sample)
        returned = finished = 0.0
        self._team.barrier()
        began = clock()
        for _ in range(groups):
            result = self.result = None  # Two results alive would double the peak memory.
            self._between_calls()
            if is_paused := not self.collects_garbage and gc.isenabled():
                gc.disable()
            self._tally.add_this_process(-1)
            lost_before, outer_started = seconds_lost(), clock()
            started = clock()
            for _ in repeats:
                result = run()
            back = done = clock()
            if wait:
                wait(result)
                done = clock() if self._wait else back
            self._timed_seconds += clock() - outer_started
            self._lost += seconds_lost() - lost_before
            self._tally.add_this_process(+1)
            if is_paused:
                gc.enable()
            self.result = result
            if trial.seconds:
                self.own_seconds = _own_time(trial.seconds(result))
                finished = returned = finished + self.own_seconds
            else:
                returned += back - started
                finished += done - started
        self._calls += self.calls_per_sample
        self._readings += groups
        sample = _Sample(*self._team.largest([returned, finished, clock() - began]))
        self.look_at(self.result, sample.wall)
        return sample

    def _between_calls(self) -> None:
        if reset := self._trial.reset:
            state = awaited(reset())
            if wait := waiter_for(state, drain=self._drain):  # Or an upload would be timed.
                wait(state)
            del state
            self._team.barrier()
        if self._evict:
            self._evict()
            self._team.barrier()


def _own_time(given: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 < (seconds := float(given)) < math.inf:
            return seconds
    raise ValueError(f"Trial.seconds must give a positive number of seconds, not {given!r}")


def leaving_forks_behind(function: Callable[[], Any]) -> Callable[[], Any]:
    """A forked child that returns from `function` ends, and does not go on measuring."""
    owner = os.getpid()

    def guarded() -> Any:
        try:
            return function()
        finally:
            if os.getpid() != owner:
                os._exit(0)

    return guarded
