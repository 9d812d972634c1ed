"""Undeclared parameters, and what a sweep's headline is about."""

import pytest

from made_up import made_up_table
from scalesweep.analysis.sizes import size_name
from scalesweep.core.report import Sketch
from scalesweep.present.findings.base import Analysis
from scalesweep.present.findings.settings import Undeclared
from scalesweep.present.summary import summary_of


def answer(value, **more):
    return {"answer": Sketch(exact="", norms=[value], sums=[value], tolerance=1e-9), **more}


def said(table):
    analysis = Analysis(table)
    return " ".join(
        [summary_of(analysis).answer.headline, *(found.text for found in analysis.of(Undeclared))]
    )


def test_a_parameter_whose_answers_agree_is_a_setting_but_the_size_is_never_one():
    points = [
        ({"n": n, "block_size": block}, n * time, answer(1.0))
        for n in (100, 10)
        for block, time in ((8, 3), (64, 1))
    ]
    points.append(({"n": 100, "block_size": 7}, 1, answer(5.0, error=1.0)))
    table = made_up_table(points, undeclared=["n", "block_size"])
    assert size_name(table) == "n"
    assert said(table).startswith("With n=100, use block_size=64")
    assert "The answers agree across block_size" in said(table)


@pytest.mark.parametrize("second", [answer(1.001), answer(1.0, elements=5), {}])
def test_otherwise_the_key_is_named_and_no_value_is_featured(second):
    points = [({"tile": 8}, 3, answer(1.0)), ({"tile": 64}, 1, second)]
    text = said(made_up_table(points, undeclared=["tile"]))
    assert "add `settings: [tile]`" in text
    assert "from 1 s with tile=64 to 3 s with tile=8" in text
    assert "fastest" not in text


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
