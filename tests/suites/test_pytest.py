"""Suites of pytest-benchmark and of CodSpeed, unchanged."""

import pytest

from packaging_by_hand import bare_environment
from projects import Repository

SUITE = {
    "pytest.ini": "[pytest]\naddopts = --benchmark-disable --cov\nfilterwarnings = error\nodd = 1",
    "conftest.py": """
        import pytest

        @pytest.fixture
        def numbers():
            return [3, 1, 2]

        def pytest_benchmark_update_json(config, benchmarks, output_json):
            pass
        """,
    "tests/test_broken.py": "import absent\ndef test_never(benchmark): pass",
    "tests/test_speed.py": """
        import pytest

        @pytest.mark.benchmark(group="sorting")
        @pytest.mark.parametrize("reverse", [False, True])
        def test_sorted(benchmark, numbers, reverse):
            assert benchmark.fullname.endswith(f"::test_sorted[{benchmark.param}]")
            assert benchmark.params == {"reverse": reverse}
            assert benchmark(sorted, numbers, reverse=reverse) == [1, 2, 3]

        class TestPedantic:
            def test_pop(self, benchmark):
                fresh = lambda: (([7],), {})
                assert benchmark.pedantic(list.pop, setup=fresh, rounds=5) == 7

            def test_used_up(self, benchmark):
                benchmark.pedantic([7].pop, rounds=1)

        def test_unchecked(benchmark):
            benchmark.extra_info["a"] = 1
            benchmark(int)

        def test_raising(benchmark):
            benchmark(lambda: 1 / 0)

        def test_skipped(benchmark):
            pytest.skip("not here")

        def test_plain():
            open("was_run", "w")
        """,
}


@pytest.mark.system
def test_the_fixture_is_timed_and_the_assertions_are_the_check(tmp_path):
    (tmp_path / "work").mkdir()
    project = Repository(tmp_path / "work")
    project.commit("first", SUITE)
    environments = {"e": {"python": bare_environment(tmp_path / "bare")}}
    project.configure({"s": {"suite": "tests", "environments": "e"}}, environments=environments)
    project.run()
    rows = project.summary()
    rows = rows.set_index(rows["benchmark"].str.removeprefix("test_speed.py::"))
    assert rows["status"].to_dict() == {
        "test_sorted[False]": "ok",
        "test_sorted[True]": "inaccurate",
        "TestPedantic::test_pop": "ok",
        "TestPedantic::test_used_up": "error",
        "test_unchecked": "ok",
        "test_raising": "error",
        "test_skipped": "skipped",
        "test_broken.py": "error",
    }
    assert "assert benchmark(sorted" in rows["message"]["test_sorted[True]"]
    assert rows["message"].str.startswith("Unchecked").sum() == 1
    assert "give `pedantic` a `setup`" in rows["message"]["TestPedantic::test_used_up"]
    assert "ZeroDivisionError" in rows["message"]["test_raising"]
    assert "No module named 'absent'" in rows["message"]["test_broken.py"]
    assert project.git("status", "--porcelain") == ""

    project.write("conftest.py", SUITE["conftest.py"].replace("[3, 1, 2]", "[4]"))
    sweep = {"suite": "tests/test_speed.py", "select": "False", "environments": "e"}
    project.configure({"s": sweep}, environments=environments)
    project.run()
    assert project.summary()["status"].tolist() == ["inaccurate"]


CONFIGURED = {
    "pyproject.toml": """
        [tool.pytest]
        strict = true
        markers = ["remote"]
        pythonpath = ["helpers"]
        addopts = ["-n2", "-p", "own_plugin", "-m", "not remote", "--benchmark-sort", "name",
            "--benchmark-skip", "--junitxml=report.xml", "--size=3"]
        """,
    "helpers/own_plugin.py": """
        def pytest_addoption(parser):
            parser.addoption("--size", type=int)
        """,
    "conftest.py": """
        def pytest_collection_modifyitems(config, items):
            items[:] = items if config.getoption("--benchmark-only") else []
        """,
    "tests/test_optional.py": """
        import pytest
        pytest.importorskip("absent")
        def test_never(benchmark): pass
        """,
    "tests/test_speed.py": """
        import asyncio, gc, time
        import pytest

        @pytest.mark.benchmark
        def test_marked(pytestconfig, worker_id):
            assert (pytestconfig.option.size, worker_id, gc.isenabled()) == (3, "master", False)
            time.sleep(0.01)

        def test_coroutine(codspeed_benchmark):
            assert codspeed_benchmark(asyncio.sleep, 0.01, "done") == "done"

        @pytest.mark.benchmark(timer=time.process_time)
        def test_timer(benchmark):
            assert benchmark(lambda: time.sleep(0.02) or gc.isenabled())

        def test_generator(benchmark):
            benchmark(lambda: (n for n in range(9)))

        @pytest.mark.remote
        def test_remote(benchmark): pass
        """,
}


@pytest.mark.needs("git")
def test_the_projects_config_holds_and_only_the_timing_is_replaced(tmp_path):
    project = Repository(tmp_path)
    project.commit("first", CONFIGURED)
    project.configure({"s": {"suite": "tests"}})
    project.run()
    rows = project.summary()
    rows = rows.set_index(rows["benchmark"].str.removeprefix("test_speed.py::test_"))
    assert rows["status"].to_dict() == {
        "test_optional.py": "skipped",
        **dict.fromkeys(["marked", "coroutine", "timer"], "ok"),
        "generator": "error",
        "remote": "skipped",
    }
    assert rows["seconds"][["marked", "coroutine"]].min() >= 0.01 > rows["seconds"]["timer"]
    assert "does no work until it is read" in rows["message"]["generator"]
    assert "absent" in rows["message"]["test_optional.py"]
    assert project.git("status", "--porcelain") == ""
