import math
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats

from made_up import made_up_round
from scalesweep.core.goals import Risk
from scalesweep.core.points import Point
from scalesweep.core.rounds import PairedRatio
from scalesweep.core.sweeps import MOST_ROUNDS, Rules
from scalesweep.stats.ratios import ratio_apart, time_ratio
from scalesweep.stats.samples import across_rounds, t_quantile
from scalesweep.stats.times import Times


def times(name, seconds, **ratios):
    """`ratios` are its own time over each rival's, heat by heat."""
    rounds = []
    for index, time in enumerate(seconds):
        rivals = {
            rival: PairedRatio(ratio=found[index], turns=20, busy=False, by_means=False)
            for rival, found in ratios.items()
        }
        point = Point(id=name, parameters={})
        rounds.append(made_up_round(point, time, index, heat=f"{name}{index}", rivals=rivals))
    return Times(name, rounds)


def apart(old, new, risk=0.05):
    return ratio_apart(times("new", new), times("old", old), Risk(risk))


def test_the_intervals_are_scipys():
    old, new, ratios = [1.0, 1.1, 0.95, 1.02], [1.3, 1.2, 1.5], [1.08, 1.12, 1.1]
    welch = scipy.stats.ttest_ind(np.log(new), np.log(old), equal_var=False)
    found = apart(old, new)
    assert [found.low, found.high] == pytest.approx(np.exp(welch.confidence_interval()))
    paired = time_ratio(times("new", new, old=ratios), times("old", old), Risk(0.05))
    student = scipy.stats.ttest_1samp(np.log(ratios), 0).confidence_interval()
    assert [paired.low, paired.high] == pytest.approx(np.exp(student))


def test_a_heat_with_unsteady_turns_weighs_less():
    rounds = times("slow", [1] * 6, best=[1.1, 1.09, 1.11, 1.1, 1.1, 1.5]).rounds
    assert time_ratio(Times("slow", rounds), times("best", [1] * 6), Risk(0.005)).low < 1
    rounds[-1].rivals["best"] = replace(rounds[-1].rivals["best"], doubt=0.3)
    found = time_ratio(Times("slow", rounds), times("best", [1] * 6), Risk(0.005))
    assert 1 < found.low < 1.1 < found.high < 1.2


def test_a_reference_is_compared_from_its_rivals_rounds():
    member, reference = (
        times("member", [9, 1, 5], reference=[1.2, 1.2, 1.2]),
        times("reference", [3, 3, 3]),
    )
    one, other = (
        time_ratio(member, reference, Risk(0.05)),
        time_ratio(reference, member, Risk(0.05)),
    )
    assert (one.value, one.low) == pytest.approx((1 / other.value, 1 / other.high))
    assert (one.outcome(0.05), other.outcome(0.05)) == ("slower", "faster")


def test_heats_are_linked_through_a_shared_rival_whatever_the_machine_did():
    one = times("one", [1, 1, 1], reference=[1.5, 1.51, 1.49])
    other = times("other", [2, 2, 2], reference=[1.0, 1.01, 0.99])
    found = time_ratio(one, other, Risk(0.05))
    assert found.side_by_side
    assert 1.4 < found.low < 1.5 < found.high < 1.6


@pytest.mark.parametrize("rounds", [2, 3, 5, 10])
def test_intervals_cover_as_claimed(rounds):
    generator = np.random.default_rng(rounds)
    old = generator.lognormal(0, 0.1, (1500, rounds))
    new = 1.5 * generator.lognormal(0, 0.15, (1500, rounds))
    covered = [low <= 1 <= high for low, high in map(across_rounds, old)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)
    ratios = [apart(*pair) for pair in zip(old, new, strict=True)]
    assert 0.935 <= np.mean([ratio.low <= 1.5 <= ratio.high for ratio in ratios]) < 0.99


@pytest.mark.system
def test_false_alarms_are_held_over_all_points_and_a_slowdown_is_found():
    generator = np.random.default_rng(0)

    def verdicts(factor, spread):
        runs = generator.lognormal(0, spread, (20, 2, 5))
        return {apart(old, factor * new, 0.05 / 20).outcome(0.1) for old, new in runs}

    assert np.mean([bool({"slower", "faster"} & verdicts(1, 0.2)) for _ in range(1000)]) <= 0.05
    assert verdicts(1.5, 0.04) == {"slower"}
    assert verdicts(1 / 1.5, 0.04) == {"faster"}
    assert verdicts(1, 0.01) == {"same"}


def test_one_round_decides_only_what_is_far_beyond_any_noise():
    assert [apart([1], [new]).outcome(0.1) for new in (1, 2.5, 22.7)] == [
        "inconclusive",
        "inconclusive",
        "slower",
    ]
    in_turns = [time_ratio(times("a", [1], b=[r]), times("b", [1]), Risk(0.05)) for r in (1.8, 2.2)]
    assert [ratio.outcome(0.1) for ratio in in_turns] == ["inconclusive", "slower"]
    assert all(math.isnan(ratio.high) for ratio in in_turns)


def test_an_interval_holds_at_every_look_of_the_longest_race():
    logs = np.random.default_rng(0).normal(size=(40_000, MOST_ROUNDS))
    missed = np.zeros(len(logs), bool)
    for count in range(3, MOST_ROUNDS + 1):
        seen = logs[:, :count]
        half = t_quantile(1 - Rules(rounds="auto").risk.at(count), count - 1) * seen.std(1, ddof=1)
        missed |= abs(seen.mean(1)) > half / count**0.5
    assert missed.mean() < 0.05


def verdicts_of_a_suite(generator, planted, size=200, scatter=0.05):
    """Each benchmark races as under `compare`, and is looked at after every heat."""
    risk, verdicts = Rules(rounds="auto", benchmarks=size).risk, []
    for truth in [*planted, *[1.0] * (size - len(planted))]:
        ratios = truth * np.exp(generator.normal(0, scatter, MOST_ROUNDS))
        rounds = times("new", [1] * MOST_ROUNDS, old=ratios).rounds
        old = times("old", [1] * MOST_ROUNDS).rounds
        outcomes = (
            time_ratio(Times("new", rounds[:count]), Times("old", old[:count]), risk).outcome(0.1)
            for count in range(1, MOST_ROUNDS + 1)
        )
        verdicts.append(next((said for said in outcomes if said != "inconclusive"), None))
    return verdicts


@pytest.mark.system
def test_an_unchanged_suite_of_200_passes_and_a_slowdown_among_them_is_found():
    generator = np.random.default_rng(0)
    alarms = ["slower" in verdicts_of_a_suite(generator, [], scatter=0.15) for _ in range(20)]
    assert sum(alarms) <= 1
    assert verdicts_of_a_suite(generator, [1.2] * 5)[:5] == ["slower"] * 5


def test_a_suite_shares_the_risk_of_a_difference_and_ties_early():
    def outcome(ratios, benchmarks):
        ones, risk = [1] * len(ratios), Rules(rounds="auto", benchmarks=benchmarks).risk
        return time_ratio(times("new", ones, old=ratios), times("old", ones), risk).outcome(0.1)

    assert [outcome([1.13, 1.15, 1.17], size) for size in (1, 200)] == ["slower", "inconclusive"]
    assert outcome([1.13, 1.15, 1.17] * 2, 200) == "slower"
    assert [outcome([0.97, 1.04], size) for size in (1, 200)] == ["inconclusive", "same"]
    assert outcome([0.97, 1.06], 200) == "inconclusive"
