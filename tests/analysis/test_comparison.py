import numpy as np
import pytest

from scalesweep.analysis.comparison import judge_times
from scalesweep.analysis.intervals import across_rounds, ratio_interval


@pytest.mark.parametrize("rounds", [2, 3, 5, 10])
def test_intervals_cover_as_claimed(rounds):
    generator = np.random.default_rng(rounds)
    old, new = (
        generator.lognormal(0, 0.1, (2000, rounds)),
        1.5 * generator.lognormal(0, 0.15, (2000, rounds)),
    )
    assert np.mean([low <= 1 <= high for low, high in map(across_rounds, old)]) == pytest.approx(
        0.95, abs=0.015
    )
    ratios = [ratio_interval(*pair, 0.95) for pair in zip(old, new, strict=True)]
    assert 0.935 <= np.mean([low <= 1.5 <= high for _, low, high in ratios]) < 0.99


def test_false_alarms_are_held_over_all_points_and_a_slowdown_is_found():
    generator = np.random.default_rng(0)

    def verdicts(factor, spread):
        times = generator.lognormal(0, spread, (20, 2, 5))
        return [judge_times(old, factor * new, 20, 0.1)[0] for old, new in times]

    assert (
        np.mean([bool({"slower", "faster"} & set(verdicts(1, 0.2))) for _ in range(1000)]) <= 0.05
    )
    assert set(verdicts(1.5, 0.04)) == {"slower"}
    assert set(verdicts(1 / 1.5, 0.04)) == {"faster"}
    assert set(verdicts(1, 0.01)) == {"same"}


def test_one_round_is_inconclusive():
    assert judge_times([1], [100], 1, 0.1)[:2] == ("inconclusive", 100)
