"""Sweeps in other interpreters, and in environments that are made for them."""

import shutil
from pathlib import Path

import pytest

import scalesweep
from packaging_by_hand import OFFLINE, bare_environment, project_files, wheel
from projects import Repository
from scalesweep.config.errors import ConfigError
from scalesweep.environments.requirements import read_requirements

pytestmark = pytest.mark.needs("git")

LIBRARY = """
import time

def work():
    time.sleep({})
    return {}
"""
STUDY = """
import importlib.util
import lib
from scalesweep import Trial

def prepare(n: int = 1):
    ours = [name for name in ("numpy", "pydantic", "yaml") if importlib.util.find_spec(name)]
    return Trial(run=lib.work, metrics=lambda found: {"found": found, "ours": len(ours)})
"""
EXTENSION = "int answer(void) {{ return {}; }}"
FAST = """
import ctypes, pathlib
answer = ctypes.CDLL(str(pathlib.Path(__file__).with_name("core.so"))).answer
"""
OF_THE_PROJECT = """
import fast, lib
from scalesweep import Trial

def prepare():
    return Trial(run=fast.answer, metrics=lambda found: {"found": found})
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "work").mkdir()
    project = Repository(tmp_path / "work")
    project.environment |= OFFLINE
    project.write("study.py", STUDY)
    wheel(tmp_path / "wheels", "lib", "1", LIBRARY.format(0.001, 7))
    wheel(tmp_path / "wheels", "lib", "2", LIBRARY.format(0.01, 7))
    wheel(tmp_path / "wheels", "lib", "3", LIBRARY.format(0, 8))
    return project


def having(*entries):
    return {"install": ["--find-links ../wheels", *entries]}


def files_of(folder):
    return {path: path.lstat().st_mtime_ns for path in Path(folder).rglob("*")}


def test_an_interpreter_is_used_as_it_is_and_its_upgrade_measures_again(project, tmp_path):
    python = bare_environment(tmp_path / "mine", *tmp_path.glob("wheels/lib-1-*"))
    before = files_of(tmp_path / "mine")
    sweep = {"study": "study.py", "environments": "mine"}
    project.configure({"s": sweep}, environments={"mine": {"python": "../mine/bin/python"}})
    (store,) = project.run()
    (row,) = project.summary().itertuples()
    assert (row.status, row.environment, row.found, row.ours) == ("ok", "mine", 7, 0)
    assert scalesweep.open_point(store).attrs["identity"]["libraries"]["lib"] == "1"
    assert files_of(tmp_path / "mine") == before
    assert project.run() == []

    shutil.rmtree(tmp_path / "mine")
    assert bare_environment(tmp_path / "mine", *tmp_path.glob("wheels/lib-3-*")) == python
    project.run()
    assert project.summary()["found"].tolist() == [8]


@pytest.mark.system
def test_environments_are_ranked_and_one_that_fails_or_answers_otherwise_is_left_out(project):
    asked = {"3.10": having("lib==2"), "new": having("lib==1"), "odd": having("lib==3")}
    asked |= {"absent": having("lib==4"), "empty": {"install": []}}
    sweep = {"study": "study.py", "environments": list(asked), "grid": {"n": [1, 2]}}
    sweep["where"] = "n == 1 or environment == 'new'"
    project.configure({"s": sweep}, environments=asked)
    project.run(report=True)
    rows = project.summary().query("n == 1").set_index("environment")
    assert rows["verdict"][["3.10", "new"]].tolist() == ["slower", "best"]
    assert rows["status"].tolist() == ["ok", "ok", "inaccurate", "error", "error"]
    assert "differs from that of environment=3.10" in rows["message"]["odd"]
    assert "could not be made" in rows["message"]["absent"]
    assert "lib==4" in rows["message"]["absent"].partition("\n")[0]
    assert "No module named 'lib'" in rows["message"]["empty"]
    assert len(project.summary()) == 6

    assert project.run() == []
    assert project.output.count("Making the environment") == 1  # The one that failed.


def test_an_install_that_was_cut_short_is_made_again_and_one_that_fails_is_a_result(project):
    sweeps = {"s": {"study": "study.py", "environments": "e", "grid": {"n": [1, 2]}}}
    project.configure(sweeps, environments={"e": having("lib==4")})
    project.run(report=True)
    assert project.summary()["status"].tolist() == ["error", "error"]

    project.configure(sweeps, environments={"e": having("lib==1")})
    project.run()
    (mark,) = project.folder.glob(".scalesweep/environments/packages/*.complete")
    mark.unlink()
    (module,) = mark.with_suffix("").rglob("lib/__init__.py")
    module.unlink()
    assert project.run() == []
    assert module.exists()


def test_a_command_runs_in_each_environment_and_a_study_keeps_its_own_name(project):
    project.write("named.py", STUDY.replace("n: int = 1", "environment: str = 'sea'"))
    line = {"command": "python -c 'import lib; print(lib.work())'", "read": {"found": r"(\d)"}}
    sweeps = {"c": line | {"agree": "found"}, "s": {"study": "named.py"}}
    project.configure(
        {name: sweep | {"environments": ["a", "b"]} for name, sweep in sweeps.items()},
        environments={"a": having("lib==1"), "b": having("lib==3")},
    )
    project.run()
    rows = project.summary()
    assert rows["found"].tolist() == [7, 8, 7, 8]
    assert rows["status"].tolist() == ["ok", "inaccurate"] * 2
    assert rows["environment"].tolist() == ["a", "b", "sea", "sea"]
    assert rows["scalesweep_environment"][2:].tolist() == ["a", "b"]
    libraries = scalesweep.open_point(project.folder / rows["store"][1]).attrs["identity"]
    assert libraries["libraries"]["lib"] == "3"


@pytest.mark.system
def test_a_project_is_built_for_each_revision_and_edit_beside_shared_dependencies(project):
    files = {"study.py": OF_THE_PROJECT, "fast/__init__.py": FAST} | project_files("lib")
    project.commit("one", files | {"fast/core.c": EXTENSION.format(1)})
    project.commit("broken", {"fast/core.c": "int answer(void) { return nothing; }"})
    project.commit("two", {"fast/core.c": EXTENSION.format(2)})
    project.write("fast/core.c", EXTENSION.format(3))
    sweep = {"study": "study.py", "environments": "e"}
    revisions = {"revisions": ["HEAD~2", "HEAD~1", "HEAD", "working"]}
    project.configure({"s": sweep | revisions, "plain": sweep}, environments={"e": having(".")})
    project.run()
    rows = project.summary()
    assert rows["found"].fillna(0).tolist() == [1, 0, 2, 3, 3]
    assert "nothing" in rows["message"][1].partition("\n")[0]
    assert project.output.count("Making the environment") == 1
    assert project.git("status", "--porcelain") == "M fast/core.c"

    project.write("notes.md", "For readers.")
    assert project.run() == []
    assert project.output.count("Building") == 1  # The one that failed.
    project.write("fast/core.c", EXTENSION.format(4))
    project.run()
    assert project.summary()["found"].fillna(0).tolist() == [1, 0, 2, 4, 4]


@pytest.mark.parametrize(
    ("defined", "said"),
    [
        ({}, "defines no 'e'"),
        ({"e": {"python": "venv/bin/python"}}, "no such interpreter"),
        ({"e": {"python": "3.9"}}, "3.10 is the oldest"),
        ({"e": {"python": 3.10}}, "in quotes"),
        ({"e": {"python": "true"}}, "does not run as a Python"),
        ({"e": {"python": "./python"}}, "does not run as a Python"),
        ({"e": {"instal": []}}, "Did you mean 'install'"),
        ({"e": {"install": []}}, "in the environment 'e'.*No module named 'lib'"),
    ],
)
def test_a_mistake_in_an_environment_is_named(project, defined, said):
    config = {"environments": defined, "sweeps": {"s": {"study": "study.py", "environments": "e"}}}
    (project.folder / "python").write_text("no program")
    (project.folder / "python").chmod(0o755)
    with pytest.raises(ConfigError, match=said):
        scalesweep.run(config, project.folder)


def test_an_install_list_is_read_as_pip_reads_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("wheels", "numpy", "sub"):
        Path(name).mkdir()
    Path("all.txt").write_text("-r sub/more.txt\n")
    Path("sub/more.txt").write_text("scipy  # -e .\n-r ../all.txt\n")
    entries = ("-e .[test]", "numpy", "a >= 1", "-f", "./wheels", "--requirement=all.txt", "sub/")
    found = read_requirements(entries)
    assert [(each.folder, each.extras) for each in found.projects] == [
        (tmp_path, "[test]"),
        (tmp_path / "sub", ""),
    ]
    assert found.words == ["numpy", "a >= 1", "-f", "./wheels", "--requirement", "all.txt"]
    assert found.build_options == ["-f", "./wheels"]
    assert list(found.files) == ["all.txt", "sub/more.txt"]
    for entry in (f"a[x] @ {tmp_path.as_uri()}/sub", f"{tmp_path.as_uri()}/sub[x]", "a[x]@./sub"):
        (project,) = read_requirements((entry,)).projects
        assert (project.folder, project.extras) == (tmp_path / "sub", "[x]")
    for line in ("-e .", f"a @ {tmp_path.as_uri()}"):
        Path("sub/more.txt").write_text(f"{line}  # ours\nb==1 \\\n  --hash=sha256:0\n")
        found = read_requirements(("-r all.txt",))
        assert [project.folder for project in found.projects] == [tmp_path]
        assert found.words[-1] == "b==1"


def test_an_environment_holds_what_its_entry_says(project, tmp_path):
    project.write("../elsewhere/lib.py", LIBRARY.format(0, 99))
    project.environment["PYTHONPATH"] = str(tmp_path / "elsewhere")
    project.write(
        "pyproject.toml",
        '[tool.uv]\nrequired-version = "<0.1"\noverride-dependencies = ["lib==3"]\n',
    )
    command = "python -c 'import lib; print(lib.work())'"
    sweeps = {"s": {"study": "study.py"}, "c": {"command": command, "read": {"found": r"\d+"}}}
    sweeps = {name: sweep | {"environments": "pinned"} for name, sweep in sweeps.items()}
    project.configure(sweeps, environments={"pinned": having("lib==1")})
    project.run()
    assert list(project.summary()["found"]) == [7, 7]
