"""Searches on made-up landscapes."""

import math
import random
from dataclasses import replace

import pytest

from replay import Replay

WIDE = {"from": 1, "to": 1000, "step": 1}
GRID = {
    "x": {"from": 1, "to": 40, "step": 1},
    "y": {"from": 1, "to": 512, "times": 2},
    "z": [0, 1, 2],
}


def bowl(x, y, z):
    return 1 + (x - 29) ** 2 / 50 + (math.log2(y) - 6) ** 2 / 3


def search(cost=bowl, grid=GRID, points=60, seed=0, **keys):
    return Replay(cost, grid=grid, search={"points": points, "seed": seed}, **keys)


def cells(replay):
    return [step.cell for step in replay.exploration.state.steps]


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_bottom_on_a_machine_whose_speed_jumps(seed):
    replay, generator = search(seed=seed), random.Random(seed)
    replay.pace = lambda: generator.choice([1, 3])
    best = replay.run().best()
    assert bowl(best["x"], best["y"], best["z"]) < 1.05  # One cell in 130 is that good.
    assert len(cells(replay)) == 60
    table = replay.table()
    seem_faster = [r for r in table.results if r.seconds < best.seconds / 1.2]
    assert all("time and ratio disagree" in table.flags(result) for result in seem_faster)


def test_it_learns_to_avoid_failures_and_never_recommends_a_wrong_answer():
    def cost(x, y, z):
        return math.nan if z == 0 else -0.01 if y < 32 else bowl(x, y, z)

    replay = search(cost, points=80).run()
    statuses = [result.status for result in replay.table().results]
    assert replay.best().status == "ok"
    assert statuses[40:].count("ok") > 28  # At random, a third are.


def test_a_lucky_first_round_does_not_win():
    replay = search(lambda x: 1 + x / 5, {"x": list(range(8))})
    replay.luck = lambda request: 0.1 if (request.case.id, request.round) == ("(6,)", 0) else 1
    assert replay.run().best()["x"] == 0
    table = replay.table()
    (lucky,) = (result for result in table.results if result["x"] == 6)
    assert (table.standing(lucky).verdict, lucky.seconds) == ("slower", pytest.approx(2.2))
    assert "all 8 settings" in replay.said("search").text


def test_a_seed_repeats_it_and_a_larger_budget_goes_on():
    first, again, other = (search(points=24, seed=seed).run() for seed in (1, 1, 2))
    assert cells(first) == cells(again) != cells(other)
    heats = first.heats
    assert first.run().heats == heats
    first.strategy = replace(first.strategy, points=30)
    assert cells(first.run())[:24] == cells(again)
    assert len(cells(first)) == 30


def test_a_number_of_rounds_is_for_the_final():
    counts = [len(rounds) for rounds in search(points=20, rounds=3).run().history.values()]
    assert set(counts) == {1, 4}
    assert 4 <= counts.count(4) <= 7


def test_minutes_end_it():
    replay = Replay(bowl, grid=GRID, search={"minutes": 1}).run()
    assert 40 <= replay.exploration.state.seconds <= 50
    assert replay.best().status == "ok"


def test_a_billion_cells_under_a_condition():
    def cost(a, b, c):
        return 1 + abs(math.log(a / 20)) + abs(math.log(b / 300))

    replay = search(cost, dict.fromkeys("abc", WIDE), where="a * b <= 10000").run()
    assert all(result["a"] * result["b"] <= 10000 for result in replay.table().results)
    assert replay.best().seconds < 1.4
    allowed = 1000 * sum(min(1000, 10000 // a) for a in range(1, 1001))
    assert replay.said("search").data["space"] == pytest.approx(allowed, rel=0.1)


def test_it_says_which_parameters_matter_and_nothing_of_noise():
    shares = search().run().said("search").data["importance"]
    assert shares["z"] < 0.05 < min(shares["x"], shares["y"])
    noise = search(lambda **cell: random.Random(repr(cell)).uniform(1, 3)).run()
    assert "do not show which" in noise.said("search").text


@pytest.mark.parametrize(
    ("last", "where", "size"), [(256, "x * y == 256", 9), (10**5, "x * y <= 1024", 7262)]
)
def test_a_condition_that_leaves_little_of_a_large_space(last, where, size):
    axis = {"from": 1, "to": last, "step": 1}
    replay = search(lambda x, y: 1, {"x": axis, "y": axis}, where=where)
    assert replay.exploration.state.size == pytest.approx(size, rel=0.15)
