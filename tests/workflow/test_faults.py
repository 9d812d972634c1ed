"""Kills, and disks that will not take the results."""

import shlex
import subprocess
import time

import psutil
import pytest

from projects import Project
from running import playing, start, wait_until, working_in
from support import DOT, require

pytestmark = pytest.mark.system
VARIANTS = ["a", "b", "c"]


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
