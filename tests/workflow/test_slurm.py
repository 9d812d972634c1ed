"""Sweeps through a real SLURM of two nodes, with hyperthreads and pretend GPUs."""

import os
import shutil
import sys

import pytest

import scalesweep
from projects import Project, two_processes_agree_with_one
from support import DATA, DOT, ROOT, require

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
            ROOT / "tests/workflow/two_node_slurm.sh",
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
    assert len(cluster.snakemake(*PROFILE, cores=None, report=True)) == 4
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
    for asked in ("MinMemoryNode=3000M", "TimeLimit=00:06:00", "NumTasks=2"):
        assert asked in job


@pytest.mark.needs("cc")
def test_a_job_builds_first_and_a_profiles_partition_counts(cluster):
    program = '#include <stdio.h>\nint main(void) { puts("v 1"); }'
    cluster.write("a.c", program)
    sweep = {"build": "cc a.c -o {out}/a", "command": "{out}/a"}
    cluster.configure({"s": sweep}, node_cores=2, measure={"once": True})
    assert len(cluster.snakemake(*PROFILE, cores=None)) == 1
    cluster.write("a.c", f"{program} /* the same */")
    assert cluster.snakemake(*PROFILE, cores=None) == []
    assert "Building" in "".join(log.read_text() for log in cluster.folder.glob(".sc*/**/*.0.log"))
    status = ("status", "--configfile", "mine.yaml", "--cores", "2")
    assert "Nothing to run" in cluster.cli(*status)
    other = ["--dry-run", "--default-resources", "slurm_partition=other", "--"]
    cluster.call(Project.command(cluster, *PROFILE, *other, report=True, cores=None))
    assert "measure_s 1" in " ".join(cluster.output.split())


def ranks_of(cluster, store):
    ranks = scalesweep.open_point(cluster.folder / store).attrs["machine"]["ranks"]
    return [(rank["node"], len(rank["cpus"]), rank["gpus"]) for rank in ranks]


def test_two_processes_on_two_nodes_agree_with_one(cluster):
    spread = {"processes_per_node": 1}
    two_processes_agree_with_one(cluster, *PROFILE, measure=spread, node_cores=2)
    assert sum("NumNodes=2" in job for job in cluster.jobs()) == 3
    for store in cluster.summary().query("processes == 2")["store"]:
        assert ranks_of(cluster, store) == [("n1", 2, ""), ("n2", 2, "")]


