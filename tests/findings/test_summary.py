"""What a sweep's verdict says, and which findings follow it."""

import itertools
from dataclasses import replace

import pytest

from made_up import HOST, made_up_table
from scalesweep.analysis.machines import gather
from scalesweep.present.summary import joint_summary, summary_of
from scalesweep.present.words import Words


def summary(points, own=(), **facts):
    table = made_up_table(points, **facts)
    return summary_of(Words(table), own=own)


def leading(shown):
    kinds = {said.text: said.kind for said in shown.statements}
    return [kinds[text] for text in shown.leading]


def test_a_verdict_has_two_digits_and_the_users_labels():
    times = {("pow", 1): 0.4233, ("pow", 2): 0.25, ("tuned", 1): 0.005, ("tuned", 2): 0.00286}
    points = [({"variant": v, "threads": p}, t) for (v, p), t in times.items()]
    points.append(({"variant": "cheat", "threads": 1}, 1e-3, {"error": 1}))
    answer = summary_of(Words(made_up_table(points), {"pow": "the textbook"})).answer
    assert answer.headline == (
        "Use tuned, 2 threads: 2.9 ms, 150× as fast as the textbook, 1 thread (±1%)."
    )
    assert [line.ratio for line in answer.lines[:4]] == pytest.approx(
        [1, 1.75, 87.4, 148], rel=0.01
    )
    assert (answer.lines[4].ratio, answer.lines[4].tone) == (None, "bad")


def test_weak_scaling_is_answered_by_its_efficiency():
    zipped = [({"size": 100 * p, "threads": p}, t) for p, t in ((1, 1), (4, 1.25))]
    verdict = summary(zipped, axes=[["size", "threads"]]).answer.headline
    assert "weak scaling keeps 80% efficiency on 4 threads" in verdict


def test_without_settings_the_verdict_says_what_the_time_depends_on():
    times = {"shift": 1, "gather": 4, "reduce": 2}
    points = [({"size": n, "op": op}, n * t) for n in (10, 1) for op, t in times.items()]
    assert summary(points).answer.headline.startswith(
        "With size=10, the time goes from 10 s with op=shift to 40 s with op=gather, "
        "a factor of 4 ("
    )
    assert (
        "from 1 s with size=1 to 9 s"
        in summary([({"size": n}, n) for n in (9, 3, 1)]).answer.headline
    )
    assert (
        "is not shown to depend on op"
        in summary([({"op": 1}, [1]), ({"op": 2}, [2])]).answer.headline
    )
    assert summary([({"op": 1}, 2)]).answer.headline.startswith("The time is 2 s (")


def test_a_wrong_point_is_no_end_of_the_range():
    points = [({"size": 1}, 1), ({"size": 2}, 2), ({"size": 3}, 9, {"error": 1})]
    answer = summary(points).answer
    assert answer.sentence.startswith("With size=3, the answer is wrong. Error 1 is past")
    assert "to 2 s with size=2" in answer.caveats[0]
    assert (answer.warnings, answer.is_bad_news) == (["1 wrong", "no right answer at size=3"], True)


def test_the_largest_size_does_not_hide_another_winner():
    points = [({"size": n, "variant": v}, t) for n in (1, 50) for v, t in (("a", n), ("b", 9))]
    verdict = summary(points).answer.headline
    assert verdict.startswith("With size=50, use b: 9 s, 5.6× as fast as a (±")
    assert verdict.endswith("With size=1, use a.")


def test_a_size_that_only_one_setting_runs_does_not_hide_the_choice():
    points = [({"size": 1, "variant": v}, t) for v, t in (("a", 1), ("b", 3))]
    answer = summary([*points, ({"size": 50, "variant": "a"}, 60)]).answer
    assert answer.headline.startswith("With size=1, use a: 1 s, 3× as fast as b (±")


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        ({"error": 1}, "it is wrong at size=1"),
        ({"metrics": {"drift": 2}}, "it is left out at size=1"),
    ],
)
def test_the_row_tells_of_the_winners_fault_at_a_smaller_size(fault, warning):
    fine = {"metrics": {"drift": 0}}
    points = [({"size": 9, "variant": v}, t, fine) for v, t in (("a", 1), ("b", 2))]
    points.append(({"size": 1, "variant": "a"}, 0.1, fine | fault))
    points.append(({"size": 1, "variant": "b"}, 0.2, fine | fault | {"error": 0}))
    answer = summary(points, limits={"drift": 1}).answer
    assert (answer.use, answer.warnings[-1]) == ("a (at size=9)", warning)


def test_a_remedy_leaves_out_an_approximation_that_does_not_apply():
    beyond = {"metrics": {"drift": 2}}
    points = [
        ({"variant": v, "dt": 1, "opening": None}, t, beyond) for v, t in (("a", 1), ("b", 2))
    ]
    shown = summary(points, limits={"drift": 1}, approximations=["dt", "opening"])
    assert shown.answer.sentence.endswith("Sweep finer values of dt.")


def test_the_settings_that_matter():
    grid = itertools.product((1, 8), (1, 2), (1, 1.0001))
    points = [(dict(zip("abc", at, strict=True)), at[0] * at[1] * at[2]) for at in grid]
    (said,) = [
        s for s in summary(points, settings=list("abc")).statements if s.kind == "importance"
    ]
    assert said.data["importance"] == pytest.approx({"a": 0.9, "b": 0.1, "c": 0}, abs=1e-6)


