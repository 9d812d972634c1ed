"""Objectives, limits, many inputs and trade-offs, on made-up rounds."""

import math
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scalesweep
from made_up import made_up_table, report_of, stored
from scalesweep.analysis.decision import pareto_front
from scalesweep.analysis.machines import gather
from scalesweep.analysis.matching import compare
from scalesweep.analysis.table import read_tables
from scalesweep.cli.comparing import of_folders
from scalesweep.config.errors import ConfigError
from scalesweep.core import conditions
from scalesweep.core.goals import TIME, Goal, Objective
from scalesweep.core.sweeps import Presentation
from scalesweep.present.changes import verdict_on
from scalesweep.present.files import as_rows
from scalesweep.present.scaling_tables import scaling_tables
from scalesweep.present.summary import findings_of, joint_summary, summary_of
from scalesweep.present.words import Words
from scalesweep.stats.laws import order_of
from scalesweep.stats.samples import percentile, thinned


def table_of(points, *objectives, limits=(), across=(), **facts):
    """From {variant: (seconds, metrics)}, or from the points themselves."""
    if isinstance(points, dict):
        points = [({"variant": name}, s, {"metrics": m}) for name, (s, m) in points.items()]
    goal = Goal(objectives=[*objectives] or [TIME], limits=[*limits], across=[*across])
    return made_up_table(points, goal=goal, **facts)


def headline(table):
    """With the notes of its small table."""
    answer = summary_of(Words(table)).answer
    return " ".join([answer.headline, *(f"{line.name}: {line.note}" for line in answer.lines)])


def column(table, name):
    return [row[name] for row in as_rows([table])]


def said(table, kind):
    return [each for each in findings_of(Words(table)) if each.kind == kind]


def test_a_rate_ranks_by_its_amount_over_its_time_and_speaks_in_its_unit():
    points = [
        ({"variant": v}, s, {"rates": {"zones": n}}) for v, s, n in (("a", 1, 10), ("b", 2, 80))
    ]
    table = table_of(points, Objective("zones", True), units={"zones": "z/s"})
    assert column(table, "verdict") == ["slower", "best"]
    assert column(table, "relative") == pytest.approx([4, 1])
    assert "Use b: zones 40 z/s, 4× the zones of a (" in headline(table)


@pytest.mark.parametrize(
    "values", [(0.95, 0.96, 0.2), (-3, 0, -3.1), (-2, -1.99, -50), (0, 1e-9, 0)]
)
def test_exact_values_of_any_sign_have_one_best_however_close(values):
    points = {name: (1, {"score": value}) for name, value in zip("abc", values, strict=True)}
    assert column(table_of(points, Objective("score", True)), "verdict") == [
        "slower",
        "best",
        "slower",
    ]
    negated = {name: (1, {"score": -m["score"]}) for name, (_, m) in points.items()}
    assert headline(table_of(negated, Objective("score"))).startswith("Use b: score")


def test_a_noisy_metric_is_not_decided_by_a_gap_within_its_noise():
    def rounds(*values):
        return [{"metrics": {"loss": value}} for value in values]

    points = [
        ({"variant": "a"}, 1, *rounds(1.0, 1.4, 0.7)),
        ({"variant": "b"}, 1, *rounds(1.2, 0.9, 1.3)),
    ]
    assert column(table_of(points, Objective("loss")), "verdict") == ["best", "undecided"]


def test_one_that_lacks_the_objective_is_named_and_a_typo_gets_a_suggestion():
    points = {"a": (1, {"size": math.nan}), "b": (2, {"size": 5})}
    assert "a: size is no finite number" in headline(table_of(points, Objective("size")))
    assert "it has no column 'sise', only 'size'" in headline(table_of(points, Objective("sise")))


REPLIES = {
    "big": (1, {"reply_ms": 356}),
    "mid": (2, {"reply_ms": 120}),
    "small": (9, {"reply_ms": 40}),
}


def test_a_point_beyond_a_limit_is_correct_and_never_recommended():
    table = table_of(REPLIES, limits=["reply_ms < 100"])
    assert column(table, "status") == ["ok"] * 3
    assert column(table, "verdict") == ["", "", "best"]
    assert column(table, "within_limits") == [False, False, True]
    assert "big: reply_ms is 356" in headline(table)
    none = headline(table_of(REPLIES, limits=["reply_ms < 100 and seconds < 5"]))
    assert none.startswith("No setting is correct and within the limits")
    assert "The nearest is mid" in none