def test_mpi_gpus_a_heat_and_jobs_that_are_refused_or_lost(cluster):
    require(shutil.which("mpicc.openmpi"), "needs Open MPI")
    shutil.copy(DATA / "ranks.c", cluster.folder)
    cluster.write("dot.py", DOT)
    cluster.write("sharded.py", DOT.replace("scale: float", "layout='2x2', scale: float"))
    mpi = {
        "build": "mpicc.openmpi ranks.c -o {out}/ranks",
        "command": "{launch} {out}/ranks {nap}",
        "env": {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"},
        "fixed": {"nap": 0},
        "read": {"size": r"size = (\d+)"},
        "require": "size == ranks",
    }
    two_by_two = {"fixed": {"processes": 4}, "measure": {"processes_per_node": 2}}
    sweeps = {
        "mpi": mpi | {"zip": {"ranks": [2, 1, 4], "threads": [1, 2, 1]}, "resources": {"gpu": 2}},
        "hangs": mpi | {"fixed": {"nap": 983, "ranks": 4}, "measure": {"timeout": 6}},
        "heat": {"study": "dot.py", "grid": {"threads": [1, 2]}, "resources": {"gpu": 3}},
        "processes": {"study": "sharded.py", "resources": {"gpu": 4}} | two_by_two,
        "gpus": {"study": "sharded.py", "grid": {"platform": ["gpu"]}} | two_by_two,
        "refused": {"command": "{launch} true", "fixed": {"ranks": 6}},
        "lost": {"command": "scancel $SLURM_JOB_ID; sleep 60"},
    }
    cluster.configure(sweeps, node_cores=2, measure={"seconds": 0.01, "rounds": 1})
    assert "8 jobs, asking for at most" in cluster.cli("status", "--configfile", "mine.yaml")
    cluster.snakemake(*PROFILE, "--retries", "0", cores=None, report=True, succeeds=False)
    rows = cluster.summary()
    statuses = ["ok"] * 3 + ["timeout", "ok", "ok", "ok", "skipped", "error", "crashed"]
    assert rows["status"].tolist() == statuses, rows["message"].tolist()
    assert "The scheduler refused" in rows["message"][8]
    assert "refused" in (cluster.folder / "results/report.html").read_text()

    two, one, four, _, *heat, processes = (ranks_of(cluster, store) for store in rows["store"][:7])
    node = one[0][0]
    assert (two, one) == ([(node, 1, "0,1")] * 2, [(node, 2, "0,1")])
    assert four == [("n1", 1, "0")] * 2 + [("n2", 1, "0")] * 2
    assert processes == [("n1", 1, "0,1")] * 2 + [("n2", 1, "0,1")] * 2
    # Outside srun, an exclusive job sees all its node's GPUs.
    assert [ranks[0][1:] for ranks in heat] == [(1, "0,1,2,3"), (2, "0,1,2,3")]
    assert scalesweep.open_point(cluster.folder / rows["store"][4]).attrs["rivals"]
    assert sum("TresPerNode=gres:gpu:2" in job for job in cluster.jobs()) == 3
    assert "sleep 983" not in (cluster.folder / "slurm/processes.txt").read_text()


def test_another_executor_is_told_what_it_does_not_get(project):
    project.configure({"s": {"command": "{launch} true", "grid": {"ranks": [4]}}}, node_cores=2)
    project.snakemake("--jobs", "1", cores="2")
    assert "Nodes are reserved only in an exclusive SLURM job" in project.output
    assert project.summary()["status"].tolist() == ["skipped"]


def test_without_node_cores_nothing_is_submitted(project):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    project.snakemake(*PROFILE, cores=None, succeeds=False)
    assert "needs 'node_cores'" in project.output


@pytest.mark.long
def test_ranks_are_verified_under_any_launcher(cluster):
    require(all(map(shutil.which, ("mpicc.openmpi", "mpicc.mpich"))), "needs Open MPI and MPICH")
    shutil.copy(DATA / "ranks.c", cluster.folder)
    tcp = {
        "OMPI_MCA_btl": "self,tcp",
        "OMPI_MCA_btl_tcp_if_include": "lo",
        "UCX_TLS": "self,sm,tcp",
    }
    tcp |= {"OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_hwloc_base_binding_policy": "none"}
    usual = {"fixed": {"ranks": 2}, "read": {"size": r"size = (\d+)"}, "env": tcp}
    python = f"{{launch}} {sys.executable} size.py"
    cluster.write("size.py", "from mpi4py import MPI\nprint('size =', MPI.COMM_WORLD.size)")

    def compiled(mpi, launcher):
        build = f"mpicc.{mpi} ranks.c -o {{out}}/ranks"
        return usual | {"build": build, "command": "{launch} {out}/ranks 0", "launcher": launcher}

    sweeps = {
        "mpich": compiled("mpich", "mpiexec.mpich -n {ranks} -ppn {ranks_per_node}"),
        "open": compiled("openmpi", "mpiexec.openmpi -n {ranks} -npernode {ranks_per_node}"),
        "mpi4py": usual | {"command": python},
        "packed": compiled("mpich", "mpiexec.mpich -n {ranks} -launcher fork"),
        "apart": compiled("mpich", "srun --mpi=none -n {ranks} --ntasks-per-node={ranks_per_node}"),
    }
    measure = {"once": True, "processes_per_node": 1, "batch": 5, "timeout": 40}
    cluster.configure(sweeps, node_cores=2, measure=measure)
    cluster.snakemake(*PROFILE, cores=None)
    rows = cluster.summary()
    assert rows["status"].tolist() == ["ok"] * 3 + ["error"] * 2, rows["message"].tolist()
    for row in rows[:3].itertuples():
        assert (row.size, "Warning" in row.message or "seen" in row.message) == (2, False)
        assert [rank[0] for rank in ranks_of(cluster, row.store)] == ["n1", "n2"]
    assert "wrong nodes: 2 on n1" in rows["message"][3]
    assert "never joined one job" in rows["message"][4]
    assert "node not reserved" not in rows["timing_flags"].to_string()
