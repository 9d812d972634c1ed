"""Undeclared parameters, and what a sweep's headline is about."""

import itertools

import pytest

import scalesweep
from made_up import made_up_table, stored
from scalesweep.core.report import Sketch
from scalesweep.present.summary import summary_of
from scalesweep.present.words import Words


def answer(value, **more):
    return {"answer": Sketch(exact="", norms=[value], sums=[value], tolerance=1e-9), **more}


def said(table):
    return summary_of(Words(table)).answer.headline


def test_answers_that_agree_make_no_setting(tmp_path):
    times = {(10, "scan"): 1, (10, "index"): 10, (1000, "scan"): 100, (1000, "index"): 10}
    points = [({"records": n, "variant": v}, time, answer(-1.0)) for (n, v), time in times.items()]
    table = made_up_table(points, undeclared=["records"])
    assert said(table).startswith("With records=1000, use index")
    assert "add `settings: [records]`" in said(table)
    results = stored(tmp_path, [table])
    assert [scalesweep.best(results, records=n)["variant"] for n in (10, 1000)] == ["scan", "index"]


@pytest.mark.parametrize(
    ("names", "declared", "size"),
    [
        (["anything"], None, "anything"),
        (["n", "rows"], None, None),
        (["n", "rows"], "rows", "rows"),
        (["n", "size"], None, "size"),
    ],
)
def test_the_size_is_declared_or_else_the_only_number(names, declared, size):
    grid = itertools.product((1, 8), repeat=len(names))
    points = [(dict(zip(names, values, strict=True)), 1) for values in grid]
    assert made_up_table(points, size=declared).sweep.size == size


def test_several_problems_are_summed_up():
    def table(*times):
        return made_up_table(
            [
                ({"case": case, "variant": variant}, time)
                for case, pair in enumerate(times)
                for variant, time in zip("ab", pair, strict=True)
            ]
        )

    assert "b in 2; a in 1" in said(table((1, 2), (2, 1), (9, 5)))
    assert "Use a: it is the best in 1 of 2 problems, and beaten in none" in said(
        table((1, 2), (1.01, 1))
    )
