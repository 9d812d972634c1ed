import os

import numpy as np
import pytest

from in_process import run_case
from made_up import made_up_case
from scalesweep import Trial
from scalesweep.core.report import Cpu
from scalesweep.stats.samples import flags, median_interval
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.runtimes.base import Team
from scalesweep.worker.function.timing import Sampler
from scalesweep.worker.host import choose_cpus, share_of
from scalesweep.worker.protocol import TakeTurn


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def spend(self, seconds):
        self.now += seconds


def warm(clock, budget=1.0, team=None, **trial):
    sampler = Sampler(Trial(**trial), team or Team(), clock)
    sampler.warm_up(budget)
    return sampler


def sample(clock, **trial):
    return warm(clock, **trial).turn(0.025, lead_in=0)


def test_compilation_and_reset_stay_out_of_the_samples():
    clock, costs = Clock(), iter([5.0])
    sampler = warm(
        clock, run=lambda: clock.spend(next(costs, 0.01)), reset=lambda: clock.spend(0.002)
    )
    assert sampler.first_call == pytest.approx(5)
    assert sampler.turn(0.03, lead_in=0).finished == pytest.approx([0.01] * 3)


def test_time_to_return_is_kept_beside_time_to_finish():
    clock = Clock()

    class Pending:
        def block_until_ready(self):
            clock.spend(0.02)

    samples = sample(clock, run=lambda: (clock.spend(0.001), {"deep": [Pending()]}))
    assert (samples.returned[0], samples.finished[0]) == pytest.approx((0.001, 0.021))


def test_short_calls_are_batched_even_after_a_long_first_one():
    clock, costs = Clock(), iter([2.0])
    sampler = warm(clock, run=lambda: clock.spend(next(costs, 1e-6)))
    assert sampler.calls_per_sample == 1024
    assert sampler.turn(0, lead_in=0).finished[0] == pytest.approx(1e-6)


@pytest.mark.parametrize(("is_one_enough", "spent"), [(False, 4), (True, 2)])
def test_a_long_call_that_is_known_to_be_warm_gets_no_second(is_one_enough, spent):
    clock = Clock()
    sampler = Sampler(Trial(run=lambda: clock.spend(2)), Team(), clock)
    sampler.warm_up(1.0, is_one_enough=is_one_enough)
    assert (clock.now, sampler.sample_seconds) == (spent, 2)


def test_a_slow_reset_bounds_the_warm_up_and_the_batches():
    clock = Clock()
    sampler = warm(clock, run=lambda: clock.spend(1e-5), reset=lambda: clock.spend(0.1))
    assert sampler.turn(0.025, lead_in=0).finished == pytest.approx([1e-5])
    assert clock.now < 0.5


def test_the_kernels_own_clock_replaces_the_wall_clock():
    clock = Clock()
    sampler = warm(clock, run=lambda: clock.spend(1e-4) or {"t": 3e-5}, seconds=lambda r: r["t"])
    assert sampler.turn(0, lead_in=1).finished == pytest.approx([3e-5])
    assert sampler.call_wall_seconds == pytest.approx(1e-4)


def test_a_compilation_inside_another_counts_once():
    clock = Clock()
    compilations = Compilations(clock)
    for ends_at, seconds in ((3, 1), (4, 3), (9, 2)):
        clock.now = ends_at
        compilations.add(seconds)
    assert compilations.seconds() == 5


def test_a_sample_is_the_slowest_process():
    class WithSlowPartner(Team):
        def largest(self, values):
            return [3 * value for value in values]

    clock = Clock()
    assert sample(clock, team=WithSlowPartner(), run=lambda: clock.spend(0.01)).finished[
        0
    ] == pytest.approx(0.03)


def test_flags():
    assert flags([1.0] * 20) == []
    assert flags([1.0] * 3) == ["few samples"]
    assert "drift" in flags(list(np.linspace(1, 1.3, 40)))


@pytest.mark.parametrize("count", [6, 8, 11, 15, 30, 200])
def test_the_medians_interval_covers(count):
    draws = np.random.default_rng(count).lognormal(0, 0.5, (3000, count))
    covered = np.mean([low <= 1 <= high for low, high in map(median_interval, draws.tolist())])
    assert 0.94 <= covered < 0.999


def test_physical_cores_come_before_siblings():
    cpus = [Cpu(id=n, socket=n // 4, core=n % 4 // 2) for n in range(8)]
    assert choose_cpus(cpus, 5, "compact") == [0, 2, 4, 6, 1]
    assert choose_cpus(cpus, 5, "spread") == [0, 4, 2, 6, 1]
    assert [share_of([0, 2, 4, 6], n, 2) for n in range(2)] == [[0, 2], [4, 6]]
    assert [share_of([7], n, 2) for n in range(2)] == [[7], [7]]


@pytest.mark.parametrize(("cpu_ratio", "moves"), [(1.0, [[1], {0, 1}]), (1.9, [])])
def test_a_serial_call_follows_its_rival_to_a_core_and_stays_free(cpu_ratio, moves, monkeypatch):
    asked = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(os, "sched_setaffinity", lambda _, cpus: asked.append(cpus))
    monkeypatch.setattr(Sampler, "cpu_ratio", cpu_ratio)
    turns = [TakeTurn(0, lead_in=0, cpu=cpu) for cpu in (None, 1, 7)]
    run_case(made_up_case({}), trial=Trial(run=lambda: 1), turns=turns)
    assert asked == moves
