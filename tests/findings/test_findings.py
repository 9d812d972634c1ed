import re
from dataclasses import replace

import numpy as np
import pytest

from made_up import HOST, made_up_table
from scalesweep.analysis.ceilings import Ceilings
from scalesweep.core.rounds import PairedRatio
from scalesweep.present.health import health
from scalesweep.present.summary import findings_of
from scalesweep.present.words import Words
from scalesweep.stats.laws import fit_law

MACHINE = Ceilings(
    "Test CPU",
    [1, 2],
    [1e3, 1e9],
    [[100e9, 10e9], [200e9, 20e9]],
    [50e9, 100e9],
    [100e9, 200e9],
    [0, 1e-6],
)


def found(kind, points, **facts):
    table = made_up_table(points, **facts)
    said = findings_of(Words(table), [MACHINE])
    return [statement for statement in said if statement.kind == kind]


def test_only_correct_settings_of_one_problem_are_ranked():
    times = {"plain": 8, "good": 2, "close": 2.05, "wrong": 1}
    points = [
        ({"size": n, "variant": v}, n * t, {"error": float(v == "wrong")})
        for n in (1, 100)
        for v, t in times.items()
    ]
    small, large = found("fastest", points)
    assert large.data["problem"] == {"size": 100}
    assert small.data["setting"] == large.data["setting"] == {"variant": "good"}
    assert large.data["gain_low"] < large.data["gain"] == pytest.approx(4)
    assert large.data["tied"] == [{"variant": "close"}]


def test_one_bad_round_disqualifies_and_unchecked_is_not_called_correct():
    flaky = ({"variant": "flaky"}, [1, 1, 1], {}, {"error": 1.0}, {})
    assert [r.error for r in made_up_table([flaky]).results[0].rounds] == [0, 1, 0]
    assert found("fastest", [flaky, ({"variant": "a"}, 2)])[0].data["setting"] == {"variant": "a"}
    (nothing,) = found("fastest", [({"variant": "a"}, 1, {"status": "timeout"})])
    assert not nothing.supported
    (unchecked,) = found(
        "fastest", [({"variant": v}, t, {"error": None}) for v, t in (("a", 2), ("b", 1))]
    )
    assert "unchecked" in unchecked.text
    assert "correct" not in unchecked.text


def test_one_step_is_never_the_fastest():
    points = [({"steps": n}, n, {"metrics": {"drift": 0.5 / n**2}}) for n in (1, 4, 16, 64)]
    facts = {"settings": ["steps"], "approximations": ["steps"], "limits": {"drift": 0.005}}
    assert found("fastest", points, **facts)[0].data["setting"] == {"steps": 16}
    assert "Sweep finer values of steps" in found("fastest", points[:2], **facts)[0].text


def test_the_pareto_front_leaves_out_what_is_beaten_twice():
    points = [
        ({"dtype": name}, t, {"error": e, "tolerance": 1})
        for name, t, e in (("a", 1, 0.1), ("b", 2, 0.2), ("c", 3, 0.01))
    ]
    assert [key[-1] for key in found("pareto", points)[0].data["front"]] == ["0", "2"]


def test_error_against_time_is_of_the_limit_that_binds():
    points = [({"h": h}, 1 / h, {"metrics": {"drift": 1e-9, "force": h / 3}}) for h in (1, 2, 4)]
    facts = {"settings": ["h"], "approximations": ["h"], "limits": {"drift": 1, "force": 1}}
    assert found("pareto", points, **facts)[0].data["error"] == "force"


def test_amdahl_and_weak_scaling():
    (strong,) = found("strong_scaling", [({"threads": p}, 0.2 + 0.8 / p) for p in (1, 2, 4, 8)])
    assert strong.data["serial_share"] == pytest.approx(0.2)
    assert strong.data["efficiencies"][-1] == pytest.approx(1 / 0.3 / 8)
    zipped = [({"size": 100 * p, "threads": p}, t) for p, t in ((1, 1), (4, 1.25))]
    assert found("weak_scaling", zipped, axes=[["size", "threads"]])[0].data[
        "efficiencies"
    ] == pytest.approx([1, 0.8])


def test_the_size_from_which_threads_pay():
    points = [
        ({"size": n, "threads": p}, n / p + 50 * (p > 1))
        for n in (10, 100, 1000, 10000)
        for p in (1, 2)
    ]
    (finding,) = found("thread_threshold", points)
    assert (finding.data["hurt_at"], finding.data["help_from"]) == ([10], 1000)


def test_a_gain_from_a_process_pool_counts_though_the_parent_stays_idle():
    points = [
        ({"size": n, "threads": p}, n / p, {"cpu_ratio": 0.01}) for n in (1, 9) for p in (1, 8)
    ]
    assert found("thread_threshold", points)[0].data["help_from"] == 1
    assert found("fastest", points)[1].data["tied"] == []
    (strong, _) = found("strong_scaling", points)
    assert re.search(r"8× \(.*\) the speed of 1, an efficiency of 100% \(.*\)\.$", strong.text)


