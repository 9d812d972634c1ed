"""`scalesweep.run`, as a script or a notebook calls it."""

import importlib.util
import os
import py_compile
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import scalesweep
from projects import Project
from scalesweep.config.errors import ConfigError
from scalesweep.store.format import StoreError
from scalesweep.store.locking import mark_as_live
from support import DOT, QUICK

SWEEPS = {"s": {"study": "dot.py", "grid": {"size": [2, 3]}}}


def test_it_returns_the_table_and_snakemake_then_has_nothing_to_do_and_the_other_way_round(
    project, tmp_path_factory, monkeypatch
):
    monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere"))
    project.write("dot.py", DOT)
    table = scalesweep.run(QUICK | {"sweeps": SWEEPS}, directory=project.folder, cores=1)
    assert table[["size", "status"]].values.tolist() == [[2, "ok"], [3, "ok"]]
    assert scalesweep.open_point(table["store"][1])["result"] == 5
    pd.testing.assert_frame_equal(table, scalesweep.load(project.folder / "results"))
    assert (Path.cwd(), list(elsewhere.iterdir())) == (elsewhere, [])
    assert "the time" in (project.folder / "results/report.html").read_text().lower()

    project.configure({"s": {"study": "dot.py", "grid": {"size": [2, 3, 4]}}})
    assert len(project.snakemake()) == 1
    before = project.stores()
    assert scalesweep.run("mine.yaml", project.folder, cores=1)["size"].tolist() == [2, 3, 4]
    assert project.stores() == before


def test_values_may_be_pythons_and_numpys_own(project):
    project.write(
        "k.py",
        DOT.replace("scale: float = 1.0", "scale=1.0, data: Path = None").replace(
            "import numpy", "from pathlib import Path\nimport numpy"
        ),
    )
    grid = {"size": np.arange(2, 4), "scale": iter(range(1, 3)), "data": (Path("k.py"),)}
    sweeps = {"s": {"study": Path("k.py"), "grid": grid, "settings": []}}
    table = scalesweep.run(QUICK | {"sweeps": sweeps}, project.folder, cores=1)
    assert table[["size", "scale"]].values.tolist() == [[2, 1], [2, 2], [3, 1], [3, 2]]


def test_the_callers_own_processes_are_left_alone(project):
    project.write("dot.py", DOT.replace("1.0)", "1.0, variant='')"))
    project.configure({"s": {"study": "dot.py", "grid": {"variant": ["a", "b"]}}})
    # It starts children all the while, and ends with 1 as soon as one of them is stopped or killed.
    busy = subprocess.Popen(["sh", "-c", "while sleep 0.2; do :; done; exit 1"])
    try:
        project.run(measure={"seconds": 0.1, "rounds": 2})
        assert busy.poll() is None
    finally:
        busy.kill()


def test_so_are_those_that_another_thread_starts_but_not_the_kernels_daemon(project):
    daemon = "    os.system('setsid sleep 30 & echo $! > daemon; sleep 0.5')\n    x = "
    project.write("dot.py", "import os\n" + DOT.replace("    x = ", daemon))
    project.configure({"s": {"study": "dot.py"}})

    def start_during_the_round():
        while not (project.folder / "daemon").exists():
            time.sleep(0.01)
        return subprocess.Popen(["sleep", "30"], start_new_session=True)

    with ThreadPoolExecutor() as pool:
        started = pool.submit(start_during_the_round)
        project.run()
        own = started.result()
    assert psutil.pid_exists(own.pid)
    own.kill()
    assert not psutil.pid_exists(int((project.folder / "daemon").read_text()))


def test_each_folder_gets_the_neighbours_of_its_own_report(tmp_path):
    for word in ("first", "second"):
        project = Project(tmp_path / word)
        project.write("dot.py", DOT)
        project.write("words.py", f"WORD = 'The {word} remark.'")
        project.write("dot_report.py", "def findings(_):\n    import words\n    yield words.WORD")
        project.configure({"s": {"study": "dot.py"}})
        project.run(report=True)
        assert f"The {word} remark." in (project.folder / "results/findings.json").read_text()


def test_an_edit_within_the_second_of_its_bytecode_counts(project):
    helper = project.write("helper.py", "ANSWER = 1")
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    second = int(helper.stat().st_mtime) * 10**9
    project.write("helper.py", "ANSWER = 2")
    os.utime(importlib.util.cache_from_source(helper), ns=(second, second))
    os.utime(helper, ns=(second + 1, second + 1))
    trial = "Trial(lambda: helper.ANSWER, expected=lambda: 1)"
    project.write("k.py", f"import helper\nfrom scalesweep import Trial\nprepare = lambda: {trial}")
    project.configure({"s": {"study": "k.py"}})
    project.run()
    assert project.summary()["status"].tolist() == ["inaccurate"]


def test_two_configs_of_one_name_are_not_guessed_between(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    for name in ("c.yaml", "inner/c.yaml"):
        project.write(name, "sweeps: {s: {study: dot.py}}")
    with pytest.raises(ConfigError, match="Give its whole path"):
        scalesweep.run("c.yaml", "inner")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"config": "missing.yaml"}, "Cannot read the config missing.yaml"),
        ({"config": ["dot.py"]}, "expected a mapping or the path"),
        ({"config": {"sweeps": {"s": {"grid": {"n": {1, 2}}}}}}, "is a set, which has no order"),
        ({"config": SWEEPS}, "unknown key 's'"),
        ({"config": {"sweeps": SWEEPS}, "cores": 0}, "cores = 0"),
        ({"config": {"sweeps": SWEEPS}}, "dot.py': no such file"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, words):
    with pytest.raises(ConfigError, match=words):
        scalesweep.run(directory=tmp_path, **arguments)
    assert not (tmp_path / "results").exists()


def test_a_script_that_is_its_own_study_does_not_call_itself_for_ever(project):
    sweeps = {"s": {"study": str(project.folder / "own.py")}}
    project.write(
        "own.py", DOT + f"import scalesweep\nscalesweep.run({ {'sweeps': sweeps} }, 'out')"
    )
    project.configure(sweeps)
    project.run(succeeds=False)
    assert 'Put that under `if __name__ == "__main__":`' in project.output


def test_two_runs_do_not_share_a_folder(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    with os.fdopen(mark_as_live()), pytest.raises(StoreError, match="A run is live"):
        scalesweep.run({"sweeps": SWEEPS})
