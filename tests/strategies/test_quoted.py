"""What a verdict quotes has been measured: on simulated times."""

import math
import random
from dataclasses import replace

import pytest

from made_up import made_up_round
from scalesweep.analysis.change import Kind
from scalesweep.analysis.decision import Doubt
from scalesweep.analysis.history import PointHistory
from scalesweep.analysis.limits import assessed
from scalesweep.analysis.results import results_of
from scalesweep.core.goals import Risk
from scalesweep.core.points import Point
from scalesweep.core.rounds import PairedRatio
from scalesweep.core.sweeps import Rules
from scalesweep.core.terms import RevisionTerms
from scalesweep.present.words import times_alone
from scalesweep.stats.times import Times
from scalesweep.strategies.race import MOST_ATTEMPTS, ROUNDS_FOR_A_TIE, is_unfit_to_quote
from simulation import Host, Race, steady


def test_the_gain_over_the_plain_setting_has_rounds_and_a_far_loser_has_no_interval():
    race = Race(Host(0), {"plain": steady(0.03), "best": steady(0.001), "other": steady(0.01)})
    found = race.run()
    assert race.rounds() == {"plain": 3, "best": 3, "other": 1}
    assert 30 / 1.3 < found["plain"].relative.low < 30 < found["plain"].relative.high < 30 * 1.3
    assert found["other"].verdict == "slower"
    assert math.isnan(found["other"].relative.low)
    assert times_alone(found["other"].relative).endswith("×, from one round")


def test_where_the_plain_setting_wins_the_runner_up_has_them():
    race = Race(Host(0), {"plain": steady(0.001), "far": steady(0.03), "second": steady(0.01)})
    race.run()
    assert race.rounds()["plain"] == race.rounds()["second"] >= 3
    assert race.rounds()["far"] == 1


def test_every_point_of_a_scaling_table_has_them():
    costs = {"one": steady(0.027), "three": steady(0.009), "nine": steady(0.003)}
    race = Race(Host(0), costs, threads={"three": 3, "nine": 9})
    race.run()
    assert min(race.rounds().values()) >= 3


@pytest.mark.system
@pytest.mark.parametrize("offsets", [0.01, 0.04])
def test_quoted_intervals_hold_the_truth_at_every_gap(offsets):
    held, narrow = [], []
    for seed in range(240):
        gap = (1, 1.02, 1.05, 1.1, 1.5, 4)[seed % 6]
        found = Race(Host(seed, offsets), {"a": steady(0.003), "b": steady(0.003 * gap)}).run()
        ratio, truth = (
            (found["b"].relative, gap)
            if next(iter(found)) == "a"
            else (found["a"].relative, 1 / gap)
        )
        held.append(ratio.low <= truth <= ratio.high)
        narrow.append(ratio.high < max(1.3, gap ** (2 / 3)) * ratio.low and ratio.rounds >= 3)
    assert sum(held) >= 0.93 * len(held)
    assert sum(narrow) >= 0.97 * len(narrow)


@pytest.mark.parametrize("gap", [4, 99])
def test_a_large_gain_takes_three_rounds_though_processes_scatter(gap):
    costs = {"a": steady(0.003), "b": steady(0.003 * gap)}
    races = [Race(Host(seed, offsets=0.05), costs) for seed in range(20)]
    ratios = [race.run()["b"].relative for race in races]
    assert sum(race.rounds()["a"] == 3 for race in races) >= 18
    assert sum(ratio.low <= gap <= ratio.high for ratio in ratios) >= 18


def test_a_near_tie_stops_early():
    races = [Race(Host(seed), {"a": steady(0.01), "b": steady(0.01)}) for seed in range(20)]
    assert not any("slower" in race.verdicts().values() for race in races)
    assert sum(race.rounds()["a"] <= ROUNDS_FOR_A_TIE for race in races) >= 18


