"""`quick` gives one short round, and a full run goes on from it."""

from dataclasses import replace

import pytest

import scalesweep
from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import validate
from simulation import Host, Race, steady
from support import NAPPING


def first_look(costs, host=None):
    race = Race(host or Host(0), costs, rounds=1, is_quick=True)
    race.run()
    return race


def in_full(race, rounds="auto"):
    race.rules = replace(race.rules, rounds=rounds, is_quick=False)
    return race.verdicts()


def turn_seconds(round_):
    return sum(turn.wall_seconds for turn in round_.turns)


def test_it_is_one_short_heat_even_on_a_busy_machine():
    host = Host(0)
    host.neighbour = lambda: True
    race = first_look({"a": steady(0.001), "b": steady(0.00101)}, host)
    assert len(race.heats) == 1
    assert all(turn_seconds(only) < 0.15 for (only,) in race.history.values())
    assert all("first look" in result.flags for result in race.decision.results)


def test_a_full_run_keeps_it_and_gives_a_far_loser_one_whole_round():
    race = first_look({"plain": steady(0.003), "best": steady(0.001), "far": steady(0.02)})
    heat = race.history["best"][0].heat
    assert in_full(race) == {"best": "best", "plain": "slower", "far": "slower"}
    assert (race.history["best"][0].heat, race.rounds()["far"]) == (heat, 2)
    assert not any("first look" in result.flags for result in race.decision.results)


def test_a_kernel_that_was_still_warming_up_wins_the_full_run():
    race = first_look({"steady": steady(0.001), "warming": steady(0.005)})
    race.costs["warming"] = steady(0.0003)
    assert in_full(race)["warming"] == "best"


@pytest.mark.parametrize(("rounds", "count"), [("auto", 2), (1, 1), (2, 2)])
def test_a_lone_point_gets_a_whole_round(rounds, count):
    race = first_look({"a": steady(0.001)})
    in_full(race, rounds)
    assert race.rounds() == {"a": count}
    assert turn_seconds(race.history["a"][-1]) >= 1


def test_a_pause_that_it_has_missed_decides_the_full_run():
    costs = {"steady": steady(0.002), "pauses": lambda call: 0.001 if call % 300 else 1.0}
    race = first_look(costs)
    assert race.decision.leader.id == "pauses"
    assert in_full(race)["steady"] == "best"


def test_the_key_in_the_wrong_place_is_told_where_it_belongs():
    with pytest.raises(ConfigError, match="It belongs under `measure`"):
        validate({"quick": True, "sweeps": {"s": {"study": "nbody"}}})


def test_an_undecided_first_look_gives_its_ratio_and_the_way_on(project):
    project.write(
        "k.py",
        """
        import time
        from scalesweep import Trial
        def prepare(variant: int):
            return Trial(lambda: time.sleep(0.002), seconds=lambda _: 5e-4 * variant)
        """,
    )
    project.configure(
        {"s": {"study": "k.py", "grid": {"variant": [3, 2]}}}, measure={"quick": True}
    )
    project.run(report=True)
    assert "perhaps 1.5× as fast as" in project.output
    assert "measure.rounds" not in (project.folder / "results/findings.json").read_text()


def test_the_key_reruns_nothing_and_the_answer_says_what_it_is(project):
    project.write(
        "k.py",
        """
        from scalesweep import Trial
        def prepare(variant: int):
            return Trial(lambda: sum(range(1000 * variant)) > 0, expected=lambda: True)
        """,
    )
    sweeps = {"s": {"study": "k.py", "grid": {"variant": [1, 50]}}}
    project.configure(sweeps, measure={"quick": True, "seconds": 0.05, "rounds": 2})
    first = project.run(report=True)
    assert len(first) == 2
    assert "This is a first look" in project.output
    assert project.run() == []
    with pytest.warns(UserWarning, match="first look"):
        assert scalesweep.best(project.folder / "results")["variant"] == 1
    project.configure(sweeps, measure={"seconds": 0.05, "rounds": 2})
    assert len({*project.run(report=True)} - {*first}) == 2
    assert "first look" not in project.output


@pytest.mark.system
def test_its_warm_up_is_that_of_a_whole_round(project):
    project.write("k.py", NAPPING)
    sweep = {"study": "k.py", "fixed": {"nap": 0.01}}
    project.configure({"s": sweep}, measure={"quick": True, "seconds": 8})
    (only,) = (scalesweep.open_point(path).attrs for path in project.run())
    assert only["warmup_seconds"] >= 0.05 * 8
