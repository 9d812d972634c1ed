"""The config that `compare` assumes."""

import json
import sys
from pathlib import Path

import pytest

from packaging_by_hand import OFFLINE, wheel
from projects import Repository
from scalesweep.environments.requirements import read_requirements
from scalesweep.environments.uv import InstallFailure, uv
from scalesweep.targets.suite.assumed import assumed_config
from scalesweep.targets.suite.finding import suite_at
from scalesweep.targets.suite.own_files import own_paths

pytestmark = pytest.mark.needs("git")

OURS, NEXT = (f"3.{sys.version_info.minor + later}" for later in (0, 1))
TEST = {"tests/test_a.py": "from lib import needs_numpy\ndef test_it(benchmark): benchmark(int)"}
PROJECT = '[project]\nname = "a"\n'
COMMENTED = """{ // It's commented, as asv's template is.
\t"project_url":"https://example.org/a", /* "matrix": {}, */ "repo": "..",
\t"matrix": {"req": {"numpy": ["1.26", "2",], "pip+six": [">=1.2"], "scipy": [null]}},
}"""
GROUPS = """
optional-dependencies = {test = ["b"], docs = ["c"], arrays = ["NumPy>=2"]}
[dependency-groups]
dev = ["d", {include-group = "Base"}]
base = ["e"]
lint = ["f"]
"""
WORKSPACE = """
dependencies = ["sibling", "forked"]
[tool.uv]
workspace = {members = ["packages/*"]}
sources.sibling = {workspace = true}
sources.deep = {workspace = true}
sources.forked = {git = "https://example.org/forked", tag = "v1"}
"""


@pytest.fixture
def assumed(tmp_path, monkeypatch):
    def in_a_repository(files, *wishes):
        (tmp_path / "work").mkdir()
        Repository(tmp_path / "work").commit("first", files)
        monkeypatch.chdir(tmp_path / "work")
        monkeypatch.delenv("VIRTUAL_ENV", raising=False)
        return assumed_config(*wishes)

    return in_a_repository


def asv(**settings):
    return {"asv.conf.json": json.dumps(settings), "setup.py": ""}


@pytest.mark.parametrize(
    ("files", "suites"),
    [
        ({f"tests/{name}/test_it.py": TEST["tests/test_a.py"] for name in "ab"}, ["tests"]),
        ({"speed/test_a.py": "import pytest\npytestmark = pytest.mark.benchmark()"}, ["speed"]),
        ({"asv/asv.conf.json": COMMENTED} | TEST, ["asv/benchmarks", "tests"]),
        ({"benchmarks/a.py": "def time_it(): pass"}, ["benchmarks"]),
        ({"clock.py": "def time_of_day(): pass"}, []),
    ],
)
def test_the_suites_are_found(assumed, files, suites):
    assert [
        sweep["suite"] for sweep in (assumed(files) or {"sweeps": {}})["sweeps"].values()
    ] == suites


@pytest.mark.parametrize(
    ("files", "environment"),
    [
        (TEST | {"requirements.txt": "numpy"}, None),
        (TEST | {"requirements.txt": "absent"}, {"install": ["-r requirements.txt"]}),
        (
            TEST | {"pyproject.toml": PROJECT + GROUPS},
            {"install": [".[test]", "d", "e", "NumPy>=2"]},
        ),
        (
            TEST | {"pyproject.toml": f'{PROJECT}requires-python = ">={NEXT}"'},
            {"python": NEXT, "install": ["."]},
        ),
        (
            TEST | {"setup.py": "", "requirements/codspeed.txt": "", "requirements/dev.txt": ""},
            {"install": [".", "-r requirements/codspeed.txt"]},
        ),
        (
            TEST
            | {
                "pyproject.toml": PROJECT + WORKSPACE,
                "packages/s/pyproject.toml": '[project]\nname = "sibling"\ndependencies = ["deep"]',
                "packages/d/pyproject.toml": '[project]\nname = "deep"',
                "packages/u/pyproject.toml": '[project]\nname = "unused"',
            },
            {
                "install": [
                    *(".", "./packages/s", "forked @ git+https://example.org/forked@v1"),
                    "./packages/d",
                ]
            },
        ),
        (
            {"asv/asv.conf.json": COMMENTED, "setup.py": ""},
            {"install": [".", "numpy==1.26.*", "six>=1.2"]},
        ),
        (
            TEST | {"pyproject.toml": PROJECT + '[[tool.uv.index]]\nurl = "x"\ndefault = true'},
            {"install": [".", "--default-index x"]},
        ),
        (asv(pythons=["3.6", "3.10", OURS]), {"install": ["."]}),
        (asv(repo_subdir="sub") | {"sub/setup.py": ""}, {"install": ["./sub"]}),
        (
            asv(
                environment_type="conda",
                pythons=["dummy"],
                exclude=[{"python": "dummy"}],
                include=[
                    {"python": "3.10", "pytables": "3.6", "numpy": "1.21"},
                    {"python": "3.10", "pytables": "", "numpy": "2", "pip+six": ""},
                ],
            ),
            {"python": "3.10", "install": [".", "six"], "conda": ["pytables", "numpy=2"]},
        ),
    ],
)
def test_the_environment_is_the_projects_own(assumed, files, environment):
    if environment and environment.get("python") == "3.16":
        pytest.skip("There is no later Python yet.")
    assert assumed(files).get("environments", {}).get("project") == environment


