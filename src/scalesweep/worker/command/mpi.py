"""MPI: the words that `{launch}` stands for, and where the ranks then ran."""

import mmap
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scalesweep.interface import Skip
from scalesweep.worker.allocation import Allocation
from scalesweep.worker.report import Rank

OPEN_MPI, MPICH = "Open MPI", "MPICH"
ENVIRONMENT = {
    # Open MPI counts physical cores, where --cores may count their siblings too.
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # In a container everyone is root.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}
_LIBRARIES = {OPEN_MPI: rb"\0libmpi(_mpifh)?\.so\.[48]0\0", MPICH: rb"\0libmpich(fort)?\.so"}
_LAUNCHERS = {OPEN_MPI: "mpiexec.openmpi", MPICH: "mpiexec.mpich"}
_SLURM_PLUGINS = {OPEN_MPI: "pmix", MPICH: "pmi2"}


def library_of(programs: Sequence[str]) -> str | None:
    """Under another MPI's launcher, each rank would solve the whole problem alone."""
    for program in programs:
        with (
            suppress(OSError, ValueError),
            Path(program).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            for name, pattern in _LIBRARIES.items():
                if content[:4] == b"\x7fELF" and re.search(pattern, content):
                    return name
    return None


def mpiexec(allocation: Allocation, library: str | None, path: str) -> list[str]:
    usual = shutil.which("mpiexec", path=path) or shutil.which("mpirun", path=path)
    if usual is None:
        raise Skip("No mpiexec is on the PATH. Install or load an MPI, or set the key `launcher`.")
    if library and _maker(usual) not in (library, None):
        usual = shutil.which(_LAUNCHERS[library], path=path)
        if usual is None:
            raise Skip(
                f"The program is built with {library}, but the mpiexec on the PATH is another "
                "MPI's. Load the right one, or set the key `launcher`."
            )
    return [usual, "-n", str(allocation.ranks)]


def _maker(launcher: str) -> str | None:
    said = _output(launcher, "--version")
    return MPICH if "HYDRA" in said else OPEN_MPI if "open-mpi" in said else None


def srun(allocation: Allocation, library: str | None, environment: Mapping[str, str]) -> list[str]:
    words = srun_step(allocation.nodes, allocation.ranks, allocation.ranks_per_node)
    if library and "SLURM_MPI_TYPE" not in environment:
        has_no_default = re.search(
            r"MpiDefault *= (none|\(null\))", _output("scontrol", "show", "config")
        )
        if has_no_default and _SLURM_PLUGINS[library] in _output("srun", "--mpi=list"):
            words.append(f"--mpi={_SLURM_PLUGINS[library]}")
    return words


def srun_step(nodes: int, tasks: int, tasks_per_node: int) -> list[str]:
    """Each task sees all that the job has on its node, and takes its own cores from that."""
    counts = [f"--nodes={nodes}", f"--ntasks={tasks}", f"--ntasks-per-node={tasks_per_node}"]
    placing = ["--distribution=block", "--whole", "--cpu-bind=none", "--mem=0"]
    return ["srun", *counts, *placing, "--kill-on-bad-exit=1"]


def _output(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr


def pinning(cpus: Sequence[int], threads: int, notes: Path) -> list[str]:
    """Goes between the launcher and the program. No two launchers bind in the same way."""
    shares = [",".join(map(str, cpus[at : at + threads])) for at in range(0, len(cpus), threads)]
    notes.mkdir(exist_ok=True)
    script = os.fspath(Path(__file__).with_name("rank.py"))
    return [sys.executable, "-IS", script, str(notes), "/".join(shares)]


def read_notes(notes: Path) -> tuple[list[Rank], int]:
    """The ranks of the last run, and the sum of their peaks on the fullest node, in bytes."""
    ranks, peaks = [], Counter[str]()
    for path in sorted(notes.glob("*"), key=lambda path: int(path.name)):
        with suppress(ValueError):  # Another node's write has not arrived yet.
            node, cpus, gpus, peak = path.read_text().split("\n")
            ranks.append(Rank(node=node, cpus=[int(cpu) for cpu in cpus.split(",")], gpus=gpus))
            peaks[node] += int(peak)
    return ranks, max(peaks.values(), default=0)
