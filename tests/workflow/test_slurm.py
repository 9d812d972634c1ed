"""Sweeps through a real one-node SLURM."""

import os
import shutil

import pytest

import scalesweep
from support import DOT, ROOT, Project, require, two_processes_agree_with_one

pytestmark = pytest.mark.system
PROFILE = [
    "--profile",
    ROOT / "workflow/profiles/slurm",
    "--slurm-status-command",
    "squeue",
    "--slurm-no-account",
]
PROFILE += [
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
]


class OnCluster(Project):
    def command(self, *options, **how):
        # One core for the login side: its own must decide nothing.
        login = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        return [
            "bash",
            ROOT / "tests/workflow/one_node_slurm.sh",
            self.folder / "slurm",
            *login,
            *super().command(*options, **how),
        ]

    def jobs(self):
        return (self.folder / "slurm/jobs.txt").read_text().splitlines()


@pytest.fixture
def cluster(tmp_path_factory):
    require(os.geteuid() == 0 and shutil.which("slurmctld"), "needs root and SLURM")
    return OnCluster(tmp_path_factory.mktemp("c"))  # Short, because a socket's path is limited.


def test_resources_batches_calibration_and_a_job_that_is_cancelled(cluster):
    cancelling = """    if size == 2 and not os.path.exists("cancelled"):
        open("cancelled", "w").close()
        os.system("scancel $SLURM_JOB_ID; sleep 60")
    x = """
    cluster.write("dot.py", "import os\n" + DOT.replace("    x = ", cancelling))
    own = {"measure": {"memory_gb": 2, "timeout": 60}, "resources": {"slurm_partition": "other"}}
    cluster.configure(
        {
            "batched": {"study": "dot.py", "grid": {"size": [1, 2, 3]}, "measure": {"batch": 3}},
            "own": {"study": "dot.py", "fixed": {"size": 4}, "grid": {"threads": [1, 3]}} | own,
        },
        node_cores=2,
        calibrate=True,
    )
    assert len(cluster.run(*PROFILE, cores=None, report=True)) == 4
    summary = cluster.summary()
    assert summary["status"].tolist() == ["ok"] * 4 + ["skipped"]
    used = [
        scalesweep.open_point(cluster.folder / s).attrs["machine"]["cpus_used"]
        for s in summary["store"][:4]
    ]
    assert list(map(len, used)) == [2, 2, 2, 1]
    assert (cluster.folder / summary["store"][0]).stat().st_mtime < (
        cluster.folder / "cancelled"
    ).stat().st_mtime
    jobs = cluster.jobs()
    assert len(jobs) == 4, "the batch twice, one point, and calibration"
    assert sum("JobState=CANCELLED" in job for job in jobs) == 1
    assert all("OverSubscribe=NO" in job for job in jobs)
    (job,) = [job for job in jobs if "Partition=other" in job]
    for asked in ("MinMemoryNode=3000M", "TimeLimit=00:06:00", "CPUs/Task=1"):
        assert asked in job


def test_two_processes_by_srun_agree_with_one(cluster):
    two_processes_agree_with_one(cluster, *PROFILE, node_cores=2)
    assert sum("NumTasks=2" in job for job in cluster.jobs()) == 3


def test_without_node_cores_nothing_is_submitted(project):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    project.run(*PROFILE, cores=None, succeeds=False)
    assert "needs 'node_cores'" in project.output
