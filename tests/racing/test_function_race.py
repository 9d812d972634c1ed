"""`scalesweep.race`."""

import functools
import itertools
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import scalesweep
from scalesweep.config.errors import ConfigError
from scalesweep.engine.heats import series
from scalesweep.racing import functions
from support import BIN


@pytest.fixture(autouse=True)
def _calm_and_quick(request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(series, "which_disturbed", lambda turns: [False] * len(turns))
    monkeypatch.setattr(functions, "SECONDS", 0.01)
    if "rounds" not in request.node.name:
        monkeypatch.setattr("scalesweep.strategies.grid.strategy.ENOUGH_ROUNDS", 1)
        monkeypatch.setattr("scalesweep.strategies.race.is_open", lambda *_: False)


def column(result, name):
    return result.table[name].tolist()


def test_rounds_find_the_fastest_that_is_right_at_every_size():
    def loop(n):
        return sum(step for step in range(n))

    def wrong_when_small(n):
        return n * (n - 1) // 2 + (n < 50)

    rivals = [loop, lambda n: sum(range(n // 10)) * 0 + n * (n - 1) // 2, wrong_when_small]
    result = scalesweep.race(rivals, grid={"n": [10, 10**4]})
    assert result.best == "lambda 2"
    assert column(result, "variant") == ["loop", "lambda 2", "wrong_when_small"] * 2
    assert column(result, "status") == ["ok", "ok", "inaccurate", "ok", "ok", "ok"]
    assert column(result, "measured_rounds") == [1, 1, 1, 3, 3, 3]
    assert "With n=10000, use 'lambda 2': " in str(result)
    assert "Left out: wrong_when_small at n=10 (wrong answer)." in str(result)
    assert column(result, "verdict")[3:] == ["slower", "best", ""]
    assert result.figure().axes[0].has_data()
    assert not list(Path().iterdir())


def test_all_get_the_same_unseeded_input_with_its_strides_and_a_fresh_one_if_they_change_it():
    def setup(n):
        table = np.random.default_rng().random((n, 3))
        return table[:, 1], table

    def copying(column, table):
        assert column.strides == (24,) and column.base is table and table.flags.owndata
        return np.sort(column)

    def in_place(column, table):
        assert (np.diff(column) < 0).any(), "it was sorted already"
        column.sort()

    result = scalesweep.race([copying, in_place], setup=setup, grid={"n": 100})
    assert column(result, "status") == ["ok", "ok"]
    assert column(result, "error") == [0, 0]
    assert column(result, "changes_input") == [False, True]
    assert "in_place changes its input" in str(result)


def test_an_expected_answer_overrules_the_first_and_has_a_tolerance():
    rivals = {"<b>off</b>": lambda x: x / 3 + 1e-4, "right": lambda x: x / 3}
    result = scalesweep.race(rivals, setup=lambda: 1.0, expected=lambda x: x * (1 / 3))
    assert (result.best, column(result, "status")) == ("right", ["inaccurate", "ok"])
    assert "&lt;b&gt;off" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    loose = scalesweep.race(rivals, setup=lambda: 1.0, expected=0.3333, tolerance=1e-3)
    assert column(loose, "status") == ["ok", "ok"]


def test_a_first_function_that_crashes_is_no_measure_and_takes_no_other_with_it():
    rivals = {"crash": os.abort, "one": lambda: 1, "two": lambda: 2}
    result = scalesweep.race(rivals)
    assert column(result, "status") == ["crashed", "ok", "ok"]
    assert result.best is None
    assert "the others disagree" in str(result)


def test_the_largest_size_decides_even_if_it_is_not_the_longest():
    rivals = {"flat": lambda n: sum(range(2000)) * 0, "odd": lambda n: sum(range(10**6 // n)) * 0}
    result = scalesweep.race(rivals, grid={"n": [10, 10**6]})
    assert result.best == "odd"
    assert "With n=10, use flat" in str(result)


def test_what_is_changed_in_place_is_the_answer():
    def both(a, b):
        a.append(1), b.append(1)

    rivals = {"forgot": lambda a, b: None, "both": both, "half": lambda a, b: a.append(1)}
    result = scalesweep.race(rivals, setup=lambda: ([], []))
    assert column(result, "status") == ["inaccurate", "ok", "inaccurate"]
    nothing_to_do = scalesweep.race([list.sort, sorted], setup=lambda: [1])
    assert column(nothing_to_do, "error") == [0, 0]


@pytest.mark.system
def test_a_first_function_that_is_too_slow_costs_the_others_nothing():
    result = scalesweep.race({"slow": lambda: time.sleep(60), "quick": lambda: 1}, timeout=2)
    assert column(result, "status") == ["timeout", "ok"]


def test_rounds_with_other_hash_seeds_may_order_a_set_in_other_ways():
    result = scalesweep.race([lambda w: list(set(w))], setup=lambda: list(map(str, range(50))))
    assert (column(result, "status"), column(result, "measured_rounds")) == (["ok"], [3])


def test_a_lower_precision_does_not_widen_the_tolerance():
    rivals = {"exact": lambda: sum(range(10**5)) / 7, "rough": lambda: np.float32(4999950000 / 7)}
    assert column(scalesweep.race(rivals), "status") == ["ok", "inaccurate"]


def test_no_answer_is_never_called_correct():
    assert "unchecked" in str(scalesweep.race([lambda: None, lambda: None]))
    result = scalesweep.race([lambda: os.urandom(8)], check=False)
    assert result.best == "lambda 1"
    assert "unchecked" in str(result)


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        (lambda: 1 / 0, "setup failed with ZeroDivisionError"),
        (threading.Lock, "setup failed with TypeError: Its result cannot be sent"),
    ],
)
def test_a_setup_that_fails_is_named_once(setup, words):
    result = scalesweep.race([id, hash], setup=setup)
    assert result.best is None
    assert str(result).count(words) == 1


def test_the_grid_hands_over_any_object_and_the_callers_folder_holds():
    Path("data").write_text("7")

    def read(shape, kind, label):
        assert (shape, kind, label) == ((2, 3), np.float32, "1e3")
        return Path("data").read_text()

    grid = {"label": ["1e3"], "kind": [np.float32], "shape": [(2, 3)], "threads": [1]}
    result = scalesweep.race([read], grid=grid, expected="7")
    assert column(result, "status") == ["ok"], result
    assert (column(result, "kind"), column(result, "threads")) == (["float32"], [1])


def test_a_cache_wins_only_where_it_is_meant():
    @functools.cache
    def remembered(n):
        return sum(range(n))

    result = scalesweep.race([remembered], grid={"n": 10**5})
    assert (result.best, "remembered result" in str(result)) == (None, True)
    assert scalesweep.race([remembered], grid={"n": 10**5}, allow_warm=True).best == "remembered"


def test_what_cannot_be_sent_is_named():
    guard = threading.Lock()

    def helper():
        return guard

    with pytest.raises(ConfigError, match=r"'outer' cannot be sent .* it uses `guard`"):
        scalesweep.race({"fine": int, "outer": lambda: helper()})


@pytest.mark.parametrize(
    ("rivals", "options", "words"),
    [
        (abs, {}, "a list or a dict of functions"),
        ([], {}, "no functions"),
        ([3.5], {}, "3.5 is no function"),
        ([abs], {}, "'abs' cannot be called with no argument"),
        ([abs], {"setup": lambda n, k: n, "grid": {"n": [1]}}, "'setup' cannot be called .* 'k'"),
        ([abs], {"grid": {"n": []}}, "from 1 to 1,000 values"),
        ([abs], {"grid": {"n": range(10**12)}}, "from 1 to 1,000 values"),
        ([abs], {"grid": {"a b": [1]}}, "cannot be the name"),
        ([abs], {"grid": [1, 2]}, "expected a dict"),
    ],
)
def test_a_mistake_is_refused(rivals, options, words):
    with pytest.raises(ConfigError, match=words):
        scalesweep.race(rivals, **options)


SCRIPT = """
import scalesweep
from mine import builtin

print("top of the script")
offset = 0
def loop(values):
    return sum(value for value in values for _ in range(20)) // 20 + offset

result = scalesweep.race([loop, builtin], setup=lambda n: list(range(n)), grid={"n": [1000]})
print("best:", result.best)
result.save("kept")
"""


@pytest.mark.system
def test_a_script_needs_no_guard_and_what_it_saves_goes_on(project):
    project.write("mine.py", "def builtin(values):\n    return sum(values)\n")
    project.write("script.py", SCRIPT)
    project.call([sys.executable, "script.py"])
    assert project.output == "top of the script\nbest: builtin\n"
    project.folder /= "kept"
    assert "Nothing" in project.cli("status")
    before, config = project.stores(), project.folder / "config/config.yaml"
    config.write_text(config.read_text().replace("n: [1000]", "n: [10, 1000]"))
    project.call([BIN / "snakemake", "--cores", "all", "results/summary.csv"])
    summary = project.summary()
    assert (summary["n"].tolist(), set(summary["error"])) == ([10, 10, 1000, 1000], {0})
    assert before.items() <= project.stores().items()
    project.write("../mine.py", "def builtin(values):\n    return 0\n")
    assert "mine.py changed" in project.cli("status")


def test_a_module_may_race_while_it_is_imported(project):
    project.write(
        "bench.py", "import scalesweep\ndef f(): return 1\nprint(scalesweep.race([f]).best)"
    )
    project.call([sys.executable, "-c", "import bench"])
    assert project.output == "f\n"


def test_an_input_that_the_first_function_updates_is_part_of_the_answer():
    def step(values):
        values.append(1)
        return "done"

    rivals = {"step": step, "forgets": lambda values: "done"}
    assert column(scalesweep.race(rivals, setup=lambda: [0]), "status") == ["ok", "inaccurate"]


def test_small_inputs_that_differ_take_turns_and_each_is_checked():
    numbers = itertools.count()
    rivals = {"right": lambda n: n * n, "right at first": lambda n: n * n if n < 5 else 0}
    result = scalesweep.race(rivals, setup=lambda: next(numbers))
    assert column(result, "status") == ["ok", "inaccurate"]
    assert min(column(result, "inputs")) > 100


LIBRARY = """
FACTOR, OPTIONS, connection = 1, {"offset": 0}, None
MISSING = object()
OPTIONS["other"] = MISSING
class Scale:
    sign = 1
def helper(): return 1
def value():
    return (OPTIONS["other"] is MISSING) * Scale.sign * FACTOR * helper() + OPTIONS["offset"]
def connected(): return connection is not None
import sqlite3, threading, time
class Store:
    def __init__(self):
        self.lock, self.started, self.rows = threading.Lock(), time.time(), []
database, store, log = sqlite3.connect(":memory:"), Store(), open("own.log", "w")
database.execute("create table rows(n)")
def count():
    return len(database.execute("select * from rows").fetchall() + store.rows) + log.closed
def closure():
    import functools
    return functools.cache(lambda: 5)
"""


def test_the_state_of_the_callers_modules_travels_or_is_refused_by_name(monkeypatch):
    Path("own_library.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(Path.cwd())
    import own_library as library

    library.FACTOR, library.OPTIONS["offset"], library.Scale.sign = 7, 100, -1
    library.helper = lambda: 2
    result = scalesweep.race([library.value], expected=86)
    assert column(result, "status") == ["ok"], result
    assert column(scalesweep.race([library.closure()], expected=5), "status") == ["ok"]
    library.connection = threading.Lock()
    assert "own_library.connection cannot be sent" in str(scalesweep.race([library.connected]))


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ("", ""),
        ("database.execute('insert into rows values (1)')", "database"),
        ("store.rows.append(1)", ""),
        ("log.close(); log = open('other.log', 'w')", "log"),
    ],
)
def test_an_unpicklable_variable_travels_in_parts_or_is_refused(monkeypatch, change, name):
    Path("own_state.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "own_state", raising=False)
    import own_state

    exec(change, vars(own_state))
    result = scalesweep.race([own_state.count], expected=len(own_state.store.rows))
    own_state.log.close()
    assert column(result, "status") == ["error" if name else "ok"], result
    assert (f"own_state.{name} cannot be sent" in str(result)) == bool(name)


@pytest.mark.system
def test_a_race_that_is_terminated_leaves_no_pickles(tmp_path):
    (tmp_path / "temporary").mkdir()
    script = "import os, scalesweep; me = os.getpid(); scalesweep.race([lambda: os.kill(me, 15)])"
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == -15
    deadline = time.monotonic() + 20
    while list(tmp_path.glob("temporary/*race*")) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not list(tmp_path.glob("temporary/*race*"))


TABLES = """
import functools
class Table:
    @functools.cached_property
    def size(self): return 3.5
"""


@pytest.mark.system
def test_scratch_space_and_cached_properties_are_no_part_of_the_answer(monkeypatch):
    Path("own_tables.py").write_text(TABLES)
    monkeypatch.syspath_prepend(Path.cwd())
    from own_tables import Table

    rivals = {"scratch": functools.partial(np.median, overwrite_input=True), "plain": np.median}
    result = scalesweep.race(rivals, setup=lambda: np.sin(np.arange(99)))
    assert column(result, "status") == ["ok", "ok"]
    result = scalesweep.race([lambda table: table.size, lambda table: 3.5], setup=Table)
    assert column(result, "status") == ["ok", "ok"]


@pytest.mark.parametrize("allow_warm", [False, pytest.param(True, marks=pytest.mark.system)])
def test_an_input_that_remembers_the_answer_is_renewed(allow_warm):
    import pandas as pd

    values = np.random.default_rng(0).permutation(200_000)
    result = scalesweep.race(
        [lambda index: index.is_unique], setup=lambda: pd.Index(values), allow_warm=allow_warm
    )
    assert column(result, "changes_input") == [not allow_warm]
