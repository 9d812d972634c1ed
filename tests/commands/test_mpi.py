"""Where ranks ran, and whether they joined one job."""

import shutil
import sys
from pathlib import Path

import pytest

import scalesweep
from scalesweep.core.allocation import Allocation
from scalesweep.worker.command import mpi
from scalesweep.worker.command.placement import CROWDED, UNDECLARED, UNVERIFIED, Placement
from scalesweep.worker.command.shell import Failed
from support import DATA, leftovers, require

MPICH, OPEN_MPI = ["libmpi.so.12.4.0"], ["libmpi.so.40.30", "libopen-pal.so.40"]


def placed(folder, hosts, **fields):
    for number, host in enumerate(hosts):
        note = {"number": number, "size": len(hosts), "host": host, "node": "", "gpus": ""}
        note |= {"cpus": [number], "peak_bytes": 10, "used_pmi": False, "processes": []}
        (folder / str(number)).write_text(ascii(note | fields))
    return Placement(folder)


@pytest.mark.parametrize(
    ("names", "used_pmi", "outcome"),
    [
        ([*MPICH, "PMI_FD"], True, "joined"),
        ([], True, "joined"),
        ([*OPEN_MPI, "PMIX_RANK"], False, "joined"),
        ([*MPICH, "libpmix.so.2", "PMIX_RANK"], False, "joined"),
        ([*MPICH, "libpmix.so.2", "PMI_FD"], False, "alone"),
        ([*MPICH, "PMIX_RANK", "OMPI_COMM_WORLD_RANK"], False, "alone"),
        ([*OPEN_MPI, "PMI_FD"], False, "alone"),
        ([*OPEN_MPI, "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PRTE_LAUNCHED"], False, "alone"),
        (MPICH, False, "alone"),
        ([*MPICH, "I_MPI_PMI_LIBRARY"], False, "unknown"),
        (["libmpi_gnu_91.so.12", "libpmi.so.0"], False, "unknown"),
        ([], False, "unknown"),
    ],
)
def test_joining_is_seen_refuted_or_left_open(tmp_path, names, used_pmi, outcome):
    placement = placed(tmp_path, "aa", processes=[names], used_pmi=used_pmi)
    if outcome == "alone":
        with pytest.raises(Failed, match=r"never joined.*SLURM_MPI_TYPE"):
            placement.require_one_job(by_srun=True)
    else:
        placement.require_one_job(by_srun=True)
        warnings = placement.verify(Allocation(threads=1, ranks=2, ranks_per_node=2), 2, True)
        assert list(warnings) == ([] if outcome == "joined" else [UNVERIFIED])


@pytest.mark.parametrize(
    ("hosts", "fields", "ranks", "expected"),
    [
        ("aabb", {}, 4, []),
        ("abab", {"node": "a"}, 4, []),
        ("aabb", {"cpus": [0]}, 4, [CROWDED]),
        ("aa", {"size": 4}, 4, [UNVERIFIED]),
        ("aa", {}, 1, [UNDECLARED]),
        ("a", {"number": None, "size": None}, 2, [UNVERIFIED]),
        ("aaaa", {}, 4, "wrong nodes: 4 on a, and not 2 on each of 2 nodes"),
        ("aaab", {}, 4, "wrong nodes: 3 on a, 1 on b"),
        ("aa", {}, 4, "started 2 ranks, and not 4"),
    ],
)
def test_ranks_must_be_where_they_were_asked_for(tmp_path, hosts, fields, ranks, expected):
    placement = placed(tmp_path, hosts, used_pmi=True, **fields)
    asked = Allocation(threads=1, ranks=ranks, ranks_per_node=2)
    if isinstance(expected, str):
        with pytest.raises(Failed, match=expected):
            placement.verify(asked, 2, on_cluster=True)
    else:
        assert list(placement.verify(asked, 2, on_cluster=True)) == expected


def test_open_mpi_5_keeps_its_binding_unless_there_are_too_few_cores():
    assert "PRTE_MCA_rmaps_default_mapping_policy" not in mpi.environment(is_oversubscribed=False)
    assert "PRTE_MCA_rmaps_default_mapping_policy" in mpi.environment(is_oversubscribed=True)


def test_upstream_mpich_is_known_by_its_library(tmp_path):
    (tmp_path / "solver").write_bytes(b"\x7fELF\0libmpi.so.12\0")
    assert mpi.library_of([str(tmp_path / "solver")]) == mpi.MPICH