def test_three_findings_of_three_topics_lead():
    grid = itertools.product((10, 30, 100, 300, 1000), (1, 2), "ab")
    points = [
        ({"size": n, "threads": p, "variant": v}, (n**2 / p + 900 * p) * (1 + (v == "b")))
        for n, p, v in grid
    ]
    assert leading(summary(points)) == ["thread_threshold", "size_exponent", "importance"]


@pytest.mark.parametrize("middle", [50, 0.02])
def test_the_ends_of_a_range_do_not_speak_for_its_middle(middle):
    verdict = summary([({"size": n}, t) for n, t in ((1, 1), (2, middle), (4, 1))]).answer.headline
    assert "with size=2" in verdict
    assert "a factor of 50" in verdict
    assert verdict.endswith("It does not rise or fall steadily with size.")


@pytest.mark.parametrize("name", ["size", "g"])
def test_a_problem_with_only_wrong_answers_leads_with_the_least_error(name):
    errors = {(1, "a"): 0, (1, "b"): 0, (9, "a"): 0.5, (9, "b"): 0.02}
    points = [({name: n, "variant": v}, n, {"error": e}) for (n, v), e in errors.items()]
    answer = summary(points).answer
    assert answer.sentence == (
        f"With {name}=9, no answer is right. The closest is that of b: Error 0.02 is past the "
        "tolerance 1e-09."
    )
    assert "use a" in answer.caveats[0].lower()


@pytest.mark.parametrize(
    ("energies", "said"),
    [
        ([1.0, 1.5, 1.2], "rises from 1 with g=0 to 1.5 with g=10"),
        ([3.0001, 3.0, 3.00005], "falls from 3.0001 with g=0 to 3 with g=10"),
        ([2.0, 1.0, 3.0], "ranges from 1 with g=10 to 3 with g=5"),
        ([2.0, 2.0, 2.0], "is 2 at 3 points"),
        ([1.0, 1 + 4e-16, 1 + 2e-16], "is 1 at 3 points"),
        ([1.9999983, 2.0, 1.99999998], "rises from 1.9999983 with g=0 to 2 with g=10"),
        (
            [10**7 + 1, 10**7 + 4, 10**7 + 2],
            "rises from 10,000,001 with g=0 to 10,000,004 with g=10",
        ),
        ([1.0, 1 - 2**-24, 1 + 2**-23], "is 1 at 3 points"),
        (
            [10**13, 10**13 + 3, 10**13 + 1],
            "rises from 10,000,000,000,000 with g=0 to 10,000,000,000,003 with g=10",
        ),
        ([2.0, None, 2.0], "is 2 at 2 points. The energy is no number with g=10"),
    ],
)
def test_plotted_results_lead_where_there_is_nothing_to_choose(energies, said):
    def headline(name):
        given = zip((0, 10, 5), energies, strict=True)
        table = made_up_table([({name: g}, 1, {"metrics": {"energy": e}}) for g, e in given])
        return summary_of(Words(table, plotted=["nothing", "energy"])).answer.headline

    assert headline("g") == f"The energy {said}."
    assert "energy" not in headline("variant")


def test_a_win_over_more_simulated_devices_has_a_warning():
    many = {"machine": replace(HOST, simulated_devices=True)}
    for seconds, warnings in ((2, ["simulated devices"]), (0.5, [])):
        points = [({"layout": "1x1"}, 1), ({"layout": "8x1"}, seconds, many)]
        assert summary(points).answer.warnings == warnings


def test_weak_scaling_beside_another_setting():
    points = [
        ({"size": 100 * p, "threads": p, "variant": v}, t * slowness)
        for p, t in ((1, 1), (2, 4))
        for v, slowness in (("a", 1), ("b", 2))
    ]
    shown = summary(points, axes=[["size", "threads"], ["variant"]])
    assert (shown.answer.use, shown.answer.caveats) == ("a, 2 threads (at size=200)", [])
    assert "With variant=a, at equal size per thread, weak scaling keeps 25% " in shown.leading[0]


def test_each_machine_that_wins_a_problem_is_in_the_verdict():
    tables = [
        made_up_table([({"k": k}, t) for k, t in times], name="s")
        for times in ([(1, 2), (2, 10)], [(1, 20), (2, 1)])
    ]
    tables = [
        replace(table, machine=name) for table, name in zip(tables, ("one", "two"), strict=True)
    ]
    (gathered,) = gather(tables)
    verdict = joint_summary(gathered, [summary_of(Words(t)) for t in tables]).answer.headline
    assert "With k=1, machine one leads" in verdict
    assert "With k=2, machine two leads" in verdict


def test_the_small_table_has_the_setting_that_the_verdict_names():
    times = {f"v{n}": n + 1 for n in range(12)}
    answer = summary(
        [({"variant": v}, t) for v, t in times.items()], plain={"variant": "v9"}
    ).answer
    assert "as fast as v9" in answer.sentence
    assert [line.name for line in answer.lines[-3:]] == ["v6", "v9", "v11"]


def test_a_row_without_a_winner_says_why():
    answer = summary([({"size": 1}, 1, {"error": 1})]).answer
    assert answer.sentence.startswith("The answer is wrong. Error 1 is past")
    assert answer.gain == "inaccurate"


def test_a_row_with_nothing_to_choose_names_the_size_of_its_times():
    points = [({"size": n, "way": w}, n * t) for n in (1, 9) for w, t in (("a", 1), ("b", 2))]
    assert summary(points, size="size").answer.gain.endswith("18 s with way=b (at size=9)")
