"""MPI: the words that `{launch}` stands for."""

import mmap
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scalesweep.core.allocation import Allocation
from scalesweep.interface import Skip

OPEN_MPI, MPICH = "Open MPI", "MPICH"
_LIBRARIES = {
    OPEN_MPI: rb"\0libmpi(_mpifh)?\.so\.[48]0\0",
    MPICH: rb"\0libmpi(ch(fort)?\.so|(fort)?\.so\.12\0)",
}
_LAUNCHERS = {OPEN_MPI: "mpiexec.openmpi", MPICH: "mpiexec.mpich"}
_VERSIONS = {MPICH: r"HYDRA|Intel\(R\) MPI", OPEN_MPI: "open-mpi|Open MPI"}
SLURM_PLUGINS = {OPEN_MPI: "pmix", MPICH: "pmi2"}


def environment(is_oversubscribed: bool) -> dict[str, str]:
    """Open MPI counts physical cores, where --cores may count their siblings too."""
    variables = {
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        # In a container everyone is root.
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    if is_oversubscribed:  # In Open MPI 5 this also turns the binding off.
        variables["PRTE_MCA_rmaps_default_mapping_policy"] = ":oversubscribe"
    return variables


def for_intel_under_srun(variables: Mapping[str, str]) -> dict[str, str]:
    """Intel MPI reaches SLURM only through the library that this variable names."""
    if "I_MPI_ROOT" not in variables or variables.get("SLURM_MPI_TYPE", "pmi2") != "pmi2":
        return {}
    from ctypes.util import find_library

    return {"I_MPI_PMI_LIBRARY": found} if (found := find_library("pmi2")) else {}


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
    if (usual := _usual_launcher(path)) is None:
        raise Skip("No mpiexec is on the PATH. Install or load an MPI, or set the key `launcher`.")
    if library and _maker(usual) not in (library, None):
        usual = shutil.which(_LAUNCHERS[library], path=path)
        if usual is None:
            raise Skip(
                f"The program is built with {library}, but the mpiexec on the PATH is another "
                "MPI's. Load the right one, or set the key `launcher`."
            )
    return [usual, "-n", str(allocation.ranks)]


def _usual_launcher(path: str) -> str | None:
    return shutil.which("mpiexec", path=path) or shutil.which("mpirun", path=path)


def _maker(launcher: str) -> str | None:
    said = _output(launcher, "--version")
    return next((name for name, sign in _VERSIONS.items() if re.search(sign, said)), None)


def srun(
    allocation: Allocation, library: str | None, variables: Mapping[str, str], path: str
) -> list[str]:
    """A script shows no library, so it is taken to use the MPI whose module is loaded."""
    words = srun_step(allocation.nodes, allocation.ranks, allocation.ranks_per_node)
    if "SLURM_MPI_TYPE" in variables:
        return words
    if not library and (usual := _usual_launcher(path)):
        library = _maker(usual)
    has_no_default = re.search(
        r"MpiDefault *= (none|\(null\))", _output("scontrol", "show", "config")
    )
    if library and has_no_default and SLURM_PLUGINS[library] in _output("srun", "--mpi=list"):
        words.append(f"--mpi={SLURM_PLUGINS[library]}")
    return words


def srun_step(nodes: int, tasks: int, tasks_per_node: int) -> list[str]:
    """Each task sees all that the job has on its node, and takes its own cores from that."""
    counts = [f"--nodes={nodes}", f"--ntasks={tasks}", f"--ntasks-per-node={tasks_per_node}"]
    placing = ["--distribution=block", "--whole", "--cpu-bind=none", "--mem=0"]
    return ["srun", *counts, *placing, "--kill-on-bad-exit=1"]


def _output(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr
