"""What a job knows of the SLURM allocation that it runs in."""

import os
import subprocess
from contextlib import suppress
from functools import cache

import psutil

_EXCLUSIVE = "SLURM_JOB_EXCLUSIVE"
_OF_THE_ALLOCATION = (
    *("SLURM_NODELIST", "SLURM_JOB_NODELIST", "SLURM_NNODES", "SLURM_JOB_NUM_NODES"),
    *("SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE", _EXCLUSIVE),
)


def is_under_slurm() -> bool:
    return "SLURM_JOB_ID" in os.environ


def has_its_nodes_to_itself() -> bool:
    return is_under_slurm() and _is_exclusive(os.environ["SLURM_JOB_ID"])


@cache
def _is_exclusive(job: str) -> bool:
    """Only Snakemake's own SLURM plugin asks for that. `cluster-generic` and its like may not.

    SLURM says so in a variable from 26.05 on, where `squeue` answers NO for a shared node too.
    """
    if said := (cleared_variables() | dict(os.environ)).get(_EXCLUSIVE):
        return said in ("NODE", "TOPO")
    with suppress(OSError):
        asking = ["squeue", "--noheader", "--format=%h", f"--jobs={job}"]
        return subprocess.run(asking, capture_output=True).stdout.split() == [b"NO"]
    return False


def cleared_variables() -> dict[str, str]:
    """Snakemake's plugin clears them inside a job, and mpirun then finds only the first node.

    The process that the batch script started still shows them.
    """
    for parent in psutil.Process().parents() if is_under_slurm() else ():
        with suppress(psutil.Error):
            at_first = parent.environ()
            if (
                "SLURM_JOB_NODELIST" in at_first
                and at_first.get("SLURM_JOB_ID") == os.environ["SLURM_JOB_ID"]
            ):
                return {name: at_first[name] for name in _OF_THE_ALLOCATION if name in at_first}
    return {}
