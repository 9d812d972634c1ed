"""Seating, and the time that a cluster job has, on a simulated machine."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from scalesweep.engine.heats.seating import MOST_RIVALS, Seating
from scalesweep.strategies.race import ROUNDS_FOR_A_TIE
from scalesweep.targets.command.task import CommandTask
from simulation import Host, Race, simulated_case, steady

GB = 1e9
CLOSE = {"a": steady(0.01), "b": steady(0.01)}


def case(name, **changes):
    return replace(simulated_case({}, name, None), **changes)


def seated(*peaks, device_share=0.0):
    return [
        SimpleNamespace(case=case(f"r{at}"), peak_bytes=peak, device_share=device_share)
        for at, peak in enumerate(peaks)
    ]


def test_a_newcomer_is_taken_to_be_as_large_as_the_largest_until_it_has_run():
    seating, new = Seating(), case("new")
    assert seating.fits(new, [], room=0)
    assert seating.fits(new, seated(GB, 2 * GB), room=5 * GB)
    assert not seating.fits(new, seated(GB, 2 * GB), room=4.9 * GB)
    assert not seating.fits(case("new", least_memory_bytes=3 * GB), seated(GB), room=3.9 * GB)
    seating.learn(SimpleNamespace(case=new, peak_bytes=0.1 * GB))
    assert seating.fits(new, seated(GB, 2 * GB), room=3.2 * GB)


def test_a_heat_has_a_limit_of_rivals_and_of_a_gpus_memory():
    seating, new = Seating(), case("new")
    assert seating.fits(new, seated(*[1] * (MOST_RIVALS - 1)), GB)
    assert not seating.fits(new, seated(*[1] * MOST_RIVALS), GB)
    assert seating.fits(new, seated(1, 1, device_share=0.25), GB)
    assert not seating.fits(new, seated(1, 1, device_share=0.35), GB)


def test_a_command_needs_no_room_between_its_runs():
    command = case("new", task=CommandTask(None, None))
    assert Seating().fits(command, seated(GB), room=1)


@pytest.mark.parametrize(("companies", "shares"), [([3], True), ([3, 2], False), ([1], False)])
def test_one_that_is_crowded_out_gets_one_more_try_among_fewer(companies, shares):
    seating, rival = Seating(), SimpleNamespace(case=case("big"), peak_bytes=GB)
    for company in companies:
        seating.evict(rival, company)
    assert seating.can_share(rival.case) == shares
    assert not seating.fits(rival.case, seated(1), room=1.9 * GB)


@pytest.mark.parametrize("identity", [{"paired": False}, {"once": True}])
def test_what_takes_no_turns_shares_no_heat(identity):
    usual = case("a")
    assert Seating().can_share(usual)
    assert not Seating().can_share(replace(usual, identity=replace(usual.identity, **identity)))


def test_more_rivals_than_seats_are_linked_through_one_of_them():
    race = Race(
        Host(0), {f"v{at}": steady(0.001 * 2**at) for at in range(MOST_RIVALS + 4)}, rounds=1
    )
    race.run()
    first, second = race.heats
    assert (len(first), len(second)) == (MOST_RIVALS, 5)
    assert first & second == {min(first, key=lambda name: int(name[1:]))}
    assert set(race.rounds().values()) == {1}


def test_a_cluster_job_ends_a_race_before_its_time_is_up_and_the_next_goes_on(capsys):
    host = Host(0)
    race = Race(host, CLOSE, precision=1e-4)
    race.run(on_cluster=True, allowed_seconds=9)
    assert 4 < host.now < 9
    assert 1 < race.rounds()["a"] < ROUNDS_FOR_A_TIE
    assert capsys.readouterr().err.count("the job's time is nearly up") == 1
    race.run(on_cluster=True)
    assert min(race.rounds().values()) >= ROUNDS_FOR_A_TIE


def test_rounds_that_are_owed_and_local_races_ignore_the_time():
    owed, local = Race(Host(0), CLOSE, rounds=4), Race(Host(0), CLOSE, precision=1e-4)
    owed.run(on_cluster=True, allowed_seconds=0)
    local.run(allowed_seconds=0)
    assert owed.rounds()["a"] == 4 < local.rounds()["a"]
