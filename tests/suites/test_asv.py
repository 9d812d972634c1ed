"""Suites of asv, unchanged."""

import pytest

from packaging_by_hand import OFFLINE, bare_environment
from projects import Repository

SUITE = {
    "benchmarks/__init__.py": "",
    "benchmarks/common.py": "SIZES = [1, 2, 3]",
    "benchmarks/broken.py": "import absent",
    "benchmarks/deep/__init__.py": "",
    "benchmarks/deep/kinds.py": """
        import gc, os, pathlib, time
        from asv_runner.benchmarks.mark import SkipNotImplemented
        from ..common import SIZES
        import lib

        def note(word):
            with open(os.environ["NOTES"], "a") as file:
                file.write(word + "\\n")

        class Stack:
            params, param_names = [SIZES, ["a"]], ["size", "letter"]

            def setup(self, size, letter):
                if size == 2:
                    raise NotImplementedError
                self.items = [letter] * (size == 1)

            def time_pop(self, size, letter):
                self.items.pop()

        class Cached:
            def setup_cache(self):
                note("cache")
                pathlib.Path("kept.txt").write_text(str(lib.COUNT))
                return {"count": lib.COUNT}

            def teardown(self, cache):
                note("teardown")

            def track_returned(self, cache):
                return cache["count"]

            track_returned.unit = "things"

            def track_written(self, cache):
                return int(pathlib.Path("kept.txt").read_text())

        def peakmem_large():
            b"x" * 100_000_000

        def timeraw_import():
            return "import slow", "import sys"

        def mem_list():
            return [0] * 1000

        async def time_by_the_processor():
            assert not gc.isenabled() and os.path.exists(os.environ["ASV_CONF_DIR"] + "/lib.py")
            time.sleep(0.02)

        time_by_the_processor.timer = time.process_time

        def time_skipping():
            raise SkipNotImplemented("not here")
        """,
    "lib.py": "COUNT = 5",
    "slow.py": "import time; time.sleep(0.02)",
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "work").mkdir()
    project = Repository(tmp_path / "work")
    project.environment |= OFFLINE | {"NOTES": str(tmp_path / "notes")}
    return project


def by_name(project):
    rows = project.summary()
    return rows.set_index(rows["benchmark"].str.removeprefix("deep.kinds."))


@pytest.mark.system
def test_every_kind_runs_in_an_empty_environment_and_reruns_when_what_it_used_changes(project):
    project.commit("first", SUITE)
    python = bare_environment(project.folder / "../bare")
    sweep = {"suite": "benchmarks", "environments": "e"}
    project.configure({"s": sweep}, environments={"e": {"python": python}})
    project.run(report=True)
    rows = by_name(project)
    assert rows["status"].to_dict() == {
        "broken": "error",
        "Stack.time_pop(1, 'a')": "ok",
        "Stack.time_pop(2, 'a')": "skipped",
        "Stack.time_pop(3, 'a')": "error",
        "Cached.track_returned": "ok",
        "Cached.track_written": "ok",
        "peakmem_large": "ok",
        "timeraw_import": "ok",
        "mem_list": "ok",
        "time_by_the_processor": "ok",
        "time_skipping": "skipped",
    }
    assert "No module named 'absent'" in rows["message"]["broken"]
    assert rows["value"].filter(like="track").tolist() == [5, 5]
    assert 100 < rows["value"]["peakmem_large"] < 200
    assert rows["seconds"]["timeraw_import"] >= 0.02 > 2 * rows["seconds"]["time_by_the_processor"]
    assert 8000 < rows["value"]["mem_list"] < 8200
    assert (project.folder / "../notes").read_text().split() == ["cache", "teardown", "teardown"]
    assert (
        "Cached.track_returned is 5 things"
        in (project.folder / "results/findings.json").read_text()
    )
    assert project.git("status", "--porcelain") == ""
    assert project.run() == []

    project.write("slow.py", "import time; time.sleep(0.04)")
    assert len(project.run()) == 1
    assert by_name(project)["seconds"]["timeraw_import"] >= 0.04
    project.write("lib.py", "COUNT = 6")
    project.configure({"s": sweep | {"select": "track_"}}, environments={"e": {"python": python}})
    project.run()
    assert by_name(project)["value"].tolist() == [6, 6]


@pytest.mark.parametrize(
    ("sweep", "said"),
    [
        ({"suite": "bench"}, "no such folder"),
        ({"suite": "lib.py"}, "neither a function like"),
        ({"suite": "b.py", "select": "nope"}, "The names are b.time_work"),
        ({"suite": "b.py", "select": "("}, "not a regular expression"),
        ({"suite": "b.py", "grid": {"n": [1]}}, "a suite has no parameter 'n'"),
        ({"study": "b.py", "select": "a"}, "'select' belongs to a 'suite'"),
    ],
)
@pytest.mark.needs("git")
def test_a_mistake_is_named(project, sweep, said):
    project.commit("first", {"b.py": "def time_work(): pass", "lib.py": ""})
    project.configure({"s": sweep})
    project.run(succeeds=False)
    assert said in project.output
