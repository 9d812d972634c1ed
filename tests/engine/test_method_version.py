"""An upgrade reruns points only if the method's version is raised, so that must be a decision.

Scripted kernels on a fake clock must give the times and errors that this version stands for. If one
of these fails, stored rounds no longer hold: raise METHOD_VERSION, and add the new numbers here.
"""

import numpy as np
import pytest

from scalesweep import Trial
from scalesweep.core.points import METHOD_VERSION
from scalesweep.core.report import Status
from scalesweep.core.rounds import Measurement
from scalesweep.engine.heats.disturbance import Disturbance
from scalesweep.engine.heats.series import Series
from scalesweep.worker.function.checks.expecting import Expectation
from scalesweep.worker.function.checks.judging import judge
from scalesweep.worker.function.runtimes.base import Team
from scalesweep.worker.function.timing import Sampler

MILLISECONDS_OF_CALL = {
    "compiles first": lambda call: 900 if call == 0 else 2,
    "is batched": lambda call: 0.01,
    "pauses": lambda call: 42 if call % 10 == 9 else 2,
    "has two modes": lambda call: (2, 2, 5)[call % 3],
}
TIMES = {
    4: {
        "compiles first": (2, 1, []),
        "is batched": (0.01, 128, []),
        "pauses": (6, 1, ["pauses", "two modes"]),
        "has two modes": (3, 1, ["pauses", "two modes"]),
    }
}
ERRORS = {4: {"float64": (1 / 5000, 1e-9), "float32": (1 / 5000, 1e-4)}}


def series_of(milliseconds, is_disturbed=lambda turn: False):
    """Twelve turns, with a reset that must not count. A disturbed turn is three times as slow."""
    now, calls, slowness = [0.0], iter(range(10**9)), [1]

    def spend(amount):
        now[0] += 1e-3 * amount * slowness[0]

    resets = {"reset": lambda: spend(1)} if milliseconds(1) > 1 else {}
    trial = Trial(run=lambda: spend(milliseconds(next(calls))), **resets)
    sampler, series = Sampler(trial, Team(), lambda: now[0]), Series()
    sampler.warm_up(1.0)
    for turn in range(12):
        slowness[0], lost = (3, 0.06) if is_disturbed(turn) else (1, 0)
        waits = Disturbance(wall=0.1, longest_wait=lost, total_wait=lost, others=lost)
        series.add(sampler.turn(0.1, lead_in=1), waits)
    series.shared = len(series)
    return series, Measurement(status=Status.OK, calls_per_sample=sampler.calls_per_sample)


@pytest.mark.parametrize("kernel", MILLISECONDS_OF_CALL)
def test_a_round_gives_the_time_of_this_version(kernel):
    series, report = series_of(MILLISECONDS_OF_CALL[kernel])
    stored = series.complete(report)
    milliseconds, batch, flags = TIMES[METHOD_VERSION][kernel]
    assert 1e3 * stored.cost == pytest.approx(milliseconds, rel=0.08 if flags else 1e-6)
    assert (stored.calls_per_sample, sorted(stored.flags)) == (batch, flags)


def test_disturbed_turns_count_neither_in_a_time_nor_in_a_ratio():
    calm, _ = series_of(lambda _: 2)
    disturbed, report = series_of(lambda _: 3, lambda turn: turn % 4 == 0)
    assert disturbed.complete(report).mean_seconds == pytest.approx(3e-3)
    paired = disturbed.paired_ratio(calm)
    assert (paired.ratio, paired.turns) == (pytest.approx(1.5), 9)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_check_gives_the_error_and_tolerance_of_this_version(dtype):
    right, off = np.array([3000, 4000], dtype), np.array([3001, 4000], dtype)
    trial = Trial(run=lambda: off, expected=lambda: right)
    check = judge(trial, off, Expectation(trial, None), None)
    assert (check.error, check.tolerance) == pytest.approx(ERRORS[METHOD_VERSION][dtype])