def test_a_launcher_that_cannot_start_the_wrapper_runs_as_written_and_the_point_says_so(project):
    sweep = {"launcher": "echo {ranks}", "command": "{launch} 7", "fixed": {"ranks": 2}}
    project.configure({"s": sweep | {"read": {"said": "(.+)"}}}, measure={"once": True})
    project.run(cores=2)
    (row,) = project.summary().to_dict("records")
    assert (row["status"], row["said"]) == ("ok", "2 7")
    assert "ranks not seen" in row["timing_flags"]


def test_a_run_whose_ranks_are_killed_is_not_repeated_and_shows_its_own_words(project):
    notice = "-" * 74 + "\\nMPI_ABORT was invoked\\n" + "\\n" * 9 + "-" * 74
    project.write("abort.sh", f"echo ran >>log; echo -e 'no input\\n{notice}'; kill -9 $PPID")
    usual = {"launcher": "nice -n {ranks}", "fixed": {"ranks": 2}}
    sweeps = {"s": "{launch} bash abort.sh", "option": "{launch} -n 1 sh -c 'echo ran >>log'"}
    project.configure(
        {n: usual | {"command": c} for n, c in sweeps.items()}, measure={"once": True}
    )
    project.run(cores=2)
    aborted, with_an_option = project.summary().itertuples()
    assert (project.folder / "log").read_text().split() == ["ran", "ran"]
    assert "no input" in aborted.message
    assert "MPI_ABORT" not in aborted.message
    assert with_an_option.status == "ok"


@pytest.mark.system
def test_ranks_have_their_own_cores_under_both_mpis_and_none_outlives_a_timeout(project):
    require(all(map(shutil.which, ("mpicc.openmpi", "mpicc.mpich"))), "needs Open MPI and MPICH")
    shutil.copy(DATA / "ranks.c", project.folder)
    sweep = {
        "build": "mpicc.{mpi} ranks.c -o {out}/ranks",
        "command": "cd {out} && {launch} ./ranks {nap}",
        "grid": {"mpi": ["openmpi", "mpich"], "nap": [0, 984]},
        "fixed": {"ranks": 2},
        "read": {"size": r"size = (\d+)"},
        "require": "size == ranks",
    }
    own = sweep | {"launcher": "mpiexec.mpich -np {ranks}", "grid": {"mpi": ["mpich"], "nap": [0]}}
    project.configure({"s": sweep, "own": own}, measure={"once": True, "timeout": 5})
    project.run(cores=2)
    summary = project.summary()
    assert summary["status"].tolist() == ["ok", "timeout", "ok", "timeout", "ok"]
    for store in summary["store"][[0, 2]]:
        first, second = scalesweep.open_point(project.folder / store).attrs["machine"]["ranks"]
        assert len({*first["cpus"], *second["cpus"]}) == len(first["cpus"] + second["cpus"]) == 2
    assert leftovers("sleep", "984") == []


@pytest.mark.system
def test_any_launcher_is_verified_for_a_program_a_script_and_mpi4py(project):
    require(all(map(shutil.which, ("mpicc.openmpi", "mpicc.mpich"))), "needs Open MPI and MPICH")
    shutil.copy(DATA / "ranks.c", project.folder)
    project.write("wrapped.sh", '"$@"; exit $?')
    # mpi4py looks for MPICH under its usual name, which Debian has changed.
    (project.folder / "libmpi.so.12").symlink_to(next(Path("/usr/lib").glob("*/libmpich.so.12")))
    grid = {"mpi": ["openmpi", "mpich"], "by": ["openmpi", "mpich"]}
    own = {"launcher": "mpiexec.{by} -n {ranks}", "grid": grid, "fixed": {"ranks": 2}}
    built = own | {"build": "mpicc.{mpi} ranks.c -o {out}/ranks"}
    python = {
        "command": f"{{launch}} {sys.executable} -c 'from mpi4py import MPI'",
        "env": {"MPI4PY_LIBMPI": "{mpi}", "LD_LIBRARY_PATH": str(project.folder)},
        "grid": grid | {"mpi": ["libmpi.so.40", "libmpich.so.12"]},
    }
    sweeps = {
        "script": built | {"command": "{launch} sh wrapped.sh {out}/ranks 0"},
        "python": own | python,
    }
    project.configure(sweeps, measure={"once": True, "timeout": 30})
    project.run(cores=2)
    rows = project.summary()
    assert rows["status"].tolist() == ["ok", "error", "error", "ok"] * 2, rows["message"].tolist()
    for row in rows.itertuples():
        assert ("never joined one job" in row.message) == (row.status == "error")
        assert "not seen" not in row.message
        assert len(scalesweep.open_point(project.folder / row.store).attrs["machine"]["ranks"]) == 2
