"""Scaling over cores, whichever parameters provide them."""

from dataclasses import replace

import pytest

from made_up import HOST, made_up_table
from scalesweep.core.goals import Goal
from scalesweep.present.files import as_rows
from scalesweep.present.summary import findings_of
from scalesweep.present.words import Words


def said(table, kind):
    statements = findings_of(Words(table))
    return [statement for statement in statements if statement.kind == kind]


def column(table, name):
    return [row[name] for row in as_rows([table])]


def test_strong_scaling_from_the_smallest_count_measured():
    times = {(4, 1): 36, (8, 1): 24, (4, 2): 20, (8, 2): 15, (16, 2): 12}
    table = made_up_table([({"ranks": r, "threads": t}, time) for (r, t), time in times.items()])
    assert column(table, "cores") == [4, 8, 8, 16, 32]
    assert column(table, "speedup") == pytest.approx([1, 1.5, 1.8, 2.4, 3])
    assert column(table, "efficiency") == pytest.approx([1, 0.75, 0.9, 0.6, 0.375])
    assert column(table, "core_hours")[0] == pytest.approx(0.04)
    (strong,), (split,) = said(table, "strong_scaling"), said(table, "best_split")
    assert "keeps 70% efficiency is 8 cores." in strong.text
    assert "On 8 cores, the best split is ranks=4, threads=2." in split.text


def test_weak_scaling_where_the_size_is_the_side_of_a_square():
    points = [({"ranks": 1, "n": 100}, 8), ({"ranks": 4, "n": 200}, 10)]
    table = made_up_table(points, axes=[["ranks", "n"]])
    assert column(table, "efficiency") == pytest.approx([1, 0.8])
    assert column(table, "speedup") == pytest.approx([1, 3.2])
    assert "equal n² per core" in said(table, "weak_scaling")[0].text


def test_processes_add_cores_only_by_adding_nodes():
    def table(nodes):
        spread = {"machine": replace(HOST, nodes=nodes)}
        return made_up_table([({"processes": 1}, 4), ({"processes": 2}, 2, spread)])

    assert column(table(2), "speedup") == pytest.approx([1, 2])
    assert column(table(1), "cores") == [1, 1]


def test_a_result_column_keeps_its_name_and_a_goal_says_which_it_means():
    points = [
        ({"cores": 7, "variant": v}, 1, {"metrics": {"cpu_ratio": 9}, "cpu_ratio": 1}) for v in "ab"
    ]
    table = made_up_table(points, goal=Goal(limits=["cpu_ratio < 2"]))
    names = ("cores", "parameter_cores", "cpu_ratio", "metric_cpu_ratio")
    assert [column(table, name)[0] for name in names] == [1, 7, 1, 9]
    assert "For your own, write `metric_cpu_ratio`" in said(table, "fastest")[0].text
