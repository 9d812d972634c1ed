import random

import pytest

from scalesweep.stats.samples import flags, keeps_rising, two_modes, unevenness


def drawn(seed, time, count=200):
    generator = random.Random(seed)
    return [time(at, generator.random()) * generator.lognormvariate(0, 0.03) for at in range(count)]


@pytest.mark.parametrize(
    ("time", "wanted"),
    [
        (lambda at, chance: 1, []),
        (lambda at, chance: 1.7 if at // 40 % 2 else 1, []),  # The machine's stretches.
        (lambda at, chance: 1.95 if chance < 0.35 else 1, ["two modes"]),
        (lambda at, chance: 0.1 if chance < 0.3 else 1, ["two modes"]),
        (lambda at, chance: 40 if at % 50 == 9 else 1, ["pauses"]),
        (lambda at, chance: 900 if at == 9 else 1, ["one slow call"]),
        (lambda at, chance: 1 + chance**3, ["uneven"]),
        (lambda at, chance: 1 + at / 200, ["growing"]),
    ],
)
def test_each_shape_of_samples_gets_its_own_flag(time, wanted):
    found = [drawn(seed, time) for seed in range(20)]
    named = [unevenness(each) + [f for f in flags(each) if f == "growing"] for each in found]
    assert named.count(wanted) >= (20 if not wanted else 16), named


def test_the_two_modes_are_found():
    modes = two_modes(drawn(0, lambda _, chance: 3.9 if chance < 0.35 else 2, 1000))
    assert (modes.fast, modes.slow, modes.slow_share) == pytest.approx((2, 3.9, 0.35), rel=0.1)


def test_a_rise_through_the_rounds_is_told_from_a_machine_that_slows_in_steps():
    assert keeps_rising(drawn(0, lambda at, chance: (5 + at) * (1.3 if chance < 0.3 else 1), 24))
    assert not keeps_rising(drawn(0, lambda at, _: (1, 1.3, 1.7)[at // 8], 24))
    assert not keeps_rising([])
