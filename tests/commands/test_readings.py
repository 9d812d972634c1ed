"""From a command's kept output to its values, time and status."""

import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from made_up import made_up_round
from scalesweep.config.keys import sweep_model
from scalesweep.core import conditions
from scalesweep.core.points import Point
from scalesweep.core.report import Flaw
from scalesweep.core.rounds import CommandRun, PairedRatio, Transcript, status_of
from scalesweep.core.sweeps import Rules
from scalesweep.targets.command.refusals import reading_of
from scalesweep.worker.command.shell import kept_text, readable


def reading(**keys):
    return reading_of(sweep_model()(command="x", read={"v": r"v = (\S+)"}, **keys), ["n"])


def transcript(*values):
    runs = [CommandRun(wall_seconds=1, output=f"v = {value}") for value in values]
    return Transcript(runs=runs, calm=list(range(len(runs))), shared=len(runs))


def rounds(**values):
    """One heat. The wall clock saw no difference."""
    met = dict.fromkeys(values, PairedRatio(ratio=1, turns=1, busy=False, by_means=False))
    return {
        key: [
            made_up_round(
                Point(id=key, parameters={"n": 3}),
                1.0,
                error=None,
                transcripts={key: transcript(*printed)},
                rivals={other: paired_ratio for other, paired_ratio in met.items() if other != key},
            )
        ]
        for key, printed in values.items()
    }


def statuses(problem, tolerance=None, **keys):
    read = Rules(rounds=1, tolerance=tolerance, reading=reading(**keys)).read(problem)
    return [status_of(found, tolerance) for found in read.values()]


@pytest.mark.parametrize(
    ("output", "value"),
    [
        (b"v = 1\nv = 2\n", 2),
        (b"v = 1.5D+01", 15.0),
        (b"v = 0.15-100", 0.15e-100),
        (b"\x1b[1;32mv\x1b[0m = \x1b[31m0.5\x1b[0m\r\n", 0.5),
        (b"v = 1\rv = 2.5, and more \xff", 2.5),
        (b"v = 12345678901234567e3", "12345678901234567e3"),
        (b"v = 4071d982", "4071d982"),
        (b"v = 1234e567", "1234e567"),
        (b"v = 12b", "12b"),
        (b"v = 3d", "3d"),
        (b"v = ****", "****"),
    ],
)
def test_a_value_as_programs_print_it(output, value):
    found = read_one(readable(output), {"v": r"v = (\S+)"}).metrics
    assert repr(found) == repr({"v": value})


def test_the_last_match_survives_in_an_output_too_long_to_keep():
    noise = b"some other line\n" * 200_000
    text = kept_text(io.BytesIO(b"v = 1\n" + noise + b"v = 2\n" + noise + b"end"), [r"v = (\S+)"])
    assert len(text) < 2e6
    assert text.endswith("end")
    assert read_one(text, {"v": r"v = (\S+)"}).metrics == {"v": 2}


def test_ratios_come_from_the_programs_clock_and_a_references_too():
    problem = rounds(a=[10, 20, 10], b=[30, 60, 30])
    (own,) = problem["a"]
    with_reference = own.transcripts | {"reference": transcript(5, 10, 5)}
    problem["a"] = [
        replace(own, transcripts=with_reference, rivals=own.rivals | {"reference": None})
    ]
    read = Rules(rounds=1, reading=reading(time="v", time_unit="ms")).read(problem)
    (a,), (b,) = read.values()
    assert (a.seconds, b.seconds, a.metrics["wall_seconds"]) == (0.01, 0.03, 1.0)
    assert (b.rivals["a"].ratio, a.rivals["reference"].ratio) == pytest.approx((3, 2))
    assert statuses(rounds(a=[0]), time="v")[0][0] == "error"


def test_require_holds_in_every_run():
    found = statuses(rounds(a=[1, 2], b=[1, 4, 1], c=["NaN"], d=["***"]), require="v < n")
    assert [status for status, _ in found] == ["ok"] + ["inaccurate"] * 3
    assert found[1][1] == "require: v < n does not hold, with n=3, v=4."


