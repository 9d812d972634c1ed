"""Time that was not the kernel's, and failures that were not its fault."""

import shlex
import socket
import subprocess
import time
from unittest import mock

import pytest

import scalesweep
from scalesweep.engine.heats import disturbance, heat, launch
from support import DOT, MEASURE, require

# It stops its supervisor as Ctrl-Z does, for the first so many times that it is called.
SUSPENDING = """
import os, subprocess, time
from scalesweep import Trial

def prepare(variant: str = "a", times: int = 1) -> Trial:
    def run():
        if variant == "a" and len(open("log").read()) < times:
            open("log", "a").write("z")
            parent = int(os.environ["SCALESWEEP_SUPERVISOR"])
            os.kill(parent, 19)
            subprocess.Popen(f"sleep PAUSE; kill -CONT {parent}", shell=True)
            print("x" * 160_000, flush=True)
        return 1
    return Trial(run=run, expected=lambda: 1)
"""


def run_apart(project):
    project.call(MEASURE)
    return project.summary()


@pytest.mark.system
def test_ctrl_z_is_stored_neither_as_time_nor_as_a_timeout(project):
    project.write("log", "")
    project.write("z.py", SUSPENDING.replace("PAUSE", "1"))
    building = (
        "job=$SCALESWEEP_SUPERVISOR; "
        "[ -e built ] || { touch built; sleep 0.3; kill -STOP $job; sleep 2; kill -CONT $job; "
        "sleep 9; }"
    )
    sweeps = {
        "once": {"study": "z.py", "measure": {"once": True}},
        "rivals": {"study": "z.py", "fixed": {"times": 2}, "grid": {"variant": ["b", "a"]}},
        "build": {"build": building, "command": "true", "measure": {"timeout": 2}},
    }
    project.configure(sweeps)
    rows = run_apart(project)
    assert (project.folder / "log").read_text() == "zz"
    assert project.output.count("The run was suspended") == 3
    assert rows["status"].tolist() == ["ok"] * 4
    assert not any("xxx" in log.read_text() for log in project.folder.glob("results/logs/*/*"))
    assert scalesweep.open_point(project.folder / rows["store"][2]).attrs["rivals"]


def test_a_round_that_is_always_suspended_is_left_for_the_next_run(project):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    sleeping = iter(range(0, 10**9, 60))
    with mock.patch.object(disturbance, "_slept", sleeping.__next__):
        assert project.run() == []
    assert project.output.count("so the rounds that had begun") == heat.MOST_SUSPENSIONS
    assert "suspended in 5 tries" in project.summary()["message"][0]
    assert len(project.run()) == 1


@pytest.mark.parametrize(("overrun", "is_seen"), [(0.5, False), (30, True)])
def test_a_freezer_shows_in_a_wait_that_overruns(overrun, is_seen):
    watch, now = disturbance.SuspensionWatch(), time.monotonic()
    with mock.patch("time.monotonic", side_effect=[now, now + overrun]), watch.waiting(0.1):
        pass
    assert watch.has_seen_one == is_seen


def test_a_worker_that_ends_while_python_starts_is_tried_by_the_next_run(project):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    project.write("early/sitecustomize.py", "raise KeyboardInterrupt")
    starting = launch.commands
    with mock.patch.object(
        launch, "commands", lambda *given: [["env", "PYTHONPATH=early", *starting(*given)[0]]]
    ):
        project.run()
    assert "exit code 1 and no result, while starting" in project.summary()["message"][0]
    assert len(project.run()) == 1
    assert project.summary()["status"].tolist() == ["ok"]


def test_a_failure_for_want_of_disk_is_measured_again(project):
    project.write(
        "dot.py", DOT.replace("    x = ", "    open('sink', 'wb', 0).write(b'x')\n    x = ")
    )
    project.configure({"f": {"study": "dot.py"}, "b": {"build": "echo >>sink", "command": "true"}})
    (project.folder / "sink").symlink_to("/dev/full")
    project.run()
    assert all(message.startswith("A disk was full") for message in project.summary()["message"])
    (project.folder / "sink").unlink()
    project.run()
    assert project.summary()["status"].tolist() == ["ok", "ok"]


@pytest.mark.system
def test_a_command_that_fills_its_scratch_folder_is_measured_again_once_there_is_room(project):
    require(subprocess.run(["unshare", "-m", "true"]).returncode == 0, "needs a mount namespace")
    filling = "head -c {n} /dev/zero >{scratch}/f 2>/dev/null; true"
    project.configure({"s": {"command": filling, "grid": {"n": [1, 5_000_000]}}})
    run = shlex.join(map(str, project.command()))
    script = (
        f"mkdir results && mount -t tmpfs -o size=2m tmpfs results && {run} && cp -a results kept"
    )
    project.call(["unshare", "-m", "sh", "-c", script])
    (project.folder / "kept").replace(project.folder / "results")
    assert project.summary()["status"].tolist() == ["ok", "error"]
    assert "a disk was full: 1" in project.cli(
        "status", "--configfile", "mine.yaml", "--cores", "1"
    )
    assert len(project.run()) == 1
    assert project.summary()["status"].tolist() == ["ok", "ok"]


@pytest.mark.system
def test_settings_whose_servers_want_one_port_run_one_after_another(project):
    serving = """
        import socket, subprocess, sys, time
        from scalesweep import Trial

        SERVER = "import socket; s = socket.create_server(('127.0.0.1', PORT))"
        SERVER += "\\nwhile True: s.accept()[0].send(b'7')"

        def ask():
            with socket.create_connection(("127.0.0.1", PORT)) as connection:
                return int(connection.recv(1))

        def prepare(variant: str = "") -> Trial:
            subprocess.Popen([sys.executable, "-Sc", SERVER], stderr=subprocess.DEVNULL)
            while True:
                try:
                    return Trial(run=ask, expected=lambda answer=ask(): answer)
                except ConnectionRefusedError:
                    time.sleep(0.02)
    """
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    project.write("serving.py", serving.replace("PORT", str(port)))
    sweep = {"study": "serving.py", "grid": {"variant": ["a", "b"]}, "measure": {"timeout": 3}}
    project.configure({"s": sweep})
    project.run()
    assert project.summary()["status"].tolist() == ["ok", "ok"]
