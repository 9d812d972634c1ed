"""Sampling the time of a kernel, and judging the samples."""

import math
import os
import resource
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scalesweep.interface import Trial
from scalesweep.measure.team import Team
from scalesweep.measure.waiting import waiter_for

SHORTEST_SAMPLE = 1e-3
TIGHT = 0.01
"""Sampling may stop when the median's interval is within this share of it."""
NOISY = DRIFTING = 0.05
ENOUGH_SAMPLES = 15
FEWEST_SAMPLES = 3
LONG_RUN = 20.0
"""Past this many seconds of sampling, and past the budget, fewer samples are accepted."""


@dataclass
class Samples:
    """Seconds per call."""

    finished: list[float] = field(default_factory=list)
    returned: list[float] = field(default_factory=list)
    calls_per_sample: int = 1
    first_call: float = 0.0
    warmup: float = 0.0
    cpu_ratio: float = math.nan
    result: Any = None
    """That of the last call."""


def _cpu_clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Sampler:
    def __init__(
        self, trial: Trial, team: Team, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self.run, self.reset, self.wait = trial.run, trial.reset, trial.wait
        self.team, self.clock = team, clock
        self.samples = Samples()
        self.cpu_seconds = self.wall_seconds = 0.0

    def sample(self, budget: float) -> Samples:
        samples = self.samples
        self._warm_up(budget)
        self.cpu_seconds = self.wall_seconds = 0.0
        started = self.clock()
        while True:
            returned, finished = self._time(samples.calls_per_sample)
            samples.returned.append(returned / samples.calls_per_sample)
            samples.finished.append(finished / samples.calls_per_sample)
            if is_enough(samples.finished, self.team.largest([self.clock() - started])[0], budget):
                samples.cpu_ratio = self.cpu_seconds / self.wall_seconds
                return samples

    def _warm_up(self, budget: float) -> None:
        samples = self.samples
        self._first_call()
        # Caches, thread pools and lazily mapped pages settle over the next calls. A first call
        # that compiled also says nothing of how many calls the clock needs.
        settled = samples.first_call >= LONG_RUN
        while not settled:
            _, finished = self._time(samples.calls_per_sample)
            samples.warmup += finished
            if finished < SHORTEST_SAMPLE:
                samples.calls_per_sample *= 2
            else:
                settled = samples.warmup >= budget / 10

    def _first_call(self) -> None:
        forked: list[bool] = []
        os.register_at_fork(after_in_parent=lambda: forked.append(True))
        guarded = leaving_forks_behind(self.run)
        if self.reset:
            self._reset()
        self.team.barrier()
        started = self.clock()
        self.samples.result = guarded()
        self.wait = self.wait or waiter_for(self.samples.result)
        if self.wait:
            self.wait(self.samples.result)
        (self.samples.first_call,) = self.team.largest([self.clock() - started])
        if forked:
            self.run = guarded

    def _time(self, calls: int) -> list[float]:
        """Seconds until `calls` calls had returned, and until they had finished."""
        run, wait, clock = self.run, self.wait, self.clock
        returned = finished = 0.0
        # With nothing to do between calls, the clock is read once for all of them.
        groups, repeats = (calls, range(1)) if wait or self.reset else (1, range(calls))
        self.team.barrier()
        for _ in range(groups):
            result = self.samples.result = None  # Two results alive would double the peak memory.
            if self.reset:
                self._reset()
            cpu_started, outer_started = _cpu_clock(), clock()
            started = clock()
            for _ in repeats:
                result = run()
            back = done = clock()
            if wait:
                wait(result)
                done = clock()
            self.cpu_seconds += _cpu_clock() - cpu_started
            self.wall_seconds += clock() - outer_started
            self.samples.result = result
            returned += back - started
            finished += done - started
        return self.team.largest([returned, finished])

    def _reset(self) -> None:
        assert self.reset is not None
        state = self.reset()
        if wait := waiter_for(state):  # Or an upload would run on into the timed region.
            wait(state)
        self.team.barrier()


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


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% interval from order statistics. With under six values it is their range."""
    ordered, count = sorted(values), len(values)
    outside = max(0, math.floor((count + 1) / 2 - 0.98 * math.sqrt(count)) - 1)
    return ordered[outside], ordered[count - 1 - outside]


def _spread(values: Sequence[float]) -> float:
    low, high = median_interval(values)
    return (high - low) / 2 / statistics.median(values)


def is_enough(values: Sequence[float], elapsed: float, budget: float) -> bool:
    if elapsed >= budget:
        return len(values) >= FEWEST_SAMPLES or elapsed >= LONG_RUN
    worth_a_look = len(values) >= ENOUGH_SAMPLES and len(values) % 5 == 0
    return worth_a_look and elapsed >= budget / 5 and _spread(values) <= TIGHT


def flags(values: Sequence[float]) -> list[str]:
    found = []
    if len(values) < 6:
        found.append("few samples")
    if _spread(values) > NOISY:
        found.append("noisy")
    if len(values) >= 12:
        early, late = values[: len(values) // 2], values[len(values) // 2 :]
        (early_low, early_high), (late_low, late_high) = map(median_interval, (early, late))
        change = abs(statistics.median(late) / statistics.median(early) - 1)
        if change > DRIFTING and (late_low > early_high or early_low > late_high):
            found.append("drift")
    return found
