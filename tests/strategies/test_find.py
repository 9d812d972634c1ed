"""Finds on made-up answers."""

import math
import random

import pytest

from replay import Replay
from scalesweep.core.points import Point
from scalesweep.strategies.grid.strategy import in_covering_order

HALOS = {"h": {"from": 0, "to": 32, "step": 1}}
PAIR = {"faster": {"threads": 2}, "than": {"threads": 1}}


def found(cost, grid=HALOS, **find):
    return Replay(cost, grid=grid, find=find or {"smallest": "h"}).run().said("found")


@pytest.mark.parametrize("seed", range(30))
def test_any_edge_is_found_with_both_its_neighbours_in_few_points(seed):
    generator = random.Random(seed)
    values = generator.sample(range(-500, 500), generator.randint(3, 300))
    end, sign = generator.choice([("smallest", 1), ("largest", -1)])
    ordered = sorted(values, key=lambda value: sign * value)
    place = generator.randrange(1, len(values))

    def cost(h):
        return 1 if sign * h >= sign * ordered[place] else -1

    replay = Replay(cost, grid={"h": values}, find={end: "h"}).run()
    assert replay.said("found").data["value"] == ordered[place]
    measured = {result["h"] for result in replay.table().results}
    assert measured >= set(ordered[place - 1 : place + 2])
    assert len(measured) <= math.ceil(math.log2(len(values))) + 3


@pytest.mark.parametrize(
    ("cost", "value", "words"),
    [
        (lambda h: -1, None, "No value of h"),
        (lambda h: math.nan, None, "it is left out (error)"),
        (lambda h: 1, 0, "Every h that was measured"),
        (lambda h: 1 if h < 10 else -1, None, "not monotonic"),
        (lambda h: -1 if 10 < h < 20 else 1, None, "not monotonic"),
        (lambda h: 1 if h == 16 or h > 17 else -1, None, "not monotonic"),
        (
            lambda h: math.nan if h > 12 else 1 if h >= 5 else -1,
            5,
            "With h=32, it is left out (error)",
        ),
        (lambda h: 1 if h >= 5 else math.nan, 5, "With h=4, it is left out (error)"),
    ],
)
def test_each_way_for_it_to_end(cost, value, words):
    said = found(cost)
    assert said.data["value"] == value
    assert words in said.text


def test_a_time_step_from_a_falling_range():
    grid = {"dt": {"from": 1, "to": 0.001, "step": 0.001}}
    assert found(lambda dt: 1 if dt <= 0.3 else -1, grid, largest="dt").data["value"] == 0.3


def crossover(cost):
    return found(cost, {"n": {"from": 1, "to": 4096, "times": 2}}, smallest="n", **PAIR)


def test_a_sharp_crossover():
    said = crossover(lambda n, threads: n / threads + 45 * (threads - 1))
    assert (said.data["value"], said.data["range"]) == (128, None)
    assert "With n=64, it is clearly slower" in said.text


def test_a_crossover_inside_noise_is_a_range():
    said = crossover(
        lambda n, threads: 1 if threads == 1 else 2 if n < 8 else 1 if n < 256 else 0.5
    )
    assert (said.data["value"], said.data["range"]) == (256, [4, 256])
    assert "between n=4 and n=256" in said.text


def test_a_wrong_answer_is_never_the_faster():
    said = crossover(lambda n, threads: 1 if threads == 1 else -0.1)
    assert said.data["value"] is None
    assert "it is left out (wrong answer)" in said.text


def test_the_first_problems_of_a_grid_cover_every_axis():
    cells = [{"a": a, "b": b, "c": c} for a in range(3) for b in range(9) for c in range(4)]
    problems = [[Point(id="", parameters=cell)] for cell in cells]
    order = [point.parameters for (point,) in in_covering_order(problems, [["a"], ["b"], ["c"]])]
    assert sorted(order, key=repr) == cells
    assert [len({cell[name] for cell in order[:9]}) for name in "abc"] == [3, 9, 4]
    assert [cell["b"] for cell in order[:3]] == [0, 8, 4]


@pytest.mark.parametrize("last", [30, 31, 200])
@pytest.mark.parametrize("multiple", [2, 5])
def test_skipped_values_are_stepped_over(last, multiple):
    grid = {"h": {"from": 0, "to": last, "step": 1}}
    said = found(lambda h: None if h % multiple else 1 if h >= 9 else -1, grid)
    assert (said.data["outcome"], said.data["value"]) == ("found", 10)


def test_values_that_cannot_run_here_show_no_limit():
    said = found(lambda h: 1 if h <= 2 else None, largest="h")
    assert (said.data["outcome"], said.data["value"]) == ("all", 2)
    assert "The rest is skipped, so the edge may lie further." in said.text
    assert found(lambda h: None).data["outcome"] == "unmeasured"


def test_a_single_crash_is_not_taken_for_the_edge():
    said = found(lambda h: math.nan if h == 16 else 1 if h >= 3 else -1)
    assert (said.data["outcome"], said.data["value"]) == ("not_monotonic", None)
