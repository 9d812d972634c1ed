"""Which points a forecast goes by, and the doubts that it raises."""

from dataclasses import replace

import pytest

import scalesweep
from made_up import HOST, made_up_table
from scalesweep.analysis.forecast import predictions
from scalesweep.core.goals import Goal, Objective
from scalesweep.present.findings.forecasts import forecast_findings
from scalesweep.present.words import Words

SIZES = [1000, 2000, 4000, 8000]


def asking(points, *targets, **more):
    table = made_up_table(points, **more)
    return replace(table, sweep=replace(table.sweep, predict=list(targets)))


def text_of(table):
    return " ".join(found.text for found in forecast_findings(Words(table)))


def test_a_split_into_ranks_and_threads_goes_by_that_split():
    def law(ranks, threads):
        return 1e6 / ranks / threads**0.1 + 10

    splits = [(ranks, threads) for ranks in (64, 128, 256, 512, 1024) for threads in (1, 2, 4)]
    points = [({"ranks": r, "threads": t}, law(r, t)) for r, t in splits]
    (found,) = predictions(asking(points, {"ranks": 4096, "threads": 4}))
    assert found.seconds == pytest.approx(law(4096, 4), rel=0.2)
    assert found.cores == 4096 * 4


def test_the_setting_that_overtakes_is_forecast_and_the_leader_named():
    laws = {"linear": lambda n: 1e-3 * n, "square": lambda n: 5e-8 * n**2}
    points = [({"variant": name, "n": n}, laws[name](n)) for name in laws for n in SIZES]
    table = asking(points, {"n": 200_000})
    (found,) = predictions(table)
    assert found.asked["variant"] == "linear"
    assert found.outlook.seconds.low < 200 < found.outlook.seconds.high
    assert "square leads" in text_of(table)


def test_the_objective_chooses_the_setting():
    points = [
        ({"variant": name, "n": n}, slope * n, {"peak_memory_mb": megabytes})
        for name, slope, megabytes in [("fast", 1e-3, 900), ("lean", 2e-3, 100)]
        for n in SIZES
    ]
    goal = Goal(objectives=[Objective("peak_memory_mb")])
    (found,) = predictions(asking(points, {"n": 16_000}, goal=goal))
    assert found.asked["variant"] == "lean"


def test_memory_is_spread_over_the_nodes_that_the_target_needs():
    facts = {"machine": replace(HOST, logical_cpus=64)}
    points = [
        ({"ranks": p}, 100 / p, facts | {"peak_memory_mb": 1000.0 * p}) for p in (8, 16, 32, 64)
    ]
    (found,) = predictions(asking(points, {"cores": 512}))
    assert found.outlook.memory.value == pytest.approx(64_000, rel=0.2)


def test_it_warns_of_a_limit_and_of_a_failure_on_the_way():
    points = [({"n": n}, 1e-3 * n) for n in SIZES]
    limited = Goal(limits=["seconds < 20"])
    assert "beyond the limit" in text_of(asking(points, {"n": 32_000}, goal=limited))
    assert "beyond the limit" not in text_of(asking(points, {"n": 12_000}, goal=limited))
    wrong = ({"n": 16_000}, 16, {"error": 1.0})
    assert "is wrong with n" in text_of(asking([*points, wrong], {"n": 32_000}))


def test_a_refusal_does_not_take_the_headline():
    points = [({"variant": "a", "n": n}, 1e-3 * n) for n in SIZES]
    points.append(({"variant": "b", "n": 1000}, 1))
    table = asking(points, {"variant": "a", "n": 16_000}, {"variant": "b", "n": 16_000})
    assert [found.asked["variant"] for found in predictions(table)] == ["b", "a"]


def test_growth_that_outruns_every_law_is_called_out():
    sizes = [4, 8, 12, 16, 20]
    exponential = {"n": sizes, "seconds": [0.01 + 1e-6 * 2**n for n in sizes]}
    assert "far longer" in str(scalesweep.predict(exponential, n=30))
    cubic = {"n": sizes, "seconds": [1e-3 * n**3 for n in sizes]}
    assert "far longer" not in str(scalesweep.predict(cubic, n=30))
