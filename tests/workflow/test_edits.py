"""Edits that no import statement shows."""

import shutil
import subprocess

import pytest

from projects import Project
from support import require

STUDY = """
import ctypes, importlib, sys
from pathlib import Path
from scalesweep import Trial, shared_reference

def by_search_path():
    sys.path.insert(0, "lib")
    import hidden
    return hidden.VALUE

def by_own_file():
    Path("scratch.txt").write_text("1")
    return int(Path("scratch.txt").read_text())

def by_reference():
    return int(shared_reference("v", lambda: {"v": int(open("known.txt").read())})["v"])

WAYS = {
    "search_path": by_search_path,
    "variable": lambda: importlib.import_module("far").VALUE,
    "opened": lambda: int(open("data.txt").read()),
    "loaded": lambda: ctypes.CDLL("./libvalue.so").value(),
    "installed": lambda: importlib.import_module("bought").VALUE,
    "reference": by_reference,
    "own_file": by_own_file,
}

def prepare(way: str) -> Trial:
    value = WAYS[way]()
    return Trial(run=lambda: value, metrics=lambda result: {"value": result})
"""
WAYS = ["search_path", "variable", "opened", "loaded", "installed", "reference", "own_file"]


def write_inputs(project, value):
    for name in ("lib/hidden.py", "elsewhere/far.py"):
        project.write(name, f"VALUE = {value}")
    for name in ("data.txt", "known.txt"):
        project.write(name, str(value))
    project.write("value.c", f"int value(void) {{ return {value}; }}")
    subprocess.run("cc -shared value.c -o libvalue.so", shell=True, cwd=project.folder, check=True)
    # As pip leaves a package that it has installed from a folder.
    project.write("site/bought.py", f"VALUE = {value}")
    project.write("site/bought-1.dist-info/METADATA", "Name: bought\nVersion: 1\n")
    project.write("site/bought-1.dist-info/direct_url.json", "{}")
    project.write("site/bought-1.dist-info/RECORD", f"bought.py,sha256={value},9\n")
    project.environment = {"PYTHONPATH": "site"}


@pytest.mark.system
def test_what_a_round_really_used_decides_whether_it_reruns(tmp_path):
    require(shutil.which("cc"), "needs a C compiler")
    project = Project(tmp_path / "first")
    project.write("ways.py", STUDY)
    write_inputs(project, 1)
    sweep = {"study": "ways.py", "grid": {"way": WAYS}, "env": {"PYTHONPATH": "elsewhere:site"}}
    project.configure({"s": sweep | {"settings": []}})
    assert len(project.run()) == len(WAYS)

    project.folder = project.folder.rename(tmp_path / "moved")
    project.write("scratch.txt", "left over")
    assert project.run() == []

    write_inputs(project, 2)
    assert "data.txt changed" in project.cli("status", "--configfile", "mine.yaml", "--cores", "1")
    assert len(project.run()) == len(WAYS) - 1
    assert project.summary()["value"].tolist() == [2] * (len(WAYS) - 1) + [1]

    write_inputs(project, 1)
    assert project.run() == []
    assert set(project.summary()["value"]) == {1}


LATE = """
import importlib, itertools, sys
import numpy as np
from scalesweep import Trial

def prepare(way: str) -> Trial:
    sys.path.insert(0, "lib")
    if way == "in_a_turn":
        calls = itertools.count()
        return Trial(run=lambda: next(calls) > 1 and open("turn.txt").read(), reset=pause)
    value = importlib.import_module("late") if way == "module" else np.loadtxt("late.txt")
    return Trial(run=int)

def pause():
    sum(range(200_000))
"""


def test_what_was_missing_or_opened_only_in_a_turn_counts_too(project):
    project.write("k.py", LATE)
    project.write("turn.txt", "1")
    project.configure({"s": {"study": "k.py", "grid": {"way": ["module", "file", "in_a_turn"]}}})
    project.run()
    assert project.summary()["status"].tolist() == ["error", "error", "ok"]
    for name in ("lib/late.py", "late.txt", "turn.txt"):
        project.write(name, "2")
    assert len(project.run()) == 3
    assert set(project.summary()["status"]) == {"ok"}


@pytest.mark.system
def test_numbas_cache_keeps_no_old_helper(project):
    project.write(
        "cached.py",
        """
        import numba
        from helper import factor
        from scalesweep import Trial

        @numba.njit(cache=True)
        def kernel():
            return factor()

        def prepare() -> Trial:
            return Trial(run=kernel, metrics=lambda result: {"value": result})
        """,
    )
    project.configure({"s": {"study": "cached.py"}})
    for value in (1, 2):
        project.write("helper.py", f"import numba\n@numba.njit\ndef factor(): return {value}")
        project.run()
        assert project.summary()["value"].tolist() == [value]
