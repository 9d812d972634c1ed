"""The command lines and variables that start a round's workers."""

import os
import socket
import sys
from pathlib import Path

from scalesweep.interface import MEMORY_LIMIT_VARIABLE, REFERENCE_FOLDER_VARIABLE
from scalesweep.model.contests import Entry
from scalesweep.model.points import Allocation
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK
from scalesweep.worker.command.mpi import srun_step


def is_under_slurm() -> bool:
    return "SLURM_JOB_ID" in os.environ


def uses_srun(allocation: Allocation, on_cluster: bool) -> bool:
    return bool(allocation.processes > 1 or allocation.ranks) and on_cluster and is_under_slurm()


def coordinator(allocation: Allocation, by_srun: bool) -> str:
    if allocation.processes == 1:
        return ""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    host = socket.gethostname() if by_srun and allocation.nodes > 1 else "127.0.0.1"
    return f"{host}:{port}"


def commands(entry: Entry, scratch: Path, by_srun: bool) -> list[list[str]]:
    allocation, module = entry.allocation, "command" if entry.program else "function"
    # -B: no stale byte code for a study that is edited twice in a second. -P: no shadowed library.
    worker = [sys.executable, "-BPum", f"scalesweep.worker.{module}.round", str(scratch)]
    if not by_srun or entry.program:
        return [[*worker, str(rank)] for rank in range(allocation.processes)]
    step = srun_step(allocation.nodes, allocation.processes, allocation.processes_per_node)
    return [[*step, *worker]]


def reference_folder(entry: Entry) -> Path:
    identity = entry.identity
    inputs = [identity.files, identity.depends, identity.env]
    covered = [entry.study, identity.code, identity.libraries, *inputs]
    if entry.tree:
        covered.append(entry.tree.root)
    return (WORK / "references" / digest(covered)).absolute()


def environment(entry: Entry, memory_limit: float, by_srun: bool) -> dict[str, str]:
    if entry.program:  # The sweep's variables are the program's, not the worker's.
        return in_its_tree(entry, dict(os.environ))
    allocation = entry.allocation
    sharing = allocation.processes_per_node if by_srun else allocation.processes
    own = {
        MEMORY_LIMIT_VARIABLE: str(memory_limit / sharing),
        REFERENCE_FOLDER_VARIABLE: str(reference_folder(entry)),
    }
    # The sweep's variables are there from the start, because the loader reads some of them.
    return in_its_tree(entry, dict(os.environ) | own | entry.identity.env)


def in_its_tree(entry: Entry, variables: dict[str, str]) -> dict[str, str]:
    """A revision's code is found before that of an editable install."""
    if entry.tree is None:
        return variables
    folders = [*entry.tree.python_path, variables.get("PYTHONPATH")]
    search_path = os.pathsep.join(filter(None, folders))
    return variables | {"PWD": entry.tree.folder, "PYTHONPATH": search_path}
