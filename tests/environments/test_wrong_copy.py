"""A revision's time is never that of another copy of its code."""

import os
from pathlib import Path

import pytest

from packaging_by_hand import OFFLINE, bare_environment, wheel
from projects import Repository
from scalesweep.strategies.revisions.repository.packages import definitions

pytestmark = pytest.mark.needs("git")

FAST = """
import time

def work():
    time.sleep({})
"""
BY_NAME = """
import importlib
from scalesweep import Trial

def prepare():
    module = importlib.import_module("fast")
    return Trial(run=module.work, metrics=lambda _: {"file": module.__file__})
"""
TARGETS = {
    "study": {"study": "study.py"},
    "command": {"command": "python -c 'import fast; fast.work()'"},
    "child": {"study": "parent.py"},
}
PARENT = """
import subprocess, sys
from scalesweep import Trial

def prepare():
    line = [sys.executable, "-c", "import fast; fast.work()"]
    return Trial(run=lambda: subprocess.check_call(line))
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "work").mkdir()
    project = Repository(tmp_path / "work")
    project.environment |= OFFLINE
    project.commit(
        "first",
        {"study.py": BY_NAME, "parent.py": PARENT, "src/fast/__init__.py": FAST.format(0.001)},
    )
    return project


@pytest.mark.system
@pytest.mark.parametrize("target", TARGETS)
def test_a_package_from_a_wheel_is_an_error_whose_remedy_works(project, tmp_path, target):
    python = bare_environment(tmp_path / "mine", wheel(tmp_path, "fast", "1", FAST.format(0.001)))
    project.write("src/fast/__init__.py", FAST.format(0.1))
    sweep, top = (
        TARGETS[target] | {"environments": "e"},
        {"environments": {"e": {"python": python}}},
    )
    project.configure({"s": sweep}, **top)
    said = project.against("HEAD", code=2)
    assert f"It imported fast from {tmp_path}/mine/lib/" in said
    assert "To mend that, add `env: {PYTHONPATH: src}` to the sweep." in said

    project.configure({"s": sweep | {"env": {"PYTHONPATH": "src"}}}, **top)
    assert "1 slower" in project.against("HEAD", code=1)


def test_a_command_does_not_pass_with_a_wheel_inside_the_repository(project, tmp_path):
    project.commit("second", {".gitignore": ".venv*\n"})
    for name in (".venv", ".venv2"):
        bare_environment(project.folder / name, wheel(tmp_path, "fast", "1", FAST.format(0.001)))
    project.configure({"s": TARGETS["command"]})
    usual = os.environ["PATH"]
    for name in (".venv", ".venv2"):
        project.environment["PATH"] = f"{project.folder}/{name}/bin:{usual}"
        assert len(project.run()) == 1
    project.write("src/fast/__init__.py", FAST.format(0.1))
    assert "It imported fast from .venv2/lib/" in project.against("HEAD", code=2)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", '[project]\nname = "My_Lib"'),
        ("pyproject.toml", '[tool.poetry]\nname = "My_Lib"'),
        ("setup.cfg", "[metadata]\nname = My_Lib"),
        ("setup.py", "setuptools.setup(ext_modules=[Extension(name='c')], name='My_Lib')"),
    ],
)
def test_a_project_s_name_is_found_wherever_it_is_given(tmp_path, file, text):
    (tmp_path / file).write_text(text)
    found = definitions(tmp_path, ["setup.py", "Lib/mine/__init__.py"], Path())
    assert {(each.name, each.folder) for each in found} >= {("mine", "Lib"), ("my-lib", None)}


def test_a_comparison_that_used_no_changed_file_says_so_first(project):
    project.write("src/fast/unused.py", "")
    project.configure({"s": {"study": "study.py", "env": {"PYTHONPATH": "src"}}})
    project.against("HEAD", "--markdown", "said.md", code=0)
    assert project.output.partition("\n\npoint")[0].splitlines()[-1].startswith("No changed file")
    assert "No changed file" in (project.folder / "said.md").read_text().splitlines()[0]
    assert "no changed file" in project.against("HEAD", "--require-verdict", code=1)


def test_mending_the_import_path_measures_again(project, tmp_path):
    project.write("../elsewhere/fast.py", FAST.format(0))
    project.configure({"s": {"study": "study.py"}})
    for folder in (tmp_path / "elsewhere", project.folder / "src"):
        project.environment["PYTHONPATH"] = f"{folder}:{tmp_path}/elsewhere"
        project.run()
        assert (project.folder / Path(project.summary()["file"][0]).expanduser()).is_relative_to(
            folder
        )
        assert project.run() == []