def test_a_studys_limit_counts_in_a_narrowed_sweep_too(tmp_path):
    goal = {"limits": {"reply_ms": 100}, "approximations": ["batch"]}
    points = [
        ({"variant": name, "batch": 1}, s, {"metrics": m}) for name, (s, m) in REPLIES.items()
    ]
    assert column(made_up_table(points, **goal), "verdict") == ["", "", "best"]
    narrowed = made_up_table(points[:2], **goal)
    assert "nearest is mid (reply_ms is 120, beyond the limit reply_ms ≤ 100)" in headline(narrowed)
    with pytest.raises(LookupError, match=r"nearest is mid \(reply_ms is 120"):
        scalesweep.best(stored(tmp_path, [narrowed]))
    loosened = made_up_table(points[:2], goal=Goal(limits=["reply_ms < 400"]), **goal)
    assert column(loosened, "within_limits") == [True, True]


def test_efficiency_can_be_a_limit_and_a_scaling_table_gives_the_objective():
    times = {1: 8, 2: 4.2, 4: 2.4, 8: 2.0}
    points = [({"threads": n}, s, {"metrics": {"fom": 80 / s}}) for n, s in times.items()]
    assert column(table_of(points, limits=["efficiency > 0.7"]), "verdict")[2:] == ["best", ""]
    table = table_of(
        [(p, 5, m) for p, _, m in points], Objective("fom", True), units={"fom": "z/s"}
    )
    assert column(table, "speedup") == pytest.approx([8 / s for s in times.values()])
    (found,) = scaling_tables(table, {})
    assert (found.headings[:3], found.rows[3][:3]) == (
        ["cores", "fom (z/s)", "time (s)"],
        ["8", "40", "5"],
    )
    assert "8 threads give 4× the fom of 1" in said(table, "strong_scaling")[0].text


def on_inputs(times, wrong=()):
    return [
        ({"variant": name, "seed": seed}, seconds, {"error": float((name, seed) in wrong)})
        for name, each in times.items()
        for seed, seconds in enumerate(each)
    ]


def test_over_many_inputs_the_total_wins_and_one_wrong_answer_loses(tmp_path):
    times = {"mostly": [0.5, 0.5, 0.5, 0.5, 98], "steady": [1] * 5, "cheat": [0.1] * 5}
    table = table_of(on_inputs(times, wrong=[("cheat", 3)]), across=["seed"])
    (found,) = said(table, "overall")
    assert found.data["setting"] == {"variant": "steady"}
    assert found.data["total"] == 5
    assert found.data["worst_case"] == pytest.approx(10)
    assert found.data["geometric_mean"] == pytest.approx((10**4 * 2) ** 0.2)
    assert "a total of 5 s, 20× as fast as mostly" in headline(table)
    assert "Left out: cheat (wrong answer, with seed=3)" in found.text
    assert scalesweep.best(stored(tmp_path, [table]), seed=99) == {
        "threads": 1,
        "variant": "steady",
    }
    assert "Performance profile" in report_of(tmp_path).read_text()


def test_no_setting_may_be_right_on_every_input():
    points = on_inputs({"a": [1, 1], "b": [2, 2]}, wrong=[("a", 0), ("b", 1)])
    (found,) = said(table_of(points, across=["seed"]), "overall")
    assert found.data["setting"] is None
    assert (
        "no setting is correct and within the limits on all 2 values of seed" in found.text.lower()
    )


def test_a_total_is_undecided_where_the_machines_speed_could_turn_it():
    noisy = {"a": [[0.7, 1, 1.4], [1.4, 2, 2.8]], "b": [[1.5, 2.2, 3.1], [0.7, 1, 1.4]]}
    (found,) = said(table_of(on_inputs(noisy), across=["seed"]), "overall")
    assert found.data["undecided"] == [{"variant": "b"}]


def test_a_front_keeps_what_nothing_beats_and_no_lead_within_the_precision():
    sizes = {
        "fast": (1, 90),
        "lucky": (1.98, 80),
        "mid": (2, 50),
        "poor": (5, 60),
        "small": (9, 49),
    }
    points = {name: ([s] * 8, {"size": size}) for name, (s, size) in sizes.items()}
    table = table_of(points, TIME, Objective("size"))
    assert column(table, "on_front") == [True, False, True, False, True]
    assert said(table, "pareto")[0].data["settings"][0] == {"variant": "fast"}


