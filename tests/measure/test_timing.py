import numpy as np
import pytest

from scalesweep import Trial
from scalesweep.measure.machine import Cpu, choose_cpus, share_of
from scalesweep.measure.team import Team
from scalesweep.measure.timing import Sampler, flags, median_interval


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def spend(self, seconds):
        self.now += seconds


def sample(clock, budget=1.0, team=None, **trial):
    return Sampler(Trial(**trial), team or Team(), clock).sample(budget)


def test_compilation_and_reset_stay_out_of_the_samples():
    clock, costs = Clock(), iter([5.0])
    samples = sample(
        clock, run=lambda: clock.spend(next(costs, 0.01)), reset=lambda: clock.spend(0.002)
    )
    assert samples.first_call == pytest.approx(5)
    assert samples.finished == pytest.approx([0.01] * len(samples.finished))


def test_time_to_return_is_kept_beside_time_to_finish():
    clock = Clock()

    class Pending:
        def block_until_ready(self):
            clock.spend(0.02)

    samples = sample(clock, run=lambda: (clock.spend(0.001), {"deep": [Pending()]}))
    assert (samples.returned[0], samples.finished[0]) == pytest.approx((0.001, 0.021))


def test_short_calls_are_batched_even_after_a_long_first_one():
    clock, costs = Clock(), iter([2.0])
    samples = sample(clock, run=lambda: clock.spend(next(costs, 1e-6)))
    assert samples.calls_per_sample == 1024
    assert samples.finished[0] == pytest.approx(1e-6)


def test_steady_times_stop_early_and_noisy_ones_at_the_budget():
    steady, noisy, generator = Clock(), Clock(), np.random.default_rng(0)
    sample(steady, run=lambda: steady.spend(0.01))
    samples = sample(noisy, run=lambda: noisy.spend(generator.uniform(0.002, 0.03)))
    assert steady.now < 0.5 < 1 < noisy.now < 1.3
    assert "noisy" in flags(samples.finished)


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
