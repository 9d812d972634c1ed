import math
from dataclasses import replace

import pytest

from scalesweep.core.sweeps import MOST_ROUNDS
from simulation import Host, Race, steady

TWINS = {"a": steady(0.01), "b": steady(0.01), "slow": steady(0.011)}


@pytest.mark.system
def test_a_thousand_contests_of_twins_on_a_drifting_machine():
    found = [Race(Host(seed), TWINS).run() for seed in range(1000)]
    assert sum("slower" in (f["a"].verdict, f["b"].verdict) for f in found) < 10
    assert sum(f["slow"].verdict == "slower" for f in found) > 950
    assert not any(f["slow"].verdict == "best" for f in found)
    # The intervals are those at which each race chose to stop.
    assert sum(f["slow"].relative.low <= 1.1 <= f["slow"].relative.high for f in found) >= 950


def test_without_turns_the_interval_shows_it():
    found = [Race(Host(seed), TWINS, paired=False).run() for seed in range(60)]
    assert sum("slower" in (f["a"].verdict, f["b"].verdict) for f in found) <= 3
    assert sum(f["slow"].verdict == "undecided" for f in found) > 30
    assert not any(
        f[name].relative.side_by_side for f in found for name in f if f[name].verdict != "best"
    )


@pytest.mark.parametrize(("every", "pause"), [(400, 0.3), (600, 0.45)])
def test_one_long_pause_in_a_round_is_watched_until_it_comes_again(every, pause):
    costs = {"steady": steady(0.001), "pauses": lambda call: 0.0007 if call % every else pause}
    assert all(Race(Host(seed), costs).verdicts()["steady"] == "best" for seed in range(4))


def test_only_open_verdicts_get_more_rounds():
    race = Race(Host(0), TWINS | {"hopeless": steady(0.03)})
    assert race.verdicts()["hopeless"] == "slower"
    assert race.rounds()["hopeless"] == 1
    assert min(race.rounds()[name] for name in TWINS) >= 3


def test_a_race_that_cannot_be_decided_ends_long_before_the_cap_and_stays_ended():
    race = Race(Host(0), {"a": steady(0.01), "b": steady(0.01)}, precision=1e-4)
    assert sorted(race.verdicts().values()) == ["best", "undecided"]
    assert max(race.rounds().values()) < MOST_ROUNDS / 2
    assert race.contest().propose(race.history) is None


def test_a_new_value_brings_an_old_rival_back_only_for_a_close_call():
    race = Race(Host(1), {"old": steady(0.01), "poor": steady(0.05)})
    race.run()
    before = race.rounds()
    race.costs["hopeless"] = steady(0.2)
    assert race.verdicts()["hopeless"] == "slower"
    assert race.rounds() == before | {"hopeless": 1}
    race.costs["close"] = steady(0.012)
    assert race.verdicts()["close"] == "slower"
    assert race.heats[-1] == {"old", "close"}
    assert (race.rounds()["poor"], race.rounds()["hopeless"]) == (before["poor"], 1)


def test_a_rival_at_the_cap_still_paces_a_newcomer():
    race = Race(Host(0), {"a": steady(0.01), "b": steady(0.01)}, rounds=MOST_ROUNDS)
    race.run()
    race.rules = replace(race.rules, rounds="auto")
    race.costs["new"] = steady(0.008)
    assert race.verdicts() == {"new": "best", "a": "slower", "b": "slower"}
    assert max(race.rounds().values()) == MOST_ROUNDS


@pytest.mark.parametrize("rounds", [1, 4])
def test_a_number_of_rounds_means_exactly_that_many(rounds):
    race = Race(Host(0), TWINS | {"hopeless": steady(0.1)}, rounds=rounds)
    race.run()
    assert set(race.rounds().values()) == {rounds}


def test_among_ties_the_fewest_cores_are_best():
    def verdicts(on_two):
        costs = {"one": steady(0.01), "two": steady(on_two)}
        return Race(Host(0, offsets=0.005), costs, threads={"two": 2}).verdicts()

    assert verdicts(0.0099) == {"one": "best", "two": "tied"}
    assert verdicts(0.008) == {"one": "slower", "two": "best"}


def test_a_point_that_failed_once_leaves_the_race():
    race = Race(Host(0), TWINS, rounds=2)
    race.run()
    race.rules = replace(race.rules, rounds="auto")
    race.history["a"][1] = replace(race.history["a"][1], error=1.0)
    proposal = race.contest().propose(race.history)
    assert {request.case.id for request in proposal.requests} == {"b", "slow"}


@pytest.mark.parametrize("period", [2, 3, 5])
@pytest.mark.parametrize("usual", [0.001, 0.007, 0.04])
def test_a_kernel_that_pauses_is_judged_by_its_mean(usual, period):
    def pausing(call):
        return usual * (1 + 4 * period * (call % period == 0))

    race = Race(Host(period), {"pausing": pausing, "steady": steady(2 * usual)})
    assert race.verdicts() == {"steady": "best", "pausing": "slower"}


@pytest.mark.parametrize(
    ("usual", "pause", "period", "phase", "rival"),
    [(0.04, 1.6, 10, 0, 0.08), (0.001, 1.2, 400, 0, 0.002), (0.35, 2, 5, 2, 0.5)],
)
def test_a_pause_that_comes_late_keeps_a_kernel_from_winning(usual, pause, period, phase, rival):
    def pausing(call):
        return pause if call % period == phase and call > 2 else usual

    race = Race(Host(0), {"pausing": pausing, "steady": steady(rival)})
    assert race.verdicts()["steady"] == "best"


def test_a_neighbour_that_comes_and_goes_changes_no_verdict():
    right = 0
    for seed in range(40):
        host = Host(seed)
        host.neighbour = lambda host=host: math.sin(host.now) > 0
        verdicts = Race(host, TWINS).verdicts()
        right += [name for name in TWINS if verdicts[name] == "slower"] == ["slow"]
    assert right >= 38


def test_no_winner_is_named_over_a_rival_on_more_cores_that_stays_busy():
    host = Host(0)
    host.neighbour = lambda: True
    costs = {"one": steady(0.01), "two": steady(0.05), "poor": steady(0.05)}
    found = Race(host, costs, threads={"two": 2}).run()
    # Turns cancel the neighbour only between equal cores.
    verdicts = {name: standing.verdict for name, standing in found.items()}
    assert verdicts == {"one": "undecided", "two": "undecided", "poor": "slower"}