def test_small_steps_do_not_wear_a_whole_front_away():
    points = {f"v{k}": ([1.03**k] * 8, {"size": 100 - k}) for k in range(12)}
    assert any(column(table_of(points, TIME, Objective("size")), "on_front")[:2])


@given(st.lists(st.lists(st.integers(0, 4), min_size=3, max_size=3), min_size=1, max_size=12))
def test_the_front_is_what_its_definition_says(rows):
    def is_beaten(row):
        return any(each != row and all(map(int.__le__, each, row)) for each in rows)

    front = pareto_front(dict(enumerate(rows)))
    assert set(front) == {place for place, row in enumerate(rows) if not is_beaten(row)}


def test_work_and_precision_give_each_order_and_the_cheapest_way_to_each_decade(tmp_path):
    points = [
        (
            {"variant": name, "dt": dt},
            cost / dt,
            {"error": max(3 * dt**order, 1e-13), "tolerance": 9},
        )
        for name, order, cost in (("euler", 1, 1e-3), ("rk4", 4, 4e-3))
        for dt in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)
    ]
    table = table_of(points, TIME, Objective("error"), settings=["variant", "dt"])
    orders = said(table, "convergence")[0].data["orders"]
    assert [each["order"] for each in orders] == pytest.approx([1, 4])
    decades = {each["error"]: each["setting"] for each in said(table, "decades")[0].data["decades"]}
    assert decades[1] == {"variant": "euler", "dt": 0.1}
    assert decades[1e-3] == {"variant": "rk4", "dt": 0.1}
    assert decades[1e-4] == {"variant": "rk4", "dt": 0.01}
    assert "Work and precision" in report_of(stored(tmp_path, [table])).read_text()


def test_the_interval_of_an_order_holds_the_truth():
    generator, steps = random.Random(0), [2.0**-k for k in range(8, 0, -1)]
    fits = [
        order_of(steps, [h**2 * generator.lognormvariate(0, 0.1) for h in steps])
        for _ in range(400)
    ]
    assert 0.92 < sum(abs(fit.slope - 2) <= fit.doubt for fit in fits) / 400 < 0.98
    assert order_of(steps, [1e-15] * 8) is None


@given(st.lists(st.integers(60, 3000), min_size=1, max_size=4))
def test_a_percentile_of_thinned_rounds_is_that_of_all_their_calls(counts):
    rounds = [[random.Random(k + n).expovariate(1) for k in range(n)] for n in counts]
    found = percentile([(thinned(calls), len(calls)) for calls in rounds], 0.95)
    calls = [call for each in rounds for call in each]
    assert sum(call <= found * 1.001 for call in calls) / len(calls) == pytest.approx(
        0.957, abs=0.011
    )


def test_the_shortfall_grows_with_the_distance():
    gaps = [conditions.shortfall("1 < x < 10 or x > 1000", {"x": x}) for x in (5, 11, 30, 900)]
    assert gaps[0] == 0 < gaps[1] < gaps[3] < gaps[2]


def test_best_takes_the_nearest_problem_and_asks_where_that_is_open(tmp_path):
    times = {("a", 100): 1, ("b", 100): 5, ("a", 10**4): 50, ("b", 10**4): 9}
    points = [({"variant": v, "n": n, "kind": "x"}, s) for (v, n), s in times.items()]
    results = stored(tmp_path, [made_up_table(points)])
    assert scalesweep.best(results, "made_up", n=900)["variant"] == "a"
    assert scalesweep.best(results, "made_up", n=1100, kind="x")["variant"] == "b"
    for problem, words in (
        ({}, "depends on n"),
        ({"m": 1}, "not 'm'"),
        ({"kind": "y"}, "nothing like"),
    ):
        with pytest.raises(LookupError, match=words):
            scalesweep.best(results, **problem)
    with pytest.raises(LookupError, match="has made_up"):
        scalesweep.best(results, "other")


