"""Real processes that take turns. Their own clocks make the verdicts exact."""

import json
import os
import re
import statistics
import subprocess
import sys
from itertools import pairwise

import pytest

import scalesweep
from scalesweep.worker.host import available_cpus, choose_cpus
from support import RACING

WATCHFUL = """
import os, subprocess, time
from pathlib import Path
import psutil
from scalesweep import Trial

def prepare(variant: str) -> Trial:
    daemon = subprocess.Popen(["sleep", "986"], start_new_session=True)
    Path(f"{variant}.pids").write_text(f"{os.getpid()} {daemon.pid}")

    def rivals_awake():
        others = [path for path in Path().glob("*.pids") if path.stem != variant]
        pids = [int(pid) for path in others for pid in path.read_text().split()]
        return sum(psutil.pid_exists(p) and psutil.Process(p).status() != "stopped" for p in pids)

    awake, calls = [rivals_awake()], []
    time.sleep(1.5)

    def run():
        awake.append(rivals_awake())
        calls.append(time.sleep(0.002))
        with open("calls", "a") as log:
            log.write(variant[0])
        if len(calls) == 5 and variant == "crashes":
            os.abort()
        if len(calls) == 5 and variant == "hangs":
            time.sleep(999)
        return sum(awake)

    return Trial(run=run, expected=lambda: 0)
"""
CLOCKED = """
import os
import numpy as np
from scalesweep import Trial

def prepare(variant: str, megabytes: int = 0) -> Trial:
    held = np.ones(megabytes * 125_000)
    with open("starts", "a") as log:
        log.write(f"{variant}\\n")
    return Trial(
        run=lambda: held.size,
        expected=lambda: held.size,
        seconds=lambda _: float(variant.strip("abcdef")),
        metrics=lambda _: {"start": len(open("starts").readlines()), "relative": 7},
    )
"""


def clocked(project, variants, fixed=None, **measure):
    project.write("clocked.py", CLOCKED)
    sweep = {"study": "clocked.py", "grid": {"variant": variants}, "fixed": fixed or {}}
    project.configure({"s": sweep | {"measure": measure}}, measure=RACING)


def stored(project):
    return [scalesweep.open_point(path).attrs for path in project.stores()]


@pytest.mark.system
def test_rivals_are_stopped_with_their_children_and_a_failure_takes_nobody_with_it(project):
    project.write("watchful.py", WATCHFUL)
    variants = ["a", "b", "crashes", "hangs"]
    # Each waits for longer than its timeout while the others prepare and one of them hangs.
    measure = {"rounds": 1, "seconds": 0.1, "timeout": 4}
    project.configure(
        {"s": {"study": "watchful.py", "grid": {"variant": variants}}}, measure=measure
    )
    project.run()
    summary = project.summary()
    assert summary["status"].tolist() == ["ok", "ok", "crashed", "timeout"]
    assert summary["verdict"][2:].isna().all()
    calls = [call for call in (project.folder / "calls").read_text() if call in "ab"]
    assert sum(one != other for one, other in pairwise(calls)) >= 4
    pids = [int(pid) for path in project.folder.glob("*.pids") for pid in path.read_text().split()]
    assert [pid for pid in pids if os.path.exists(f"/proc/{pid}")] == []  # noqa: PTH110


@pytest.mark.system
def test_a_race_from_its_first_run_to_a_new_value(project):
    def verdicts():
        summary = project.summary().set_index("variant")
        return summary["verdict"].to_dict(), summary["measured_rounds"].to_dict()

    clocked(project, ["1a", "1.01b", "1.2c", "9d"])
    project.run(report=True)
    said, rounds = verdicts()
    assert said == {"1a": "best", "1.01b": "tied", "1.2c": "slower", "9d": "slower"}
    assert 1 == rounds["9d"] < rounds["1.2c"] <= rounds["1a"] < 10
    summary = project.summary()
    assert summary["relative"].tolist() == pytest.approx([1, 1.01, 1.2, 9])
    assert summary["seconds"].tolist() == pytest.approx([1, 1.01, 1.2, 9])
    assert (summary["relative_low"] <= summary["relative"])[:3].all()
    assert summary["relative_low"].isna().tolist() == [False, False, False, True]
    assert summary["metric_relative"].tolist() == [7] * 4
    starts = [
        r["metrics"]["start"] for r in stored(project) if r["parameters"]["variant"] == "1.2c"
    ]
    assert summary["start"][2] == pytest.approx(statistics.median(starts))
    assert statistics.median(starts) > min(starts)
    assert "1a 1 s, tied with 1.01b" in " ".join(project.output.split())

    assert project.run() == []
    clocked(project, ["1a", "1.01b", "1.2c", "9d", "20e", "1.3f"])
    project.run()
    assert "measuring variant=1a again, to settle a close call with variant=1.3f" in project.output
    later = verdicts()[1]
    assert later == rounds | {
        "1a": rounds["1a"] + later["1.3f"] - 1,
        "20e": 1,
        "1.3f": later["1.3f"],
    }
    assert "Nothing to run" in project.cli("status", "--configfile", "mine.yaml", "--cores", "1")


