"""`compare --against` in a repository that has a suite and no config."""

import os
import signal

import pytest

from projects import Repository
from scalesweep.engine.heats.recorder import Recorder

pytestmark = pytest.mark.system

LIBRARY = """
import time
def work(): time.sleep({})
def rest(seconds): time.sleep(seconds)
def count(): return {}
"""
OLD_SUITE = """
import lib
def time_rest(): lib.rest(0.002)
def time_gone(): pass
"""
NEW_SUITE = """
import lib
def time_rest(): lib.rest(0.02)
def time_work(): lib.work()
def track_count(): return lib.count()
"""


def verdicts(said):
    rows = (line.split() for line in said.splitlines())
    return {row[0]: row[1] for row in rows if row[1:] and row[0][:2] in ("b.", "c.", "d.")}


def compare(project, *options, code):
    return project.cli(
        "compare", "--against", "main", "-c", 1, "--margin", 0.5, *options, code=code
    )


@pytest.fixture
def project(tmp_path):
    (tmp_path / "work").mkdir()
    project = Repository(tmp_path / "work")
    settings = '{"benchmark_dir": "perf", // http://a "note"\n\t"repo": "https://a/b",}'
    files = {"src/lib.py": LIBRARY.format(0.002, 5), "perf/b.py": OLD_SUITE}
    project.commit("The <first>", files | {"asv.conf.json": settings})
    project.write("src/lib.py", LIBRARY.format(0.02, 9))
    project.write("perf/b.py", NEW_SUITE)
    return project


def test_both_sides_run_the_working_trees_suite(project):
    project.write("perf/c.py", "from new import it\ndef time_new(): pass")
    project.write("src/new.py", "it = 1")
    said = compare(project, "--markdown", "../summary.md", code=1)
    assert verdicts(said).items() >= {
        ("b.time_work", "slower"),
        ("b.time_rest", "same"),
        ("b.track_count", "larger"),
    }
    assert "time_gone" not in said and "b.time_rest at" not in said
    summary = (project.folder / "../summary.md").read_text()
    assert f'{project.git("rev-parse", "HEAD")[:10]} "The \\<first\\>"' in summary
    assert summary.index("b.time_work") < summary.index("<details>") < summary.index("b.time_rest")
    said = compare(project, "-k", "REST", "--all", "--quick", code=None)
    assert list(verdicts(said)) == ["b.time_rest"]
    assert "b.time_rest at main: ok" in said and "b.time_rest at working: ok" in said
    assert "round 2" not in said
    assert project.cli("compare", "--list", "-k", "work|count").endswith(
        "b.time_work\nb.track_count\n"
    )
    assert "no point has that" in compare(project, "-k", "nope(", code=2)


def test_a_benchmark_that_the_old_revision_can_no_longer_run_does_not_pass(project):
    project.commit("second", {"perf/b.py": "import lib\ndef time_rest(): 1\ndef time_moved(): 1"})
    project.write("src/lib.py", "def new(): pass")
    project.write("perf/b.py", "import lib\ndef time_rest(): lib.new()")
    project.write("perf/c.py", "from lib import new\ndef time_new(): pass")
    project.write("perf/d.py", "from lib import new\ndef time_moved(): pass")
    said = compare(project, code=2)
    assert verdicts(said) == {"b.time_rest": "not", "c.time_new": "only", "d.time_moved": "not"}
    assert "Both ran the working tree's perf/b.py." in said


def test_pytest_looks_for_no_config_in_the_working_tree(tmp_path):
    project = Repository(tmp_path)
    test = (
        "def test_it(benchmark, pytestconfig): benchmark((pytestconfig.rootpath / 'a').read_text)"
    )
    project.commit("first", {"pyproject.toml": "", "tests/test_a.py": test, "a": ""})
    project.write("pyproject.toml", "# Edited.")
    assert "1 same" in compare(project, code=0)


def test_ctrl_c_leaves_the_table_so_far(project, monkeypatch):
    usual, stored = Recorder.store, []

    def store(*arguments):
        stored.append(usual(*arguments))
        if len(stored) == 2:
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(Recorder, "store", store)
    said = compare(project, code=130)
    assert "Stopped early, with 1 point not begun." in said
    assert len(verdicts(said)) == 2 and (project.folder / "comparison.html").exists()


def test_the_code_may_lie_in_another_repository(project):
    (project.folder / "../suite").mkdir()
    suite = Repository(project.folder / "../suite")
    suite.commit("first", {"asv.conf.json": '{"repo": "../work"}', "benchmarks/b.py": NEW_SUITE})
    said = compare(suite, "-k", "count|rest", code=1)
    assert verdicts(said) == {"b.track_count": "larger", "b.time_rest": "same"}
    assert not (project.folder / ".scalesweep").exists()
