"""Runs that mislead are named in the verdict, and no number comes from nowhere."""

import re

import pytest

import scalesweep
from scalesweep.analysis.table import read_tables
from scalesweep.present.summary import summary_of
from scalesweep.present.words import Words
from support import RACING

KERNELS = """
import random, time
from scalesweep import Trial

def two_modes(variant):
    draw = random.Random(0).random
    seconds = lambda _: 2.3e-4 if variant == "a" else 3.9e-4 if draw() < 0.35 else 2e-4
    return Trial(run=lambda: time.sleep(1e-3), seconds=seconds)

def heartbeat(variant):
    last = []
    def run():
        if variant == "a" and last and time.monotonic() - last[-1] > 0.15:
            raise RuntimeError("heartbeat lost")
        time.sleep(0.002 if variant == "a" else 0.2)
        last.append(time.monotonic())
    return Trial(run=run)

def prepare(case: str, variant: str = "a") -> Trial:
    return globals()[case](variant)
"""


def outcome(project, sweep, **measure):
    """The headline, and each variant's row."""
    project.write("kernels.py", KERNELS)
    sweep = {"grid": {"variant": ["a", "b"]}} | sweep
    project.configure({"s": sweep}, measure={"seconds": 0.1, "rounds": 1} | measure)
    project.run()
    return headline(project), project.summary().set_index("variant")


def headline(project):
    return summary_of(Words(read_tables(project.folder / "results")[0])).answer.headline


@pytest.mark.parametrize(
    ("case", "flagged", "flag", "words", "best"),
    [
        ("two_modes", "b", "two modes", "two modes: 200 µs, and 390 µs", "a"),
        ("heartbeat", "a", "failed among rivals", "heartbeat lost", "a"),
    ],
)
def test_a_study_that_misleads(project, case, flagged, flag, words, best):
    said, rows = outcome(project, {"study": "kernels.py", "fixed": {"case": case}})
    assert re.match(f"(Use|The leader is) {best}", said)
    assert re.search(f"Warning on variant={flagged}: .*{words}", said)
    assert flag in rows["timing_flags"][flagged]


CLOCKED = {"read": {"t": r"took (\S+)"}, "time": "t", "time_unit": "ms"}


@pytest.mark.parametrize(
    ("a", "b", "keys", "words"),
    [
        ("sleep 0.02; echo took 20", "sleep 0.1; echo took 0.1", CLOCKED, "clocks contradict"),
        ("sleep 0.03", "[ -e done ] || { sleep 0.01; touch done; }", {"before": "rm -f done"}, ""),
        ("sleep 0.03", "true & wait", {}, ""),
        ("sleep 0.03", "true", {"before": "sleep 0.2 &"}, ""),
    ],
)
def test_a_command_that_misleads(project, a, b, keys, words):
    project.write("a.sh", a)
    project.write("b.sh", b)
    said, _ = outcome(project, {"command": "bash {variant}.sh", **keys})
    assert re.match("(Use|The leader is) b", said)
    warned = re.findall("Left out|contradict", said)
    assert words in said and bool(warned) == bool(words)


@pytest.mark.system
def test_before_and_after_surround_each_run_and_are_not_timed(project):
    sweep = {
        "before": "sleep 0.2; echo {variant} > {scratch}/given; echo before >> {variant}.log",
        "command": "echo $(cat {scratch}/given) >> {variant}.log; echo v=1 >out; [ {variant} = a ]",
        "after": "rm out; echo after >> {variant}.log",
        "read": {"v": {"pattern": "v=(.)", "file": "out"}},
    }
    _, rows = outcome(project, sweep, paired=False)
    lines = (project.folder / "a.log").read_text().split()
    assert lines == ["before", "a", "after"] * (len(lines) // 3)
    assert (rows["v"]["a"], rows["seconds"]["a"] < 0.2) == (1, True)
    assert (project.folder / "b.log").read_text().split() == ["before", "b", "after"]
    assert project.run() == []
    _, rows = outcome(project, sweep | {"before": "echo no room; exit 3"})
    assert set(rows["message"]) == {"before: exit code 3. The output ends with:\nno room"}


@pytest.mark.system
def test_a_program_gets_its_heats_seed_unless_the_sweep_sets_one(project, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    project.write(
        "k.py",
        """
        import os
        from scalesweep import Trial
        def prepare(variant="a"):
            return Trial(run=int, metrics=lambda _: {"seed": os.environ["PYTHONHASHSEED"]})
    """,
    )
    command = {"command": "echo {variant} $PYTHONHASHSEED", "read": {"seed": r" (\d+)"}}
    for sweep in ({"study": "k.py"}, command):
        assert outcome(project, sweep)[1]["seed"].nunique() == 1
        assert set(outcome(project, sweep | {"env": {"PYTHONHASHSEED": "7"}})[1]["seed"]) == {7}


@pytest.mark.system
def test_two_problems_that_the_verdict_compares_take_turns_and_keep_their_results(project):
    sweep = {"command": "echo took {n}", "size": "n", **CLOCKED}
    project.configure({"s": sweep | {"grid": {"n": [1, 2, 3]}}}, measure=RACING)
    project.run()
    assert "from 1 ms with n=1 to 3 ms with n=3, a factor of 3 (±" in headline(project)
    first, middle, last = project.summary()["measured_rounds"]
    assert (min(first, last) >= 3, middle) == (True, 1)
    project.configure({"s": sweep | {"grid": {"n": [1, 2, 3, 4]}}}, measure=RACING)
    assert len({path.name.split(".")[0] for path in project.run()}) == 1
    assert project.summary()["measured_rounds"].iloc[-1] >= 3


@pytest.mark.system
@pytest.mark.parametrize(
    "fixed",
    [
        {"study": "nbody", "fixed": {"bodies": 300, "steps": 2, "threads": 2}},
        {"study": "gpe", "fixed": {"shape": 16, "steps": 2}},
    ],
)
def test_a_later_round_reuses_what_the_first_compiled(project, fixed):
    project.configure({"s": fixed}, measure={"seconds": 0.01, "rounds": 2})
    stores = project.run(cores=2)
    first, second = (scalesweep.open_point(path).attrs for path in stores)
    assert (first["reused_compiled"], second["reused_compiled"]) == (False, True)
    assert first["error"] == second["error"]
    (row,) = project.summary().itertuples()
    assert (row.status, row.compile_seconds) == ("ok", pytest.approx(first["compile_seconds"]))
    assert not list(project.folder.glob("results/.partial/*"))


@pytest.mark.system
def test_points_share_a_kernel_and_each_gives_the_compiling_that_a_user_would_wait_for(project):
    sweep = {"study": "nbody", "fixed": {"steps": 2}, "grid": {"bodies": [100, 200]}}
    project.configure({"s": sweep}, measure={"seconds": 0.01, "rounds": 1})
    rounds = [scalesweep.open_point(path).attrs for path in project.run()]
    sharer, compiler = sorted(rounds, key=lambda found: found["first_call_seconds"])
    assert sharer["first_call_seconds"] < compiler["compile_seconds"] / 2
    assert sharer["compile_seconds"] == pytest.approx(compiler["compile_seconds"], rel=0.3)
