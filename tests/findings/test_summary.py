"""What a sweep's verdict says, and which findings follow it."""

import itertools
from dataclasses import replace

import pytest

from made_up import made_up_table
from scalesweep.findings.base import Analysis
from scalesweep.findings.study import StudyRemark
from scalesweep.findings.summary import joint_summary, summary_of
from scalesweep.tables.machines import gather


def summary(points, own=(), **facts):
    table = made_up_table(points, **facts)
    return summary_of(Analysis(table), own)


def test_weak_scaling_is_answered_by_its_efficiency():
    zipped = [({"size": 100 * p, "threads": p}, t) for p, t in ((1, 1), (4, 1.25))]
    verdict = summary(zipped, axes=[["size", "threads"]]).verdict
    assert verdict.startswith("At equal size per thread, the efficiency is 80% (")


def test_without_settings_the_verdict_says_what_the_time_depends_on():
    times = {"shift": 1, "gather": 4, "reduce": 2}
    points = [({"size": n, "op": op}, n * t) for n in (10, 1) for op, t in times.items()]
    assert summary(points).verdict.startswith(
        "With size=10: the time goes from 10 s with op=shift to 40 s with op=gather, which is 4x ("
    )
    assert "from 1 s with size=1 to 9 s" in summary([({"size": n}, n) for n in (9, 3, 1)]).verdict
    assert (
        "about 2x (from one round) as long. These rounds are too few"
        in summary([({"op": 1}, [1]), ({"op": 2}, [2])]).verdict
    )
    assert summary([({"op": 1}, 2)]).verdict.startswith("It takes 2 s (")


def test_a_wrong_point_is_no_end_of_the_range():
    points = [({"size": 1}, 1), ({"size": 2}, 2), ({"size": 3}, 9, {"error": 1})]
    verdict = summary(points).verdict
    assert "to 2 s with size=2" in verdict
    assert verdict.endswith("Left out: 1 inaccurate.")


def test_the_largest_size_does_not_hide_another_winner():
    points = [({"size": n, "variant": v}, t) for n in (1, 50) for v, t in (("a", n), ("b", 9))]
    verdict = summary(points).verdict
    assert verdict.startswith("With size=50: the fastest correct setting is variant=b")
    assert verdict.endswith("With size=1, the best is variant=a.")


def test_the_settings_that_matter():
    grid = itertools.product((1, 8), (1, 2), (1, 1.0001))
    points = [(dict(zip("abc", at, strict=True)), at[0] * at[1] * at[2]) for at in grid]
    (said,) = [
        s for s in summary(points, settings=list("abc")).statements if s.kind == "importance"
    ]
    assert said.data["importance"] == pytest.approx({"a": 0.9, "b": 0.1, "c": 0}, abs=1e-6)


def test_three_findings_of_three_topics_lead_and_none_is_lost():
    grid = itertools.product((10, 30, 100, 300, 1000), (1, 2), "ab")
    points = [
        ({"size": n, "threads": p, "variant": v}, (n**2 / p + 900 * p) * (1 + (v == "b")))
        for n, p, v in grid
    ]
    shown = summary(points)
    assert [said.kind for said in shown.leading] == [
        "thread_threshold",
        "size_exponent",
        "importance",
    ]
    assert len(shown.leading) + len(shown.rest) == len(shown.statements) - 1  # One is the verdict.


def test_a_slow_layout_is_told_once():
    points = [({"layout": "8x1"}, 10), ({"layout": "1x8"}, 1)]
    assert "slow_layout" in [said.kind for said in summary(points).leading]
    own = StudyRemark("It is slow.", {"id": made_up_table(points).results[0].id}, weight=3)
    shown = summary(points, [own])
    assert "slow_layout" not in [said.kind for said in shown.leading + shown.rest]
    assert "slow_layout" in [said.kind for said in shown.statements]


@pytest.mark.parametrize("middle", [50, 0.02])
def test_the_ends_of_a_range_do_not_speak_for_its_middle(middle):
    verdict = summary([({"size": n}, t) for n, t in ((1, 1), (2, middle), (4, 1))]).verdict
    assert "with size=2" in verdict
    assert "which is 50x" in verdict
    assert verdict.endswith("It does not rise or fall steadily with the size.")


def test_a_size_at_which_all_are_wrong_is_in_the_verdict():
    points = [({"size": n, "variant": v}, n, {"error": n - 1}) for n in (1, 9) for v in "ab"]
    assert summary(points).verdict.endswith("With size=9, no setting is recommended (inaccurate).")


def test_weak_scaling_beside_another_setting():
    points = [
        ({"size": 100 * p, "threads": p, "variant": v}, t * slowness)
        for p, t in ((1, 1), (2, 4))
        for v, slowness in (("a", 1), ("b", 2))
    ]
    verdict = summary(points, axes=[["size", "threads"], ["variant"]]).verdict
    assert "No other setting clearly beats it" in verdict
    assert "With variant=a: at equal size per thread, the efficiency is 25% (" in verdict


def test_each_machine_that_wins_a_problem_is_in_the_verdict():
    tables = [
        made_up_table([({"k": k}, t) for k, t in times], name="s")
        for times in ([(1, 2), (2, 10)], [(1, 20), (2, 1)])
    ]
    tables = [
        replace(table, machine=name) for table, name in zip(tables, ("one", "two"), strict=True)
    ]
    (gathered,) = gather(tables)
    verdict = joint_summary(gathered, [summary_of(Analysis(t)) for t in tables]).verdict
    assert "With k=1: the fastest machine is one" in verdict
    assert "With k=2: the fastest machine is two" in verdict
