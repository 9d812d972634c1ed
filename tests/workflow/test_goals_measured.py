"""Objectives, limits and many inputs, in whole runs."""

import json
import subprocess
import sys

import pytest

import scalesweep
from projects import Repository

AUTO = {"seconds": 0.01}
MODEL = r"""awk 'BEGIN { print "t", {batch} / {speed} + 1; print "rate", {batch} / ({batch} + 5);
print "size", ({batch} - 7) ^ 2 + {speed} }'"""
READ = {name: rf"{name} (\S+)" for name in ("t", "rate", "size")}


def model(**keys):
    usual = {"command": MODEL, "read": READ, "time": "t", "time_unit": "ms", "settings": ["batch"]}
    return usual | keys


def findings(project, kind):
    found = json.loads((project.folder / "results/findings.json").read_text())["sweeps"]
    return {name: [each for each in said if each["kind"] == kind] for name, said in found.items()}


def test_changing_the_objective_measures_only_what_the_verdict_needs(project):
    sweep = model(grid={"batch": [1, 7, 20]}, fixed={"speed": 1})
    project.configure({"s": sweep}, measure=AUTO)
    project.run()
    for keys, batch in (({"maximize": "rate"}, 20), ({"minimize": "size"}, 7)):
        project.configure({"s": sweep | keys}, measure=AUTO)
        assert project.run() == []
        assert scalesweep.best(project.folder / "results") == {"batch": batch, "threads": 1}
    project.configure({"s": sweep | {"maximize": "rate", "limits": "t < 10"}}, measure=AUTO)
    assert project.run() == []
    assert json.loads(project.cli("best", "s"))["batch"] == 7
    project.configure({"s": sweep | {"limits": "size < 0.5"}}, measure=AUTO)
    project.run()
    assert "The nearest is batch=7" in project.cli("best", "results", "s", code=1)


def test_a_printed_rate_is_paired_turn_by_turn(project):
    """The machine's speed doubles or halves after every nine runs."""
    line = "echo x >> runs; echo rate $(( {gain} * (1 + $(wc -l < runs) / 9 % 2) ))"
    sweep = {"command": line, "read": {"rate": READ["rate"]}, "maximize": "rate"}
    project.configure(
        {"s": sweep | {"grid": {"gain": [100, 110]}, "settings": "gain"}}, measure={"seconds": 0.15}
    )
    project.run()
    summary = project.summary()
    assert summary["verdict"].tolist() == ["slower", "best"]
    assert summary["relative"][0] == pytest.approx(1.1, rel=0.01)


@pytest.mark.system
def test_a_search_and_a_find_go_by_all_inputs_and_a_search_explores_a_front(project):
    grid = {"batch": {"from": 1, "to": 12, "step": 1}, "speed": [1, 2]}
    sweeps = {
        "search": model(
            grid=grid, across="speed", maximize="rate", limits="t < 9.5", search={"points": 12}
        ),
        "find": model(grid=grid, across="speed", limits="t < 9.5", find={"largest": "batch"}),
        "front": model(
            grid=grid, where="speed == 1", minimize=["size"], maximize="rate", search={"points": 12}
        ),
    }
    project.configure(sweeps, measure={"seconds": 0, "rounds": 1})
    project.run(report=True)
    assert findings(project, "overall")["search"][0]["data"]["setting"] == {"batch": 8}
    assert findings(project, "found")["find"][0]["data"]["value"] == 8
    assert "With batch=9, speed=1" in findings(project, "found")["find"][0]["text"]
    front = findings(project, "pareto")["front"][0]["data"]["settings"]
    assert [each["batch"] for each in front] == list(range(7, 13))
    assert project.run() == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"maximize": "raet"}, "maximize: 'raet' is no column. Did you mean 'rate'?"),
        ({"limits": "siez < 3"}, "limits: 'siez' is no column"),
        ({"maximize": "speedup"}, "Use `minimize: seconds`"),
        ({"maximize": "rate", "minimize": "rate"}, "under both"),
        ({"across": "sped"}, "across: 'sped' is not swept. Did you mean 'speed'?"),
        ({"across": "batch"}, "is a setting"),
        ({"limits": "size = 3"}, "not a condition"),
    ],
)
def test_a_goal_that_cannot_be_meant_is_refused(project, keys, words):
    project.configure({"s": model(grid={"batch": [1, 2], "speed": [1, 2]}, **keys)})
    project.run(succeeds=False)
    assert words in project.output
    assert not project.stores()


STALLS = """
import itertools, time
from scalesweep import Trial

def prepare(variant: str = "even"):
    calls = itertools.count()
    usual, slow = {"even": (2e-3, 2e-3), "stalls": (1e-3, 0.03), "slow": (0.1, 0.1)}[variant]
    return Trial(lambda: time.sleep(slow if next(calls) % 12 == 5 else usual))
"""


