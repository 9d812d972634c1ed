"""Random kills, suspensions, edits and prunes across every kind of sweep.

SOAK_EVENTS=300 SOAK_SEED=1 pytest -m system -k soak -n0 -s
"""

import os
import random
import shutil
import signal
import time
from collections import Counter, defaultdict
from contextlib import suppress

import psutil
import pytest

import scalesweep
from projects import Repository
from running import ROLES, playing, start, wait_until, working_in

pytestmark = [pytest.mark.system, pytest.mark.long]
EVENTS, SEED = int(os.environ.get("SOAK_EVENTS", 12)), int(os.environ.get("SOAK_SEED", 0))
PAUSE = 2.5
STUDY = """
import subprocess, time
from scalesweep import Trial
import factor

def prepare(n: int = 1, variant: str = "a") -> Trial:
    subprocess.Popen(["sleep", "600"])

    def run():
        time.sleep(0.02 if variant == "a" else 0.06)
        return n * factor.F

    return Trial(run=run, expected=lambda: n * factor.F, metrics=lambda found: {"answer": found})
"""
PROGRAM = "sleep 0.03; echo answer = $(($1 * {}))"


class Soak:
    def __init__(self, folder):
        self.project, self.random = Repository(folder), random.Random(SEED)
        self.factor, self.size, self.finished, self.happened = 1, 1, {}, Counter()
        self.project.write("study.py", STUDY)
        self.edit()
        self.project.commit("first", {})

    def configure(self):
        """It moves on to new sizes, so that there is always work to interrupt."""
        self.size += 1
        sizes, study = [self.size, self.size + 1], {"study": "study.py"}
        program = {
            "build": "sleep 0.1; cp program.sh {out}/",
            "command": "sh {out}/program.sh {n}",
            "read": {"answer": r"answer = (\d+)"},
            "require": "answer > 0",
        }
        far = {"n": {"from": self.size, "to": self.size + 3, "step": 1}}
        sweeps = [
            ("heat", study | {"grid": {"n": sizes, "variant": ["a", "b"]}}),
            ("once", study | {"grid": {"n": sizes}, "measure": {"once": True}}),
            ("command", program | {"grid": {"n": sizes}}),
            ("search", study | {"grid": far, "settings": ["n"], "search": {"points": 2}}),
            ("find", program | {"grid": far, "find": {"smallest": "n"}}),
            ("revisions", study | {"fixed": {"n": self.size}, "revisions": ["HEAD", "working"]}),
        ]
        self.project.configure(dict(self.random.sample(sweeps, len(sweeps))))

    def edit(self):
        """Among few versions, so that earlier stores come into use again."""
        self.factor = self.random.choice([f for f in (2, 3, 5) if f != self.factor])
        for name, text in (("factor.py", "F = {}"), ("program.sh", PROGRAM)):
            self.project.write("draft", text.format(self.factor))
            (self.project.folder / "draft").replace(self.project.folder / name)

    def suspend(self, run, everything):
        """Ctrl-Z stops only the terminal's own processes, and a laptop's sleep all."""
        os.killpg(run.pid, signal.SIGSTOP)
        others = working_in(self.project.folder) if everything else []
        others = [p for p in others if p.info["status"] != psutil.STATUS_STOPPED]
        self.send(others, signal.SIGSTOP)
        time.sleep(PAUSE)
        self.send(others, signal.SIGCONT)
        os.killpg(run.pid, signal.SIGCONT)

    def send(self, processes, number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def interrupted_run(self, events):
        """They are all survivable but the last."""
        self.configure()
        run = start(self.project)
        wait_until(lambda: run.poll() is not None or playing(self.project, "supervisor"))
        for event in events:
            time.sleep(self.random.uniform(0, 2.5))
            if run.poll() is not None:
                break
            self.happened[event] += 1
            number = self.random.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
            if event == "edit":
                self.edit()
            elif event in ("ctrl-z", "sleep"):
                self.suspend(run, everything=event == "sleep")
            elif event in ROLES:
                self.send(playing(self.project, event)[:1], number)
                time.sleep(0.5)
            elif number != signal.SIGINT:
                run.send_signal(number)
        with suppress(ProcessLookupError):
            if events[-1] != "workflow" or number == signal.SIGINT:
                os.killpg(run.pid, signal.SIGINT)  # As Ctrl-C does.
        run.wait(120)
        wait_until(lambda: not working_in(self.project.folder), 30)
        shutil.rmtree(self.project.folder / ".snakemake/locks", ignore_errors=True)

    def stores(self):
        folder = self.project.folder / "results"
        return {path.name: path for path in folder.rglob("*.zarr.zip") if path.is_file()}

    def check(self):
        """No finished round is lost, only a busy one is measured again, and new ones are sound."""
        stores = self.stores()
        assert self.finished.keys() <= stores.keys()
        for name, path in stores.items():
            written, before = self.finished.get(name, (None, {"attempt": 0}))
            if path.stat().st_mtime_ns == written:
                continue
            found = scalesweep.open_point(path).attrs
            if written or not found["interrupted"]:
                assert found["status"] == "ok", found["message"]
                assert found["attempt"] > before["attempt"], name
                assert max(turn["wall_seconds"] for turn in found["turns"]) < PAUSE
                self.finished[name] = path.stat().st_mtime_ns, found


def test_a_soak_loses_nothing_and_stores_nothing_false(tmp_path):
    soak, kinds = Soak(tmp_path), ["workflow", *ROLES]
    while soak.happened.total() < EVENTS:
        survivable = soak.random.sample(["edit", "ctrl-z", "sleep"], soak.random.randrange(3))
        soak.interrupted_run([*survivable, soak.random.choice(kinds)])
        soak.check()
        if soak.random.random() < 0.2:
            soak.project.cli("prune", "--configfile", "mine.yaml", "--cores", "1", "--delete")
            soak.check()

    soak.project.run()
    soak.check()
    assert soak.project.run() == []
    rows = soak.project.summary()
    assert rows["status"].eq("ok").all(), rows["message"].tolist()
    current = rows[rows["sweep"] != "revisions"]
    assert current["answer"].eq(current["n"] * soak.factor).all()
    factors = defaultdict(set)
    for _, found in soak.finished.values():
        code = [found["identity"][key] for key in ("code", "files", "depends")]
        traced = found["footprint"]
        code = str([code, traced["products"], [traced["files"][n] for n in traced["files"]]])
        factors[code].add(answer_of(found) / found["parameters"]["n"])
    assert all(len(seen) == 1 for seen in factors.values()), factors
    print(f"{dict(soak.happened)}: {len(soak.finished)} rounds, all whole and right")


def answer_of(found):
    if transcript := found["transcripts"].get(found["id"]):
        return int(transcript["runs"][-1]["output"].split()[-1])
    return found["metrics"]["answer"]
