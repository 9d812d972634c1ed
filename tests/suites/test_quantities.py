"""Benchmarks that give a number other than a time follow the sweep's objectives and limits."""

import pytest

from made_up import made_up_table, stored
from scalesweep.analysis.change import change_between, judged_columns
from scalesweep.analysis.matching import compare
from scalesweep.analysis.table import read_tables
from scalesweep.core.goals import TIME, Goal, Objective, Risk
from scalesweep.core.sweeps import BENCHMARK
from scalesweep.present.advice import advice_of
from scalesweep.present.changes import verdict_on
from scalesweep.present.summary import summary_of
from scalesweep.present.words import Words

LEAST, MOST = Objective("value"), Objective("value", is_maximized=True)


def tracked(values, objectives=(TIME,), limits=(), unit="points"):
    points = [
        (
            {"benchmark": "track_score", "variant": variant},
            1.0,
            {"is_a_quantity": True, "metrics": {"value": value, "unit": unit}},
        )
        for variant, value in values.items()
    ]
    goal = Goal(objectives=list(objectives), limits=list(limits))
    return made_up_table(points, goal=goal, added={BENCHMARK: "benchmark"})


def step(table):
    names = judged_columns(table.sweep.goal)
    return verdict_on(change_between(*table.results[:2], names, 0.05, table.rules.risk))


@pytest.mark.parametrize(("objective", "best"), [(TIME, None), (LEAST, "low"), (MOST, "high")])
def test_settings_are_ranked_by_the_value_only_on_request(objective, best):
    table = tracked({"mid": 7, "low": 5, "high": 9}, [objective])
    winners = [r["variant"] for r in table.results if table.is_best(r)]
    assert winners == [best] * bool(best)
    assert (f"Use {best}: value" if best else "3 ok") in summary_of(Words(table)).answer.sentence


@pytest.mark.parametrize(
    ("objective", "new", "verdict", "fails"),
    [
        (TIME, 9, "larger", True),
        (LEAST, 3, "smaller", False),
        (MOST, 9, "better", False),
        (MOST, 3, "worse", True),
    ],
)
def test_a_comparison_knows_which_way_is_bad(tmp_path, objective, new, verdict, fails):
    sides = (stored(tmp_path / str(n), [tracked({"a": n}, [objective])]) for n in (5, new))
    (change,) = compare(*map(read_tables, sides))
    assert (verdict_on(change), change.is_regression) == (verdict, fails)


@pytest.mark.parametrize(
    ("objectives", "kind"),
    [
        ([TIME], "larger"),
        ([LEAST], "larger"),
        ([MOST], "better"),
        ([TIME, MOST], "better"),
    ],
)
def test_revisions_know_which_way_is_bad(objectives, kind):
    assert step(tracked({"old": 5, "new": 9}, objectives)) == kind


def test_a_revision_that_crosses_a_limit_is_a_step_however_small():
    table = tracked({"old": 100, "new": 101}, limits=["value <= 100"])
    assert step(table) == "beyond a limit"
    assert step(tracked({"old": 101, "new": 100}, limits=["value <= 100"])) == "fixed"
    assert "1 of them beyond a limit" in summary_of(Words(table)).answer.sentence
    assert "has no time" in advice_of([table])["made_up"]["problems"][0]["reason"]


def test_more_memory_is_never_better():
    assert step(tracked({"old": 5, "new": 9}, [MOST], unit="MB")) == "larger"


@pytest.mark.parametrize(("seconds", "kind"), [(10, "slower"), (1, "same"), (0.1, "faster")])
def test_a_timed_benchmark_goes_by_its_time_where_the_objective_is_a_value(seconds, kind):
    points = [({"benchmark": "time_a", "variant": v}, t) for v, t in (("a", 1), ("b", seconds))]
    points.append(({"benchmark": "time_b", "variant": "a"}, 1))
    table = made_up_table(points, goal=Goal(objectives=[MOST]), added={BENCHMARK: "benchmark"})
    assert step(table) == kind


def test_revisions_that_lack_the_objective_are_not_called_the_same():
    points = [({"variant": "old"}, 1.0), ({"variant": "new"}, 5.0)]
    assert step(made_up_table(points, goal=Goal(objectives=[MOST]))) == "inconclusive"


@pytest.mark.parametrize(
    ("old", "new", "outcome", "wants_rounds"),
    [
        ([100], [105], "same", False),
        ([0], [0], "same", False),
        ([5], [9], "larger", True),
        ([5] * 3, [4] * 3, "smaller", False),
        ([5, 6, 5], [9, 8, 9], "larger", True),
        ([5, 9] * 3, [8, 12] * 3, "inconclusive", False),
    ],
)
def test_a_number_differs_only_if_all_its_rounds_do(old, new, outcome, wants_rounds):
    def point(n, values):
        each = ({"metrics": {"value": v, "unit": "unit"}, "is_a_quantity": True} for v in values)
        return {"n": n}, [1] * len(values), *each

    points = [point(0, old), point(1, new)]
    change = change_between(*made_up_table(points).results, ["seconds"], 0.1, Risk())
    assert (verdict_on(change), change.main.wants_rounds) == (outcome, wants_rounds)