def test_agree_goes_by_the_plain_setting():
    problem = rounds(plain=[2.0], broken=[-1.0], close=[2 + 1e-12], off=[2.0, 2.001], nan=["nan"])
    found = [status for status, _ in statuses(problem, agree="v", require="not v < 0")]
    assert found == ["ok", "inaccurate", "ok", "inaccurate", "inaccurate"]
    assert statuses(problem, 0.01, agree="v", require="not v < 0")[3] == ("ok", "")
    assert statuses(rounds(a=[10**15], b=[10**15 + 1]), agree="v")[1][0] == "inaccurate"
    assert "Unchecked" in statuses(rounds(a=[1]), agree="v")[0][1]


@pytest.mark.parametrize("plain", [[-1], ["nan"], [1, 2]])
def test_without_the_plain_answer_the_others_must_all_agree(plain):
    rules = Rules(rounds=1, reading=reading(agree="v", require="not v < 0"))
    for first, flaws in ((42, {}), (0, {Flaw.DISPUTED: ""})):
        _, *others = rules.read(rounds(plain=plain, first=[first], b=[42], c=[42])).values()
        assert [(status_of(own, None)[0], own[0].flaws) for own in others] == [("ok", flaws)] * 3


@pytest.mark.parametrize("printed", ["Infinity", "-inf", "NaN", "********"])
def test_runs_that_all_blew_up_do_not_agree(printed):
    for status, message in statuses(rounds(a=[printed], b=[printed]), agree="v"):
        assert status == "inaccurate"
        assert "no finite number" in message


def test_a_value_named_like_the_wall_time_keeps_its_name():
    sweep = sweep_model()(command="x", read={"wall_seconds": r"v = (\S+)"}, time="wall_seconds")
    ((found,),) = Rules(rounds=1, reading=reading_of(sweep, [])).read(rounds(a=[7])).values()
    assert found.metrics == {"wall_seconds": 7, "scalesweep_wall_seconds": 1}


@pytest.mark.parametrize("text", ["x.real > 0", "open('f') > 0", "x = 1", "x + 1", "[x][0] > 1"])
def test_a_condition_is_arithmetic_and_nothing_more(text):
    with pytest.raises(ValueError, match=r"condition|compares nothing"):
        conditions.names_used(text)


def read_one(output, read, **keys):
    sweep = sweep_model()(command="x", read=read, **keys)
    runs = Transcript(runs=[CommandRun(wall_seconds=1, output=output)], calm=[0], shared=1)
    found = made_up_round(Point(id="a", parameters={}), 1.0, error=None, transcripts={"a": runs})
    return Rules(rounds=1, reading=reading_of(sweep, [])).read_alone(found)


@pytest.mark.parametrize(
    ("printed", "seconds"),
    [
        ("58.70s", 58.7),
        ("950 ms", 0.95),
        ("2m 3.20s", 123.2),
        ("0m1,50s", 1.5),
        ("1 hour, 2 minutes", 3720),
        ("0:01:02", 62),
        ("1:02.5", 62.5),
        ("1-00:00:01", 86401),
        ("1.5e3 µs.", 0.0015),
        ("12 MSEC", 0.012),
        ("250", 0.25),
        ("0,75", 0.00075),
        ("18,794.12", 18.79412),
        ("1,234", "ambiguous"),
        ("1,234 s", "ambiguous"),
        ("3 s 2 m", "a duration such as"),
        ("5 MB", "a duration such as"),
        ("0 s", "a duration such as"),
    ],
)
def test_a_time_may_bring_its_own_unit(printed, seconds):
    found = read_one(f"took {printed}", {"t": "took (.+)"}, time="t", time_unit="ms")
    if isinstance(seconds, str):
        assert (found.status, seconds in found.message) == ("error", True)
    else:
        assert (found.seconds, found.metrics["t"]) == pytest.approx((seconds, 1000 * seconds))