@pytest.mark.filterwarnings("ignore:These results")
def test_between_two_sizes_best_gives_a_setting_that_was_right_at_both(tmp_path):
    wrong = {"error": 1.0}
    times = {"quick": (1, 2, 3), "middle": (2, 4, 6), "slow": (5, 10, 15)}
    faults = {("quick", 1000), ("middle", 10**5), ("slow", 10**5)}
    points = [
        ({"variant": variant, "n": n}, seconds, wrong if (variant, n) in faults else {})
        for variant, own in times.items()
        for n, seconds in zip((10, 1000, 10**5), own, strict=True)
    ]
    results = stored(tmp_path, [made_up_table(points)])
    advice = [scalesweep.best(results, n=n)["variant"] for n in (1, 10, 11, 1000, 10**6)]
    assert advice == ["quick", "quick", "middle", "middle", "quick"]
    with pytest.raises(LookupError, match="no setting was right at all of"):
        scalesweep.best(results, n=2000)


def test_any_column_and_the_phases_are_drawn(tmp_path):
    metrics = {"assemble": 200, "solve": 0.5}
    points = [({"threads": n}, 1 / n**0.5, {"metrics": metrics}) for n in (1, 2, 4)]
    asked = Presentation(plot=["solve", "efficiency", "solv"], phases=["assemble", "solve"])
    stored(tmp_path, [made_up_table(points, units={"assemble": "ms"})], presentation=asked)
    page = report_of(tmp_path).read_text()
    for words in ("solve against threads", "efficiency against", "The parts of each", "the rest"):
        assert words in page
    assert "no sweep has a column &#39;solv&#39;" in page


def test_a_limit_that_some_rounds_break_keeps_a_setting_out():
    rounds = [{"metrics": {"mem": value}} for value in (10, 900, 10)]
    points = [({"variant": "a"}, 1, *rounds), ({"variant": "b"}, 2, {"metrics": {"mem": 20}})]
    table = table_of(points, limits=["mem < 100"])
    assert column(table, "within_limits") == [False, True]
    assert "a (mem is 900 in some runs, " in said(table, "fastest")[0].text


def test_only_an_upper_bound_replaces_a_studys_limit_and_the_verdict_says_so():
    points = [
        ({"variant": v}, s, {"metrics": {"lat": x}}) for v, s, x in (("a", 1, 356), ("b", 2, 50))
    ]
    below, wider = (
        made_up_table(points, goal=Goal(limits=[limit]), limits={"lat": 100})
        for limit in ("lat > 1", "lat < 500")
    )
    assert column(below, "verdict")[1] == column(wider, "verdict")[0] == "best"
    assert "beyond the study's own limit of 100" in said(wider, "fastest")[0].text


@pytest.mark.parametrize(
    ("name", "winner"), [("score", "a"), ("steps", "a"), ("speed", "a"), ("n_per_second", "b")]
)
@pytest.mark.parametrize("losers", [{}, {"c": (0, 1)}])
def test_a_loser_does_not_change_who_wins_over_all_inputs(name, winner, losers):
    points = [
        ({"seed": seed, "variant": variant}, 1, {"metrics": {name: value}})
        for variant, values in ({"a": (1, 100), "b": (10, 10)} | losers).items()
        for seed, value in enumerate(values)
    ]
    (found,) = said(table_of(points, Objective(name, True), across=["seed"]), "overall")
    assert found.data["setting"] == {"variant": winner}


def test_a_method_may_diverge_and_an_exact_one_reaches_every_decade():
    errors = {"euler": lambda dt: dt, "unstable": lambda dt: 1e-5 / dt, "exact": lambda dt: 0}
    points = [
        ({"variant": name, "dt": dt}, 0.015 if name == "exact" else 1e-3 / dt, facts)
        for name, error in errors.items()
        for dt in (1e-1, 1e-2, 1e-3, 1e-4)
        for facts in [{"error": error(dt), "tolerance": 9}]
    ]
    table = table_of(points, TIME, Objective("error"), settings=["variant", "dt"])
    assert "for variant=unstable, which diverges" in said(table, "convergence")[0].text
    assert [o["order"] for o in said(table, "convergence")[0].data["orders"]] == pytest.approx(
        [1, -1]
    )
    points = [each for each in points if each[0]["variant"] != "unstable"]
    table = table_of(points, TIME, Objective("error"), settings=["variant", "dt"])
    assert said(table, "decades")[0].data["decades"][-1]["setting"]["variant"] == "exact"


