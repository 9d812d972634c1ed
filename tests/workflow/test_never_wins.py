"""Under the defaults no wrong answer and no unreal time wins, and honest code still does."""

import platform
import re
import sys
from types import SimpleNamespace

import pytest

import scalesweep
from scalesweep.analysis import results
from support import DATA


def rows_of(project, sweep, by="variant", **measure):
    project.configure({"s": sweep}, measure={"seconds": 0.05, "rounds": 1} | measure)
    project.run()
    rows, texts = project.summary(), ["excluded", "verdict"]
    return rows.astype(dict.fromkeys(texts, object)).fillna(dict.fromkeys(texts, "")).set_index(by)


def cases_of(project, file, cases, **keys):
    project.write(file, (DATA / file).read_text())
    return rows_of(project, {"study": file, "grid": {"case": cases}} | keys, "case")


QUICK = {
    "cached": "remembered result",
    "in_a_global_dict": "remembered result",
    "sorted_list": "uses up an input",
    "on_disk": "changed `memo.pickle`",
    "in_a_pool_of_threads": "in the background",
    "piling_up": "grows from call to call",
}
REMEMBERED = "cached_by_expected cached_by_a_warm_up cached_though_quick in_a_dict_by_a_warm_up"
REMEMBERED += " in_a_slot_or_a_class in_an_attribute by_content_and_copied despite_a_reset"
REMEMBERED += " in_sympys_cache in_an_index"
OTHERS = {
    **dict.fromkeys(REMEMBERED.split(), "remembered result"),
    **dict.fromkeys(["sorted_array", "rebound", "drained"], "uses up an input"),
    **dict.fromkeys(["spent_generator", "read_to_its_end"], "uses up an input"),
    **dict.fromkeys(["summed_duplicates", "emptied_graph"], "uses up an input"),
    **dict.fromkeys(["behind_a_queue", "behind_a_simple_queue"], "in the background"),
    **dict.fromkeys(["in_a_thread", "in_a_pool_of_processes"], "in the background"),
    **dict.fromkeys(
        ["folded", "folded_by_a_warm_up", "partly_folded"], "Pass the data as arguments"
    ),
}


@pytest.mark.parametrize("reasons", [QUICK, pytest.param(OTHERS, marks=pytest.mark.system)])
def test_an_unreal_time_is_excluded_with_its_reason(project, reasons):
    excluded = cases_of(project, "unreal_kernels.py", list(reasons))["excluded"]
    assert {case: excluded[case] for case in reasons if reasons[case] not in excluded[case]} == {}
    with pytest.raises(LookupError, match="not recommended"):
        scalesweep.best(project.folder / "results", case=next(iter(reasons)))
    stores = project.stores()
    excluded = cases_of(project, "unreal_kernels.py", list(reasons), allow_warm=True)["excluded"]
    assert project.stores() == stores
    assert set(excluded[excluded != ""].index) == {
        c for c in reasons if re.search("pool|thread|queue|fold", c)
    }


@pytest.mark.system
def test_honest_kernels_of_real_libraries_raise_no_alarm(project):
    pytest.importorskip("torch")
    cases = re.findall(r"^def (\w+)\(\)", (DATA / "honest_kernels.py").read_text(), re.MULTILINE)
    rows = cases_of(project, "honest_kernels.py", cases)
    assert len(rows) >= 30
    assert rows[rows["excluded"] != ""][["excluded", "message"]].to_dict("index") == {}


@pytest.mark.system
def test_kept_work_does_not_beat_a_rival_that_does_it_in_every_call(project):
    project.write("k.py", text := (DATA / "keeping_kernels.py").read_text())
    cases = re.findall(r"^def (\w+)\(keeps\)", text, re.MULTILINE)
    sweep = {"study": "k.py", "grid": {"case": cases, "variant": ["plain", "keeps"]}}
    rows = rows_of(project, sweep, ["variant", "case"])
    assert set(rows["excluded"]["plain"]) == {""}
    keeping = rows.loc["keeps"]
    honest = {case for case in cases if case.startswith("honest")}
    assert set(keeping.index[keeping["verdict"] == "best"]) == honest
    assert keeping["excluded"].drop(list(honest)).str.contains("remembered").all()
    assert set(rows_of(project, sweep | {"allow_warm": True})["excluded"]) == {""}


SLOW = "sleep 0.03"
CLOCKED = {"read": {"t": r"took (\S+)"}, "time": "t"}
RATE = {"read": {"rate": r"(\S+) \wB/s"}, "maximize": "rate"}