@pytest.mark.system
def test_a_contest_too_large_for_memory_is_linked_through_one_rival(project):
    clocked(project, ["1a", "4b", "5c", "6d"], {"megabytes": 150}, rounds=2, memory_gb=0.5)
    assert len(project.run()) == 8
    rounds = stored(project)
    assert {len(found["rivals"]) for found in rounds} == {1}
    summary = project.summary()
    assert summary["verdict"].tolist() == ["best", "slower", "slower", "slower"]
    assert summary["measured_rounds"].tolist() == [2] * 4
    assert len((project.folder / "starts").read_text().split()) == 12, "three heats of two, twice"


@pytest.mark.parametrize("measure", [{"memory_gb": 0.3}, {"paired": False}])
def test_where_turns_are_impossible_rivals_run_alone(project, measure):
    clocked(project, ["1a", "2b"], {"megabytes": 150}, rounds=1, **measure)
    project.run()
    assert [(found["status"], found["rivals"]) for found in stored(project)] == [("ok", {})] * 2
    assert project.summary()["verdict"].tolist() == ["best", "undecided"]


def test_a_point_that_fails_only_for_its_rivals_is_measured_alone(project):
    project.write(
        "greedy.py",
        """
        import fcntl, time
        import numpy as np
        from scalesweep import Trial

        def prepare(wants: str, variant: str) -> Trial:
            held = open("lock", "a") if wants == "lock" else np.ones(10_000_000)
            if wants == "lock":
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)

            def expected():
                if wants == "memory":
                    more = np.ones(25_000_000)
                    time.sleep(0.3)
                return 1

            return Trial(run=lambda: int(held is not None), expected=expected)
        """,
    )
    grid = {"wants": ["lock", "memory"], "variant": ["a", "b"]}
    measure = {"rounds": 1, "seconds": 0.01, "memory_gb": 0.37}
    project.configure({"s": {"study": "greedy.py", "grid": grid}}, measure=measure)
    project.run()
    assert project.summary()["status"].tolist() == ["ok"] * 4


def test_rivals_that_overwrite_one_file_run_one_after_another(project):
    project.write(
        "random.py",
        """
        import fcntl
        import numpy as np
        from scalesweep import Trial

        def prepare(shares: str, variant: int) -> Trial:
            lock = open("lock", "w") if shares == "lock" else None
            if lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return Trial(run=lambda: lock.closed, expected=lambda: False)
            values = np.random.default_rng(variant).random(3)
            np.save("scratch.npy", values)
            return Trial(run=lambda: np.load("scratch.npy"), expected=lambda: values)
        """,
    )
    grid = {"shares": ["file", "lock"], "variant": [1, 2]}
    project.configure({"s": {"study": "random.py", "grid": grid, "measure": {"rounds": 1}}})
    project.run()
    assert project.summary()["status"].tolist() == ["ok"] * 4
    assert "scratch.npy, so they run one after another" in project.output


@pytest.mark.system
def test_a_busy_machine_is_named_and_nothing_is_claimed_about_scaling(project):
    project.notices_other_work = True
    project.write(
        "spin.py",
        """
        from scalesweep import Trial

        def prepare(threads: int) -> Trial:
            # Two threads are far behind, as a load could have put them.
            run = lambda: max(sum(range(100_000)) for _ in range(threads**3))
            return Trial(run=run, expected=lambda: 4_999_950_000)
        """,
    )
    measure = {"rounds": 1, "seconds": 0.5}
    project.configure({"s": {"study": "spin.py", "grid": {"threads": [1, 2]}}}, measure=measure)
    spin = "import os, sys\nos.sched_setaffinity(0, [int(sys.argv[1])])\nwhile True: pass"
    cpus = choose_cpus(available_cpus(), 2, "compact")
    neighbours = [subprocess.Popen([sys.executable, "-c", spin, str(cpu)]) for cpu in cpus]
    try:
        project.run(cores=2)
    finally:
        for neighbour in neighbours:
            neighbour.kill()
    project.run(cores=2, report=True)
    assert project.summary()["timing_flags"].str.contains("busy").all()
    findings = json.loads((project.folder / "results/findings.json").read_text())
    assert "busy" in [found["kind"] for found in findings["health"]]
    (scaling,) = [found for found in findings["sweeps"]["s"] if found["kind"] == "strong_scaling"]
    assert not scaling["supported"]
    assert "The machine was busy" in scaling["text"]
    assert "s: No winner is named, because other work on the machine" in findings["headlines"][0]
    assert "best" not in set(project.summary()["verdict"])
    written = [path.read_text() for path in project.folder.glob("results/**/*.csv")]
    assert not any(re.search(r"\binf\b", text) for text in written)
    assert len(project.run(retry=True, cores=2)) == 2
