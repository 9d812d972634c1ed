"""Kills, and disks that will not take the results."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

import scalesweep
from support import DOT, Project, clean_environment, require

pytestmark = pytest.mark.system
VARIANTS = ["a", "b", "c"]
ROLES = {"supervisor": "measure", "kernel": "scalesweep.worker.round"}


def working_in(folder):
    """The processes of the run that this test started."""
    found = psutil.process_iter(["cwd", "cmdline", "status"])
    return [
        p
        for p in found
        if p.info["cwd"] == str(folder) and p.info["status"] != psutil.STATUS_ZOMBIE
    ]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def start(project):
    return subprocess.Popen(
        project.command(),
        cwd=project.folder,
        env=clean_environment(),
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def playing(project, role):
    return [p for p in working_in(project.folder) if ROLES[role] in p.info["cmdline"]]


def kill_at_some_moment(project, target, number, generator):
    run = start(project)
    wait_until(lambda: playing(project, "supervisor"))
    time.sleep(generator.uniform(0, 2))
    if target != "workflow":
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda: playing(project, target))[0].send_signal(number)
        time.sleep(0.5)
    with suppress(ProcessLookupError):
        if target == "workflow" and number != signal.SIGINT:
            run.send_signal(number)
        else:
            os.killpg(run.pid, signal.SIGINT)  # As Ctrl-C does.
    run.wait(120)


@pytest.mark.long
def test_thirty_kills_lose_nothing_and_leave_nothing(project):
    project.write(
        "dot.py",
        "import subprocess, time\n"
        + DOT.replace("1.0)", "1.0, variant='')").replace(
            "    x = ",
            "    subprocess.Popen(['sleep', '600'])\n    time.sleep(0.3)\n    x = ",
        ),
    )
    generator, finished = random.Random(0), {}
    for kill in range(30):
        # The grid grows, so that there is always work to interrupt.
        sizes = list(range(1, len(project.stores()) // len(VARIANTS) + 6))
        grid = {"size": sizes, "variant": VARIANTS}
        project.configure({"s": {"study": "dot.py", "grid": grid, "measure": {"rounds": 1}}})
        target, number = (
            ["workflow", *ROLES][kill % 3],
            (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)[kill // 3 % 3],
        )
        kill_at_some_moment(project, target, number, generator)
        wait_until(lambda: not working_in(project.folder), 30)
        stores = project.stores()
        assert finished.items() <= stores.items()
        finished |= {
            path: at
            for path, at in stores.items()
            if scalesweep.open_point(path).attrs["status"] == "ok"
        }
        if any(project.folder.glob(".snakemake/locks/*")) and kill < 3:
            project.snakemake("--unlock")
            assert not any(project.folder.glob(".snakemake/locks/*"))
        shutil.rmtree(project.folder / ".snakemake/locks", ignore_errors=True)  # The same, sooner.

    project.snakemake()
    assert finished.items() <= project.stores().items()
    results = [
        float(scalesweep.open_point(project.folder / store)["result"])
        for store in project.summary()["store"]
    ]
    assert results == [sum(n * n for n in range(size)) for size in sizes for _ in VARIANTS]
    assert len(project.stores()) == len(sizes) * len(VARIANTS)


def test_sigkill_of_the_supervisor_leaves_no_stopped_rival_or_daemon(project):
    project.write(
        "dot.py",
        "import subprocess, time\n"
        + DOT.replace("1.0)", "1.0, variant='')").replace(
            "    x = ",
            "    subprocess.Popen(['sleep', '600'], start_new_session=True)\n"
            "    time.sleep(1)\n"
            "    x = ",
        ),
    )
    sweep = {"study": "dot.py", "grid": {"variant": VARIANTS}, "measure": {"rounds": 50}}
    project.configure({"s": sweep})
    run = start(project)

    def stopped():
        return [p for p in working_in(project.folder) if p.info["status"] == psutil.STATUS_STOPPED]

    wait_until(lambda: len(stopped()) >= 4)
    time.sleep(1)
    playing(project, "supervisor")[0].kill()
    run.wait(120)
    assert wait_until(lambda: not working_in(project.folder), 30)


@pytest.mark.parametrize(
    ("mount", "words"), [("size", "No space left on device"), ("ro", "Read-only file system")]
)
def test_a_disk_that_refuses_leaves_earlier_results_whole(tmp_path, mount, words):
    require(subprocess.run(["unshare", "-m", "true"]).returncode == 0, "needs a mount namespace")
    project = Project(tmp_path)
    project.write("dot.py", DOT.replace("x @ x", "x").replace("(x * x).sum()", "x"))
    project.configure({"s": {"study": "dot.py", "grid": {"size": [1]}}})
    (first,) = project.run()
    before = first.read_bytes()
    project.configure({"s": {"study": "dot.py", "grid": {"size": [1, 1_000_000]}}})
    small = "cp -a results kept && mount -t tmpfs -o size=2m tmpfs results && cp -a kept/. results"
    script = small if mount == "size" else "mount --bind -o ro results results"
    run = shlex.join(map(str, project.command()))
    project.call(
        ["unshare", "-m", "sh", "-c", f"{script} && ! {run} && cp -a results/points after"]
    )
    assert f"{words}. Earlier results are whole" in project.output
    assert "Traceback" not in project.output
    assert [path.read_bytes() for path in tmp_path.glob("after/*/*")] == [before]
    assert len(project.run()) == 1


@pytest.mark.long
def test_eight_devices_on_one_core_finish_thirty_times(project):
    fixed = {"layout": "2x4", "threads": 1}
    project.configure(
        {
            "ffts": {
                "study": "particle_mesh",
                "fixed": fixed | {"mesh": 32, "steps": 2, "halo": 8, "converged_steps": 0},
                "measure": {"rounds": 5},
            },
            "collectives": {
                "study": "collectives",
                "fixed": fixed | {"axis": 1, "size": 100_000},
                "measure": {"rounds": 25},
            },
        }
    )
    assert len(project.run()) == 30
    assert project.summary()["status"].tolist() == ["ok", "ok"]