def test_python_and_with_have_the_last_word(assumed):
    config = assumed(asv(pythons=["3.10"], matrix={"numpy": "1.21"}), "3.13", ["numpy>=2", "b"])
    assert config["environments"]["project"] == {
        "python": "3.13",
        "install": [".", "numpy>=2", "b"],
    }


def test_each_set_of_asvs_variables_is_a_sweep(assumed):
    config = assumed(asv(matrix={"env": {"CC": "cc"}, "env_nobuild": {"MODE": ["a", None]}}))
    assert [each["env"] for each in config["sweeps"].values()] == [
        {"CC": "cc", "MODE": "a"},
        {"CC": "cc"},
    ]
    assert config["environments"] == {"project": {"install": ["."], "build_env": {"CC": "cc"}}}


@pytest.mark.parametrize("package", ["lib", "other"])
def test_an_address_is_cloned_unless_it_is_the_projects_own(assumed, tmp_path, package):
    (tmp_path / "lib").mkdir()
    Repository(tmp_path / "lib").commit("first", {"setup.py": ""})
    settings = json.dumps({"project": "Lib", "repo": (tmp_path / "lib").as_uri()})
    (sweep,) = assumed({"asv.conf.json": settings, f"{package}/a.py": ""})["sweeps"].values()
    assert Path(sweep.get("repository", "."), "setup.py").exists() == (package == "other")


@pytest.mark.parametrize(
    ("root", "file", "own"),
    [
        ("lib/tests/speed", "lib/tests/speed/test_a.py", "lib/tests"),
        ("perf", "perf/a.py", "perf"),
        (".", "perf/test_a.py", "perf/test_a.py"),
        ("pytest_benchmark", "pytest_benchmark/test_a.py", "pytest_benchmark/test_a.py"),
        ("lib", "lib/test_a.py", "lib/test_a.py"),
        (".", "benchmark/tests/test_a.py", "benchmark/tests"),
        (".", "lib/statistics.py", None),
    ],
)
def test_no_part_of_a_library_is_taken_for_its_suite(root, file, own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conftest.py").touch()
    assert own_paths(Path(root), [file]) == (sorted(["conftest.py", own]) if own else [])


@pytest.mark.parametrize(
    "files",
    [
        {"base.py": "def test_it(self, benchmark): 1", "test_b.py": "from base import A"},
        {
            "fixtures.py": "import pytest\ndef timed(benchmark): 1",
            "conftest.py": "from fixtures import timed",
            "test_b.py": "def test_it(timed): 1",
        },
        {"test_b.py": "def test_it(request): request.getfixturevalue('benchmark')"},
        {"test_b.py": TEST["tests/test_a.py"], "asv.conf.json": "{}", "c.py": "def time_it(): 1"},
    ],
)
def test_no_file_that_may_have_a_benchmark_is_passed_over(files, assumed):
    assumed({f"bench/{name}": text for name, text in files.items()} | {"bench/test_other.py": ""})
    listed = {Path(part.file).name for part in suite_at("bench", Path("results"))}
    assert listed >= files.keys() & {"test_b.py", "c.py"}
    assert ("test_other.py" in listed) == ("conftest.py" in files)


@pytest.mark.parametrize(
    "declaration",
    [
        PROJECT + 'dependencies = ["own"]\n[tool.uv]\nsources.own.index = "corp"\n'
        'index = [{{name = "corp", url = "{}", explicit = true}}]',
        '[tool.poetry]\nname = "a"\ndependencies.own = {{version = "*", source = "corp"}}\n'
        'source = [{{name = "corp", url = "{}", priority = "explicit"}}]\n[build-system]',
    ],
)
def test_a_package_comes_only_from_the_index_that_is_named_for_it(declaration, assumed, tmp_path):
    for index, version in (("corp", "1"), ("public", "2")):
        (tmp_path / index).mkdir()
        path = wheel(tmp_path / index / "own", "own", version, "")
        path.with_name("index.html").write_text(f'<a href="{path.name}">{path.name}</a>')
    config = assumed(TEST | {"pyproject.toml": declaration.format((tmp_path / "corp").as_uri())})
    words = read_requirements(tuple(config["environments"]["project"]["install"])).words
    line = ["pip", "install", "--python", sys.executable, "--default-index", tmp_path / "public"]
    uv(*line, "--target", tmp_path / "installed", "own", *words, variables=OFFLINE)
    assert (tmp_path / "installed/own-1.dist-info").exists()
    (tmp_path / "corp/own/index.html").write_text("")
    with pytest.raises(InstallFailure):
        uv(*line, "--target", tmp_path / "again", "own", *words, variables=OFFLINE)