def test_rivals_share_a_hash_seed_and_each_heat_has_a_new_one(monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    race = Race(Host(0), {"a": steady(0.01), "b": steady(0.03)})
    race.run()
    race.costs["late"] = steady(0.2)
    race.run()
    a, b, late = ([found.hash_seed for found in race.history[name]] for name in race.costs)
    assert a == b
    assert len(set(a)) == 3
    assert late == a[:1]


@pytest.mark.parametrize("rounds", ["auto", 1])
def test_a_busy_round_is_measured_again(rounds):
    host = Host(0)
    race = Race(host, {"a": steady(0.01), "b": steady(0.03)}, rounds=rounds)
    host.neighbour = lambda: len(race.heats) == 1
    assert race.verdicts() == {"a": "best", "b": "slower"}
    assert race.history["b"][0].attempt == 2
    assert not any("busy" in found.flags for rounds in race.history.values() for found in rounds)


def test_a_rival_that_stays_busy_leaves_no_winner_and_is_not_tried_for_ever():
    host = Host(0)
    race = Race(host, {"one": steady(0.01), "two": steady(0.03)}, threads={"two": 2})
    host.neighbour = lambda: host.turns[-1][0].request.case.id == "two"
    found = race.run()
    assert {standing.verdict for standing in found.values()} == {"undecided"}
    assert math.isnan(found["two"].relative.high)
    assert len(race.heats) == MOST_ATTEMPTS + 2
    assert race.contest().propose(race.history) is None


@pytest.mark.parametrize("rounds", ["auto", 3])
def test_on_equal_cores_a_machine_that_stays_busy_still_gives_a_winner(rounds):
    host = Host(0, offsets=0.005)
    host.neighbour = lambda: True
    race = Race(host, {"a": steady(0.01), "b": steady(0.013)}, rounds=rounds)
    assert race.verdicts() == {"a": "best", "b": "slower"}
    assert race.standings()["b"].relative.value == pytest.approx(1.3, rel=0.03)
    assert Doubt.BUSY in race.decision.doubts


def test_load_that_could_only_have_slowed_the_leader_does_not_withhold_it():
    host = Host(0)
    race = Race(host, {"one": steady(0.1), "two": steady(0.005)}, threads={"two": 2})
    host.neighbour = lambda: host.turns[-1][0].request.case.id == "two"
    assert race.verdicts() == {"two": "best", "one": "slower"}


def test_a_wrong_point_is_not_measured_again_for_being_busy(monkeypatch):
    monkeypatch.setattr("simulation.Process.error", 1.0)
    race = Race(Host(0), {"a": steady(0.01), "b": steady(0.03)})
    race.host.neighbour = lambda: True
    race.run()
    assert "busy" in race.history["a"][0].flags
    assert len(race.heats) == 1


def check_that_the_times_add_up(race):
    leader = race.decision.leader
    for result, standing in race.decision.standings.items():
        turns = [turn.seconds for each in result.rounds for turn in each.turns]
        assert 0.9 * min(turns) <= result.seconds <= 1.1 * max(turns)
        assert standing.relative.value == pytest.approx(result.seconds / leader.seconds)


@pytest.mark.parametrize("seed", range(10))
def test_times_add_up_though_the_machines_speed_moves(seed):
    costs = {"plain": 0.03, "best": 0.01, "close": 0.011, "far": 0.05}
    race = Race(Host(seed), {name: steady(seconds) for name, seconds in costs.items()})
    assert race.run()["far"].relative.value == pytest.approx(5, rel=0.2)
    check_that_the_times_add_up(race)


def test_a_setting_that_is_added_on_a_faster_day_meets_the_others_again():
    speed = [1]
    costs = {"a": lambda _: 0.01 * speed[0], "b": lambda _: 0.03 * speed[0]}
    race = Race(Host(0), costs)
    race.host.next_flip = math.inf
    race.run()
    speed[0], costs["late"] = 0.3, lambda _: 0.02 * speed[0]
    assert race.run()["late"].relative.value == pytest.approx(2, rel=0.1)
    check_that_the_times_add_up(race)


def test_a_narrow_ratio_is_not_fit_to_quote_beside_times_that_contradict_it():
    race = Race(Host(0), {"a": steady(0.01), "b": steady(0.03)})
    ratio, pair = race.run()["b"].relative, race.contest().cases
    assert not is_unfit_to_quote(ratio, pair, race.history)
    assert is_unfit_to_quote(replace(ratio, is_the_quotient=False), pair, race.history)


@pytest.mark.parametrize("usual", [0.002, 0.03])
@pytest.mark.parametrize(("other", "winner"), [(1.95, "steady"), (0.05, "modes")])
def test_with_two_modes_what_many_calls_cost_counts(usual, other, winner):
    draw = random.Random(0).random
    costs = {"steady": steady(usual * (1.15 if other > 1 else 0.8))}
    costs["modes"] = lambda _: usual * (other if draw() < 0.35 else 1)
    found = [Race(Host(seed, offsets=0.005), costs).verdicts()[winner] for seed in range(20)]
    assert "slower" not in found
    assert found.count("best") >= 18


def test_one_stray_call_decides_nothing():
    calls = iter(range(10**6))
    costs = {"strays": lambda _: 8.0 if next(calls) == 2 else 0.4, "steady": steady(0.6)}
    race = Race(Host(0), costs)
    race.host.next_flip = math.inf
    assert race.verdicts() == {"strays": "best", "steady": "slower"}
    assert Times("strays", race.history["strays"]).seconds < 1


def step_in(ratios, rounds, revisions=2):
    """The first change of a range, from the later revision's ratio in each heat."""
    points = [Point(id=name, parameters={"threads": 1}) for name in ("old", "new")]
    stored, rules = {"old": [], "new": []}, Rules(rounds=rounds)
    for index, ratio in enumerate(ratios):
        met = {"old": PairedRatio(ratio=ratio, turns=20, busy=False, by_means=False)}
        stored["old"].append(made_up_round(points[0], 1.0, index, heat=str(index)))
        stored["new"].append(made_up_round(points[1], ratio, index, heat=str(index), rivals=met))
    old, new = assessed(results_of(points, stored, rules), rules)
    results = [old, *(replace(new, place=place) for place in range(1, revisions))]
    return PointHistory(results, RevisionTerms(listed=[], is_range=True), rules).pairs[0, 1]


@pytest.mark.parametrize(
    ("ratios", "is_a_step"),
    [
        ([1.07, 1.07, 1.07], False),
        ([1.07, 1.07, 1.07, 1.07, 1.07], True),
        ([1.09] * 8 + [1.0, 1.01, 0.99], True),
        ([1.09, 1.09, 1.09, 1.06, 1.01, 1.08], False),
        ([5, 5], False),
        ([5, 5, 5], True),
    ],
)
def test_a_step_counts_once_fresh_rounds_show_it_again(ratios, is_a_step):
    assert (step_in(ratios, "auto").differs_in == ["time"]) == is_a_step


def test_the_pairs_of_a_history_share_one_risk():
    assert step_in([1.07, 1.1, 1.13], 3).kind is Kind.WORSE
    assert step_in([1.07, 1.1, 1.13], 3, revisions=12).kind is Kind.INCONCLUSIVE
    assert Risk().shared_by(10).at(3) == pytest.approx(0.005)


@pytest.mark.parametrize(
    ("usual", "slow", "share", "rival"), [(0.24, 3, 0.25, 0.3), (0.003, 7, 0.03, 0.0032)]
)
def test_rare_or_long_pauses_do_not_make_the_cheaper_setting_slower(usual, slow, share, rival):
    wrong = 0
    for seed in range(40):
        host, draw = Host(seed, offsets=0.005), random.Random(seed).random
        host.next_flip = math.inf
        costs = {
            "a": steady(rival),
            "b": lambda _, draw=draw: usual * (slow if draw() < share else 1),
        }
        wrong += Race(host, costs).verdicts()["a"] == "slower"
    assert wrong <= 2


@pytest.mark.parametrize("usual", [0.1, 1])
def test_intervals_hold_where_a_round_has_only_a_few_calls(usual):
    found = [
        Race(Host(seed), {"a": steady(usual), "b": steady(4 * usual)}).run() for seed in range(100)
    ]
    assert sum(each["b"].relative.low <= 4 <= each["b"].relative.high for each in found) >= 93


def test_a_round_that_is_measured_again_alone_keeps_its_seed():
    host = Host(0)
    race = Race(host, {"a": steady(0.01), "b": steady(0.03)}, rounds=1, paired=False)
    host.neighbour = lambda: len(race.heats) == 1
    race.run()
    assert len(race.heats) == 3
    assert race.history["a"][0].hash_seed == race.history["b"][0].hash_seed
