"""What a launcher starts for each MPI rank: it takes the rank's cores, and starts the program.

    rank.py FOLDER CPUS PROGRAM...

CPUS are those of a node's ranks, such as 0,1/2,3. It imports little, since it is in the wall time.
"""

import os
import sys

_PLACES_ON_THE_NODE = ("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")
_RANKS = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
_SIGPIPE = 13


def _first(names: tuple[str, ...]) -> int:
    for name in names:
        if name in os.environ:
            return int(os.environ[name])
    sys.exit("scalesweep: this launcher does not tell a rank its number. Set the key `launcher`.")


def main() -> None:
    folder, shares, *command = sys.argv[1:]
    cpus = shares.split("/")[_first(_PLACES_ON_THE_NODE)]
    os.sched_setaffinity(0, map(int, cpus.split(",")))
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[_SIGPIPE])
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    _, status, usage = os.wait4(child, 0)
    node = os.environ.get("SLURMD_NODENAME") or os.uname().nodename
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES") or os.environ.get("ROCR_VISIBLE_DEVICES", "")
    with open(f"{folder}/{_first(_RANKS)}", "w") as note:  # noqa: PTH123
        note.write("\n".join([node, cpus, gpus, str(usage.ru_maxrss * 1024)]))
    code = os.waitstatus_to_exitcode(status)
    os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main()