def test_a_kernel_that_pauses_is_not_recommended_on_its_median():
    pausing = ({"variant": "pausing"}, 1, {"mean_seconds": 11, "flags": ["pauses"]})
    (finding,) = found("fastest", [pausing, ({"variant": "steady"}, 2)])
    assert finding.data["setting"] == {"variant": "steady"}
    assert "its median is 1 s but its mean is 11 s" in finding.text


def test_a_time_is_the_points_own_and_a_ratio_that_disagrees_with_it_is_named():
    def beside_the_first(ratio):
        paired_ratio = PairedRatio(ratio=ratio, turns=20, busy=False, by_means=False)
        return {"rivals": {"p730": paired_ratio}}

    points = [({"variant": "a"}, [2, 2, 1]), ({"variant": "b"}, [1.8], beside_the_first(2.5))]
    table = made_up_table(points, "s")
    best, other = table.results
    assert (table.standing(best).verdict, table.standing(other).verdict) == ("best", "slower")
    assert (best.seconds, other.seconds) == pytest.approx((2, 1.8), rel=0.011)
    assert "time and ratio disagree" in table.flags(other)
    said = findings_of(Words(table))[0].text
    assert "2.5× as fast as b (from one round). The two were last measured at different" in said


def test_exponent_and_a_prediction_that_is_withheld_when_it_fails_its_test():
    square = [({"size": n}, 1e-6 * n**2) for n in (10, 20, 40, 80)]
    assert found("size_exponent", square)[0].data["exponent"] == pytest.approx(2)
    assert found("prediction", square)[0].data["seconds"] == pytest.approx(1e-6 * 160**2, 0.02)
    bending = [({"size": n}, 1e-6 * n**2) for n in (1, 10, 100, 1000, 10_000)]
    assert not found("prediction", [*bending, ({"size": 100_000}, 4e3)])[0].supported
    assert not found("size_exponent", [*square, ({"size": 160}, 1)])


@pytest.mark.parametrize(("count", "overhead"), [(4, 0), (4, 30), (6, 3), (6, 300)])
def test_the_exponents_interval_covers_with_any_overhead(count, overhead):
    sizes, generator = 10.0 * 2 ** np.arange(count), np.random.default_rng(0)
    times = (overhead + sizes**1.5) * generator.lognormal(0, 0.03, (1000, count))
    laws = [fit_law(sizes, each) for each in times]
    assert 0.93 <= np.mean([abs(law.exponent - 1.5) <= law.doubt for law in laws]) < 0.995


def test_an_overhead_does_not_flatten_the_law_and_three_sizes_give_none():
    points = [({"size": n}, 1e-4 + 1e-8 * n**2) for n in (10, 32, 128, 256, 1024)]
    (law,) = found("size_exponent", points)
    assert (law.data["exponent"], law.data["overhead"]) == pytest.approx((2, 1e-4), rel=1e-3)
    assert not found("size_exponent", points[2:])


def test_a_sweep_gets_no_advice_on_what_it_did_not_ask():
    for kind in ("strong_scaling", "size_exponent", "ceiling"):
        assert not found(kind, [({"variant": "a"}, 1)])


def test_shares_use_the_right_cache_level_and_flag_the_impossible():
    def share(working_set, **counts):
        return found("ceiling", [({"threads": 2}, 1, {"working_set_bytes": working_set} | counts)])[
            0
        ]

    assert "50% of the memory ceiling" in share(2e9, bytes_moved=10e9).text
    assert "5% of the memory ceiling" in share(1e6, bytes_moved=10e9).text
    assert "80% of the arithmetic" in share(2e9, operations=80e9, all_double=True).text
    assert "40% of the arithmetic" in share(2e9, operations=80e9, tolerance=1e-12).text
    assert "150%" in share(2e9, bytes_moved=30e9).text
    assert not share(2e9, bytes_moved=30e9).supported


def test_costs_are_explained():
    points = [
        ({"variant": "a"}, 3),
        ({"variant": "b"}, 1, {"compile_seconds": 9, "return_seconds": 0.01}),
    ]
    assert found("compile", points)[0].data["calls_to_repay"] == 5
    assert found("early_return", points)[0].data["ratio"] == pytest.approx(100)


def test_health():
    odd = replace(HOST, processor="Other CPU", devices=8, simulated_devices=True)
    table = made_up_table(
        [
            ({"n": 1}, [1, 2]),
            ({"n": 2}, [1, 1], {"machine": odd}),
            ({"n": 3}, 1, {"status": "crashed"}),
        ]
    )
    assert [finding.kind for finding in health([table])] == [
        "failed",
        "noisy",
        "simulated",
        "mixed_hardware",
    ]