@given(st.integers(10**3, 10**12), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_a_number_reads_the_same_in_any_locale(whole, marks):
    printed = f"{whole:,}.25".translate(str.maketrans(",.", marks))
    assert read_one(f"v = {printed}", {"v": "= (.+)"}, require="v > 0").metrics["v"] == whole + 0.25


def test_an_ambiguous_number_is_no_wrong_answer_and_text_stays_text():
    assert read_one("v = 1,234", {"v": "= (.+)"}, require="v > 0").status == "error"
    found = read_one("v = 1,234", {"v": "= (.+)"})
    assert (found.status, found.metrics["v"], "ambiguous" in found.message) == ("ok", "1,234", True)
    assert read_one("v = 2,4", {"v": "= (.+)"}, require="v == '2,4'").error == 0
    assert [status for status, _ in statuses(rounds(a=["0,75"], b=["0.75"]), agree="v")] == [
        "ok"
    ] * 2


@pytest.mark.parametrize(
    ("take", "value"),
    [
        ("first", 2),
        ("last", 4),
        ("sum", 16),
        ("min", 1),
        ("MAX", 9),
        ("median", 3),
        ("all", "2, 9, 1, 4"),
    ],
)
def test_take_chooses_among_the_matches(take, value):
    assert (
        read_one("v=2 v=9 v=1 v=4", {"v": {"pattern": r"v=(\d)", "take": take}}).metrics["v"]
        == value
    )


@pytest.mark.parametrize(
    ("output", "take", "condition", "status"),
    [
        ("v=FAILED v=PASSED", None, "v == 'PASSED'", "inaccurate"),
        ("v=FAILED v=PASSED", "last", "v == 'PASSED'", "ok"),
        ("v=FAILED v=PASSED", "all", "v == 'PASSED'", "inaccurate"),
        ("v=PASSED v=PASSED", None, "v == 'PASSED'", "ok"),
        ("v=9 v=3 v=0.1", None, "v < 1", "ok"),
        ("v=0.1 v=3 v=0.1", None, "v < 1", "ok"),
        ("v=-nan v=0", None, "v < 1", "inaccurate"),
        ("v=1 v=oops", "sum", "v < 9", "error"),
        pytest.param("v=1\n" * 50_000 + "[left out]\nv=1", "sum", "v > 0", "error", id="cut"),
    ],
)
def test_an_earlier_match_that_fails(output, take, condition, status):
    found = read_one(output, {"v": {"pattern": r"v=(\S+)", "take": take}}, require=condition)
    assert status_of([found], None)[0] == status


def test_a_nan_in_the_middle_of_a_long_output_is_kept():
    steps = b"some other line, v = 1\n" * 100_000
    text = kept_text(io.BytesIO(steps + b"v = NaN\n" + steps), [r"v = (\S+)"])
    assert "is NaN" in read_one(text, {"v": r"v = (\S+)"}, require="v < 2").message


@pytest.mark.parametrize(
    ("output", "seconds"),
    [
        ("t 7 msec", 7e-3),
        ("t 7 usec", 7e-6),
        ("t 7 steps", 7e-6),
        ("t 7 h=2", 7e-6),
        ("t 2 (min)", 120),
        ("t 1 s t 1 s t 3 s", 3),
        ("t 5 t 1", None),
        ("t 3 t 3", None),
    ],
)
def test_a_clock_goes_by_its_printed_unit_and_must_only_rise(output, seconds):
    found = read_one(output, {"t": r"t (\d+)"}, time="t", time_unit="us")
    assert found.seconds == (seconds and pytest.approx(seconds))
    assert ("`take: sum`" in found.message) == (seconds is None)


@pytest.mark.parametrize(
    ("printed", "unit", "value", "column_unit"),
    [
        ("14.5 GB/s", "", 14.5e9, "B/s"),
        ("14.5 GB/s", "MB/s", 14500, "MB/s"),
        ("2KiB", "", 2048, "B"),
        ("8 Mbit/s", "MB/s", 1, "MB/s"),
        ("80 Mbps", "", 1e7, "B/s"),
        ("1,5 kB", "", 1500, "B"),
        ("3 GFLOPS", "MFLOP/s", 3000, "MFLOP/s"),
        ("950 ms", "", 0.95, "s"),
        ("3 passed", "", "3 passed", None),
    ],
)
def test_sizes_and_rates_are_converted(printed, unit, value, column_unit):
    found = read_one(f"v = {printed}", {"v": {"pattern": "= (.+)", "unit": unit}})
    assert (found.metrics["v"], found.printout.units.get("v")) == (value, column_unit)


@pytest.mark.parametrize(
    ("words", "differ"),
    [
        (["MB/s", "GB/s"], True),
        (["MB", "MiB"], True),
        (["ms", "s"], True),
        (["k", ""], True),
        (["ktokens/s", "tokens/s"], True),
        (["s", "seconds", ""], False),
        (["file", "files"], False),
        (["MB/s"], False),
    ],
)
def test_words_that_are_other_units(words, differ):
    assert reading().are_other_units(words) is differ
