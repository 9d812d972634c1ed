"""Ranges, `where`, and the planning of searches and finds."""

from pathlib import Path

import pytest

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import to_axis
from scalesweep.config.loading import load_config
from scalesweep.engine.planning.plan import make_plan

LINE = "command: 'x {a} {b}'"
WIDE = "{from: 1, to: 1000000, step: 1}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(sweep, on_cluster=False):
    Path("c.yaml").write_text(f"calibrate: false\nsweeps: {{s: {{{sweep}}}}}")
    config = load_config([Path("c.yaml")], {}, Path())
    return make_plan(config, 2, on_cluster=on_cluster).manifest.sweeps[0]


@pytest.mark.parametrize(
    ("start", "stop", "how", "values"),
    [
        (256, 1024, {"times": 2}, [256, 512, 1024]),
        (8, 30, {"step": 8}, [8, 16, 24]),
        ("0.1", "0.3", {"step": "0.1"}, [0.1, 0.2, 0.3]),
        ("1e-3", "1e-1", {"times": 10}, [0.001, 0.01, 0.1]),
        (8, 2, {"times": 0.5}, [8, 4, 2]),
        (3, 1, {"Step": -1}, [3, 2, 1]),
        (5, 5, {"step": 1}, [5]),
    ],
)
def test_a_range_has_the_values_that_one_would_type(start, stop, how, values):
    assert repr(list(to_axis({"from": start, "to": stop} | how))) == repr(values)


def test_a_range_and_a_condition_give_the_points_of_a_list():
    ranged = plan("study: nbody, grid: {bodies: {from: 2, to: 9, step: 1}}, where: bodies % 4 == 0")
    assert ranged.points == plan("study: nbody, grid: {bodies: [4, 8]}").points


def test_the_limit_counts_what_the_condition_leaves():
    axis = "{from: 1, to: 200, step: 1}"
    sweep = plan(f"{LINE}, grid: {{a: {axis}, b: {axis}}}, where: [a == b, not a > 3 or b == 7]")
    assert [point.parameters["a"] for point in sweep.points] == [1, 2, 3, 7]
    assert sweep.is_sparse


def test_a_search_plans_only_its_first_points():
    sweep = plan(f"{LINE}, grid: {{a: {WIDE}, b: {WIDE}}}, settings: [a, b], search: {{points: 9}}")
    assert (sweep.states[0].size, len(sweep.points)) == (10**12, 4)
    assert sweep.points[0].parameters == {"a": 1, "b": 1, "threads": 2}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("grid: {a: {from: 1, to: 9, step: 0}}", "never leads"),
        ("grid: {a: {from: 0, to: 9, times: 2}}", "never leads"),
        ("grid: {a: {from: 1, too: 9, step: 1}}", "A range is written"),
        (f"grid: {{a: {WIDE}}}", "the limit is 20,000"),
        (f"grid: {{a: {WIDE}}}, where: a < 3", "before 'where'"),
        ("grid: {a: [1]}, where: aa > 0", "Did you mean 'a'"),
        ("grid: {a: [fast]}, where: a == fast", "needs quotes"),
        ("grid: {a: [fast]}, where: a != 'Fast'", "Did you mean 'fast'"),
        ("grid: {a: [1]}, where: a = 1", "condition"),
        ("grid: {a: [0]}, where: 1 / a > 1", "cannot be worked out with a=0"),
        ("grid: {a: [1]}, where: a > b", "removes every point"),
        ("grid: {a: [1]}, where: a > b, find: {smallest: a}", "removes every point"),
        ("grid: {a: [1]}, where: a > b, settings: a, search: {points: 1}", "removes every point"),
        ("grid: {a: [1, 2]}, search: {points: 1}", r"settings: \[a\]"),
        (f"grid: {{a: {WIDE}}}, settings: a, search: {{points: 30000}}", "Lower the search"),
        ("grid: {a: [1]}, search: {seed: 1}", "'points' or 'minutes'"),
        ("grid: {a: [1]}, find: {smallest: aa}", "Did you mean 'a'"),
        ("grid: {a: [1, auto]}, find: {smallest: a}", "no number"),
        ("grid: {a: [1]}, find: {smallest: a, faster: {threads: 2}}", "same parameters"),
    ],
)
def test_a_mistake_is_named(keys, words):
    with pytest.raises(ConfigError, match=words):
        plan(f"{LINE}, fixed: {{b: 1}}, {keys}")


def test_a_point_that_the_study_refuses_is_skipped_unless_all_are():
    sweep = "study: particle_mesh, grid: {variant: [jax, numba], layout: [1x1, 2x1]}"
    points = plan(f"{sweep}, search: {{points: 4}}").points
    assert [p.parameters["variant"] for p in points if p.unmeasured] == ["numba"]
    with pytest.raises(ConfigError, match="cells must be cubes"):
        plan(f"{sweep}, fixed: {{box: [1, 2, 3]}}, search: {{points: 4}}")


def test_a_search_on_a_cluster_keeps_to_one_number_of_nodes():
    sweep = "command: '{launch} x', search: {points: 2}, grid: {ranks: [1, 2, %d]}"
    assert plan(sweep % 2, on_cluster=True).points
    with pytest.raises(ConfigError, match="one cluster job"):
        plan(sweep % 4, on_cluster=True)