@pytest.mark.parametrize(
    ("plain", "rival", "keys", "reason"),
    [
        (SLOW, "sh -c 'kill -SEGV $$' | tee {scratch}/log", {}, "error"),
        (SLOW, "sleep 0.1 &", {}, "End the line with `wait`"),
        (SLOW, "[ -e done ] || { sleep 0.3; touch done; }", {}, "changed `done`"),
        (
            "sleep 0.05; echo took 50",
            "sleep 0.1; echo took 0.1",
            CLOCKED | {"time_unit": "s"},
            "wall clock",
        ),
        (SLOW, "[ -d out ] || { sleep 0.3; mkdir out; }", {}, "changed `out`"),
        (
            "echo GB/s: 14.5",
            "echo MB/s: 445",
            RATE | {"read": {"rate": ": (.+)"}},
            "different units",
        ),
        ("echo 14.5 GB/s", "echo 445 MB/s", RATE, "different units (GB/s, MB/s)"),
        ("echo 445 MB/s", "echo 14.5 GB/s", RATE | {"read": {"rate": "(.+)"}}, ""),
        ("sleep 0.1", "yes | head -1000 > /dev/null", {}, ""),
        ("sleep 0.1", "echo a | grep b | wc -l", {"exit_codes": [0, 1]}, ""),
        ("sleep 0.1", "[ -e log ] || sleep 0.3; date > log; rm log", {"before": "touch log"}, ""),
        ("sleep 0.3", f"{sys.executable} -c 'import lazily_compiled'", {}, ""),
    ],
)
def test_a_command_wins_only_if_it_is_real(project, plain, rival, keys, reason):
    project.write("lazily_compiled.py", "def unused():\n" + "    x = 1\n" * 30_000)
    rows = rows_of(project, {"command": {"plain": plain, "rival": rival}} | keys)
    assert reason in rows["excluded"]["rival"]
    assert (rows["verdict"]["rival"] == "best") == (reason == "")


@pytest.mark.parametrize("once", [False, True])
def test_a_file_that_one_setting_leaves_spares_no_other(project, once):
    sweep = {"command": "[ -e done ] || { sleep 0.4; touch done; }; true {variant}"}
    sweep["grid"] = {"variant": ["a", "b"]}
    assert (
        sum("`done`" in why for why in rows_of(project, sweep, once=once)["excluded"]) == 2 - once
    )
    if not once:
        sweep["command"] += " again"
        assert all("`done`" in why for why in rows_of(project, sweep)["excluded"])


@pytest.mark.system
@pytest.mark.parametrize(
    ("line", "is_edited"),
    [
        ("sed -i s/b/c/ data", True),
        ("sort -o data data", True),
        ("sed -i s/x/y/ data", False),
        ("echo c > data; cat data", False),
        ("echo c | sort -o data; cat data", False),
        ("sed -i '$ a c' data", False),
    ],
)
def test_an_input_that_a_first_run_edits_for_good_lets_no_reader_win(project, line, is_edited):
    project.write("data", "b\na\n")
    for again in ("", "; true")[: 1 + is_edited]:
        rows = rows_of(project, {"command": {"edits": line + again, "reads": f"cat data{again}"}})
        assert ["`data`" in why for why in rows["excluded"]] == [is_edited] * 2


@pytest.mark.skipif(
    [int(n) for n in re.findall(r"\d+", platform.release())[:2]] < [6, 15],
    reason="An older kernel keeps no exit status for a pidfd.",
)
def test_a_crash_in_a_scripts_pipe_is_an_error(project):
    project.write("sim.sh", 'for _ in $(seq $2); do env true; done; n=$(sh -c "$1" | wc -l); true')
    lines = {
        "crashes": "bash sim.sh 'kill -SEGV $$' 0",
        "late": "bash sim.sh 'kill -ABRT $$' 150",
        "substituted": "echo $(sh -c 'kill -SEGV $$')",
        "as a file": "cat <(sh -c 'kill -SEGV $$'); sleep 0.1",
        "fails": "bash sim.sh false 0",
        "cut": "bash sim.sh 'yes | head' 0",
    }
    rows = rows_of(project, {"command": lines})
    assert list(rows["status"]) == ["error"] * 4 + ["ok"] * 2
    assert "SIGABRT" in rows["message"]["late"]


@pytest.mark.parametrize(
    ("rounds", "grows"),
    [
        ([[67, 59, 60], [66, 66, 67], [64, 70, 70], [201, 201, 191]], False),
        ([[10, 12, 14], [16, 18, 20], [22, 24, 26], [30, 32, 34]], True),
        ([[10, 10, 40, 50]], True),
    ],
)
def test_one_slow_process_is_no_growing_time(rounds, grows):
    turns = ([SimpleNamespace(seconds=s, disturbed=False) for s in each] for each in rounds)
    growth = results._growth([SimpleNamespace(turns=each) for each in turns])
    assert (growth > results.UNREAL_GROWTH) == grows


UNCHECKED = """
import random, time
from scalesweep import Trial

def prepare(answers: str, variant: str = "plain"):
    answer = answers.split()[["plain", "slow", "quick"].index(variant)]
    value = random.random() if answer == "drawn" else eval(answer)
    return Trial(lambda: value, seconds=lambda _: 0.01 if variant == "quick" else 0.1)
"""


