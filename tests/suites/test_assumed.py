"""The config that `compare` assumes, and how it judges numbers that are no times."""

import pytest

from made_up import made_up_table
from projects import Repository
from scalesweep.analysis.change import change_between
from scalesweep.core.goals import Risk
from scalesweep.present.changes import verdict_on
from scalesweep.targets.suite.assumed import assumed_config

TEST = "def test_it(benchmark): benchmark(int)"
PROJECT = '[project]\nname = "a"\noptional-dependencies = {test = ["b"], docs = ["c"]}\n'
MATRIX = """{ // It's commented, as asv's template is.
\t"project_url":"https://example.org/a", /* "matrix": {}, */
\t"matrix": {"req": {"numpy": ["1.26", "2",], "pip+six": [], "scipy": [null]}},
}"""


@pytest.mark.parametrize(
    ("files", "suite", "install"),
    [
        ({"tests/a/test_a.py": TEST, "tests/b/test_b.py": TEST}, "tests", None),
        ({"speed/test_a.py": TEST, "pyproject.toml": PROJECT}, "speed", [".[test]"]),
        (
            {"asv/asv.conf.json": MATRIX, "setup.py": ""},
            "asv/benchmarks",
            [".", "numpy==1.26.*", "six"],
        ),
        ({"benchmarks/a.py": "def time_it(): pass"}, "benchmarks", None),
        ({"clock.py": "def time_of_day(): pass"}, None, None),
    ],
)
@pytest.mark.needs("git")
def test_the_assumed_config(files, suite, install, tmp_path, monkeypatch):
    Repository(tmp_path).commit("first", files)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    config = assumed_config() or {"sweeps": {"none": {"suite": None}}}
    assert [sweep["suite"] for sweep in config["sweeps"].values()] == [suite]
    assert config.get("environments", {}).get("project", {}).get("install") == install


@pytest.mark.parametrize(
    ("old", "new", "outcome", "wants_rounds"),
    [
        ([100], [105], "same", False),
        ([0], [0], "same", False),
        ([5], [9], "larger", True),
        ([5] * 3, [4] * 3, "smaller", False),
        ([5, 6, 5], [9, 8, 9], "larger", True),
        ([5, 9] * 3, [8, 12] * 3, "inconclusive", False),
    ],
)
def test_a_number_differs_only_if_all_its_rounds_do(old, new, outcome, wants_rounds):
    def point(n, values):
        each = ({"metrics": {"value": v, "unit": "unit"}, "is_a_quantity": True} for v in values)
        return {"n": n}, [1] * len(values), *each

    points = [point(0, old), point(1, new)]
    change = change_between(*made_up_table(points).results, ["seconds"], 0.1, Risk())
    assert (verdict_on(change), change.main.wants_rounds) == (outcome, wants_rounds)