RARELY_STALLS = """
import itertools, time
from scalesweep import Trial

def prepare():
    calls = itertools.count()
    return Trial(lambda: next(calls) % 50 == 49 and time.sleep(2e-3))
"""


def test_a_percentile_takes_enough_single_calls_also_of_points_that_are_stored(project):
    project.write("stalls.py", STALLS)
    sweep = {"study": "stalls.py", "grid": {"variant": ["even", "stalls", "slow"]}}
    project.configure({"s": sweep})
    project.run()
    assert project.summary()["p95_seconds"].isna().all()
    project.configure({"s": sweep | {"limits": "p95_seconds < 0.025"}})
    assert len(project.run()) == 2
    summary = project.summary()
    assert summary["within_limits"].tolist() == [True, False, False]
    assert summary["p95_seconds"][1] > 0.03 > summary["seconds"][1]
    assert summary["p99_seconds"].isna().all()
    assert (summary["cpu_seconds"] < summary["seconds"] / 2).all()
    assert project.run() == []


def test_the_percentile_of_a_quick_kernel_is_not_that_of_its_batches(project):
    project.write("k.py", RARELY_STALLS)
    sweep = {"study": "k.py", "limits": "p99_seconds < 1"}
    project.configure({"s": sweep})
    project.run()
    (row,) = project.summary().to_dict("records")
    assert row["p95_seconds"] < 2e-4 < 2e-3 < row["p99_seconds"]


def test_cold_has_its_own_id_and_stands_beside_the_warm_sweep(project):
    project.write("k.py", "from scalesweep import Trial\ndef prepare(): return Trial(lambda: 1)")
    sweeps = {"warm": {"study": "k.py"}, "cold": {"study": "k.py", "measure": {"cold": True}}}
    sweeps["line"] = {"command": "true", "measure": {"cold": True}}
    project.configure(sweeps)
    project.run(report=True)
    summary = project.summary()
    assert summary["id"].nunique() == 3
    assert summary["peak_memory_mb"][1] == pytest.approx(summary["peak_memory_mb"][0], abs=5)
    assert (
        scalesweep.open_point(project.folder / summary["store"][1]).attrs["calls_per_sample"] == 1
    )
    assert "caches=warm" in (project.folder / "results/report.html").read_text()


def test_best_imports_no_library(project):
    project.configure({"s": model(grid={"batch": [1]}, fixed={"speed": 1})})
    project.run()
    code = "import scalesweep, sys; scalesweep.best(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=project.folder, text=True)
    assert not {"numpy", "pydantic", "scalesweep.core"} & set(modules.split())


HOLDS = """
from scalesweep import Trial
def prepare():
    held = bytearray(b"x") * {megabytes}_000_000
    return Trial(lambda: held[0], expected=lambda: 120, metrics=lambda _: {{"score": {score}}})
"""


@pytest.mark.needs("git")
def test_a_comparison_reports_memory_and_the_objective_and_fails_on_them_if_asked(tmp_path):
    project = Repository(tmp_path)
    project.commit("Lean", {"k.py": HOLDS.format(megabytes=1, score=10)})
    project.write("k.py", HOLDS.format(megabytes=200, score=20))
    project.configure({"s": {"study": "k.py", "maximize": "score"}})
    said = project.against("main", "--margin", "3", "--also", "score", code=0)
    assert "peak_memory_mb goes from" in said
    assert "1 worse in peak_memory_mb" in project.against(
        "main", "--margin", "3", "--also", "peak_memory_mb", code=1
    )
    assert "Did you mean 'score'" in project.against(
        "main", "--margin", "3", "--also", "scor", code=2
    )

    project.configure(
        {"s": {"study": "k.py", "maximize": "score", "revisions": ["main", "working"]}}
    )
    project.run(report=True, measure={"seconds": 0.01, "rounds": 2})
    assert (
        "working against main: better in score. score goes from 10 to 20, 2×"
        in project.said("step")[0]["text"]
    )


@pytest.mark.system
@pytest.mark.parametrize("study", ["nbody", "gpe"])
def test_the_largest_step_within_a_drift_can_be_asked_of(study, project):
    fixed = {
        "nbody": {"bodies": 8, "softening": 0.3, "variant": "pow"},
        "gpe": {
            "shape": 32,
            "variant": "numpy",
            "potential": "zero",
            "initial": "vortex_pair",
            "splitting": "strang",
        },
    }
    sweep = {"study": study, "fixed": fixed[study] | {"duration": 0.4}, "outputs": "none"}
    sweep |= {"grid": {"dt": [0.1, 0.02, 0.004, 0.0002]}, "limits": "energy_drift < 1e-6"}
    project.configure({"s": sweep | {"find": {"largest": "dt"}}})
    project.run()
    summary, found = project.summary(), scalesweep.best(project.folder / "results")["dt"]
    assert found == summary["dt"][summary["energy_drift"] < 1e-6].max() < 0.1