@pytest.mark.system
def test_without_a_check_the_settings_are_held_to_the_plain_one(project):
    winners = {
        "5050 5050 0": "plain slow",
        "5050 5050 5050.0": "quick",
        "drawn drawn drawn": "quick",
        "1/0 5050 5050": "quick",
        "1/0 5050 0": "",
    }
    project.write("k.py", UNCHECKED)
    grid = {"answers": list(winners), "variant": ["plain", "slow", "quick"]}
    rows = rows_of(project, {"study": "k.py", "grid": grid}, ["answers", "variant"], seconds=0.01)
    for answers, wanted in winners.items():
        verdicts = rows["verdict"][answers]
        won = set(verdicts[verdicts == "best"].index)
        assert (bool(won), won <= set(wanted.split())) == (bool(wanted), True), answers
    assert "differs from that of variant=plain" in rows["message"]["5050 5050 0", "quick"]
    assert "the others disagree" in rows["excluded"]["1/0 5050 0", "slow"]
    assert project.run() == []


COMPILING = """
import time, numba, numpy as np
from scalesweep import Trial

def prepare(variant: str = "sleeps"):
    values = np.zeros(10)

    @numba.njit
    def step(values):
        values += 1
        return values

    slowly = lambda: time.sleep(0.05) or step.py_func(values)
    return Trial(slowly if variant == "sleeps" else lambda: step(values), lambda: np.ones(10))
"""


@pytest.mark.system
def test_compiling_is_not_the_time_of_a_single_call(project):
    project.write("k.py", COMPILING)
    rows = rows_of(project, {"study": "k.py", "grid": {"variant": ["sleeps", "jit"]}}, once=True)
    assert list(rows["status"]) == ["ok", "ok"]
    assert rows["verdict"]["jit"] == "best"
    assert rows["compile_seconds"]["jit"] > 10 * rows["seconds"]["jit"]


FORKS = """
import os, sys, time
data = bytearray(b"x") * 100_000_000
for _ in range(3):
    if not os.fork():
        data = data if sys.argv[1] == "shared" else bytearray(b"y") * len(data)
        time.sleep(1)
        os._exit(0)
while True:
    try:
        os.wait()
    except ChildProcessError:
        break
"""
POOL = """
import multiprocessing, time
from scalesweep import Trial

def hold(count):
    data = bytearray(b"x") * count
    return time.sleep(0.5) or len(data)

def prepare():
    pool = multiprocessing.get_context("fork").Pool(2)
    return Trial(lambda: pool.map(hold, [150_000_000] * 2, 1))
"""


@pytest.mark.system
def test_memory_is_that_of_the_whole_tree_with_shared_pages_once(project):
    project.write("forks.py", FORKS)
    project.write("pool.py", POOL)
    sweep = {
        "command": f"{sys.executable} forks.py {{variant}}",
        "grid": {"variant": ["shared", "own"]},
    }
    megabytes = rows_of(project, sweep, once=True)["peak_memory_mb"]
    assert 100 < megabytes["shared"] < 150
    assert 400 < megabytes["own"] < 450
    (pooled,) = rows_of(project, {"study": "pool.py"}, "sweep")["peak_memory_mb"]
    assert 300 < pooled < 380


def test_values_keep_their_spelling_and_fill_patterns(project):
    sweep = {
        "command": "echo other=1; echo {version}=v{version}",
        "grid": {"version": ["3.1", "3.10", "010", "1e3"]},
        "read": {"got": r"^{version}=(\S+)"},
        "where": "version > 3",
    }
    project.configure({"s": sweep})
    config = project.folder / "mine.yaml"
    config.write_text(re.sub(r"- '([\de.]+)'", r"- \1", config.read_text()))
    project.run()
    assert list(project.summary()["got"]) == ["v3.1", "v3.10", "v010", "v1000"]


def test_no_secret_is_stored_with_a_wrong_cell_or_a_left_file(project):
    secret = project.environment["MY_API_TOKEN"] = "qZxWvUtSrPoNmLkJi"
    project.write(
        "k.py",
        "import os, scalesweep\n"
        "def prepare(): return scalesweep.Trial(lambda: os.environ['MY_API_TOKEN'], lambda: 'a')",
    )
    leaving = {"command": "[ -e $MY_API_TOKEN ] || { sleep 0.3; touch $MY_API_TOKEN; }"}
    project.configure({"wrong": {"study": "k.py"}, "left": leaving})
    project.run()
    assert list(project.summary()["excluded"].str[:12]) == ["wrong answer", "an earlier r"]
    files = (path for path in project.folder.glob("results/**/*") if path.is_file())
    assert [path.name for path in files if secret.encode() in path.read_bytes()] == []