def test_among_equals_by_the_first_objective_the_best_is_on_the_front():
    points = {name: ([1], {"score": 0.9, "size": size}) for name, size in (("a", 50), ("b", 5))}
    table = table_of(points, Objective("score", True), Objective("size"))
    assert column(table, "verdict")[1] == "best"


@pytest.mark.parametrize(
    ("new", "limit", "fails"), [(0.5, 0.8, True), (0.85, 0.8, True), (1.2, 0.8, False)]
)
def test_a_lower_bound_tells_a_comparison_that_more_is_better(new, limit, fails, tmp_path):
    old, now = (table_of({"a": (1, {"score": s})}, limits=[f"score > {limit}"]) for s in (0.9, new))
    old, now = (read_tables(stored(tmp_path / n, [t])) for n, t in (("old", old), ("new", now)))
    (change,) = compare(old, now, also=["score"])
    assert change.is_regression == fails
    assert next(iter(compare(old, now))).is_regression == (new < limit)


@pytest.mark.parametrize(
    ("name", "units", "verdicts"),
    [
        ("qps", {}, ["changed in qps", "changed in qps"]),
        ("qps", {"qps": "req/s"}, ["worse in qps", "better in qps"]),
        ("n_per_second", {}, ["worse in n_per_second", "better in n_per_second"]),
        ("wait", {"wait": "ms"}, ["better in wait", "worse in wait"]),
    ],
)
def test_a_column_without_a_direction_fails_a_comparison_either_way(
    name, units, verdicts, tmp_path
):
    tables = {str(value): table_of({"a": (1, {name: value})}, units=units) for value in (500, 50)}
    many, few = (
        read_tables(stored(tmp_path / folder, [table])) for folder, table in tables.items()
    )
    changes = [*compare(many, few, also=[name]), *compare(few, many, also=[name])]
    assert list(map(verdict_on, changes)) == verdicts
    assert [each.is_regression for each in changes] == ["better" not in each for each in verdicts]


def test_weak_scaling_is_held_to_a_limit_by_the_efficiency_in_its_column():
    points = [({"n": 100 * p, "threads": p}, seconds) for p, seconds in ((1, 1), (2, 1.1), (4, 4))]
    table = table_of(points, limits=["efficiency > 0.7"], axes=[["n", "threads"]])
    assert column(table, "efficiency") == pytest.approx([1, 1 / 1.1, 0.25])
    assert column(table, "within_limits") == [True, True, False]


def test_fewer_cores_do_not_make_up_for_a_lower_score():
    points = [({"threads": n}, [1], {"metrics": {"score": s}}) for n, s in ((1, 0.9), (2, 0.98))]
    assert column(table_of(points, Objective("score", True)), "verdict")[1] == "best"


def test_a_limit_on_efficiency_is_not_judged_on_a_busy_machine():
    points = [
        ({"threads": 1}, 1),
        ({"threads": 2}, 0.52),
        ({"threads": 4}, 0.9, {"flags": ["busy"]}),
    ]
    assert "may have held back 4 threads. Once" in headline(
        table_of(points, limits=["efficiency > 0.7"])
    )


def test_a_lower_bound_does_not_make_more_time_better(tmp_path):
    tables = {
        str(s): table_of({"a": (s, {"p": 1})}, Objective("p"), limits=["seconds > 0.1"])
        for s in (1, 2)
    }
    folders = [stored(tmp_path / name, [table]) for name, table in tables.items()]
    assert list(map(verdict_on, compare(*map(read_tables, folders)))) == ["slower"]
    with pytest.raises(ConfigError, match="compares two points"):
        of_folders(*folders, 0.1, ["efficiency"])


def test_values_that_are_not_positive_have_no_gain():
    table = table_of({"a": (1, {"score": -5}), "b": (1, {"score": 3})}, Objective("score", True))
    data = said(table, "fastest")[0].data
    assert (data["gain"], data["over"]["gain"]) == (None, None)


def test_machines_are_compared_over_all_inputs():
    tables = [
        replace(table_of(on_inputs({"a": times}), across=["seed"]), machine=name)
        for name, times in (("one", [0.9, 1.9]), ("two", [1.2, 0.5]))
    ]
    summaries = [summary_of(Words(table)) for table in tables]
    answer = joint_summary(gather(tables)[0], summaries).answer
    assert answer.sentence.startswith("Machine two leads: a total of 1.7 s, 1.6× as fast as one")
