"""What a launcher starts for each MPI rank: it starts the program, and notes where and how it ran.

    rank.py FOLDER CPUS MODE PROGRAM...

CPUS are those of a node's ranks, such as 0,1/2,3, or empty if the launcher binds them. MODE is
`watch` or `run`. It imports little, since it is in the wall time.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would double the time of its start.
import os
import sys

_PLACES_ON_THE_NODE = (
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
)
_NUMBERS = (
    *("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK", "MV2_COMM_WORLD_RANK"),
    *("PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK", "SLURM_PROCID"),
)
_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_TELLING_LIBRARIES = (b"libmpi", b"libopen-pal", b"libpmi", b"mca_pmix")
_TELLING_VARIABLES = (
    b"PMI",
    b"OMPI_COMM_WORLD_RANK",
    b"I_MPI_PMI_LIBRARY",
    b"PRTE_LAUNCHED",
    b"SLURM_STEP_ID",
)


def _first(names: tuple[str, ...]) -> int | None:
    return next((int(os.environ[name]) for name in names if name in os.environ), None)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read()
    except OSError:  # The process has ended.
        return b""


def _look_at(pid: int, seen: dict[int, set[str]]) -> None:
    """Notes the MPI libraries that it and its descendants have loaded, and what they were told."""
    files = {line.rpartition(b"/")[2] for line in _read(f"/proc/{pid}/maps").splitlines()}
    if names := [name for name in files if name.startswith(_TELLING_LIBRARIES)]:
        variables = (line.partition(b"=")[0] for line in _read(f"/proc/{pid}/environ").split(b"\0"))
        names += [name for name in variables if name.startswith(_TELLING_VARIABLES)]
        seen.setdefault(pid, set()).update(map(os.fsdecode, names))
    for child in _read(f"/proc/{pid}/task/{pid}/children").split():
        _look_at(int(child), seen)


def _watch(child: int) -> list[list[str]]:
    """Until it ends. It looks ever more rarely: 17 times in the first second, 37 in an hour."""
    seen: dict[int, set[str]] = {}
    pause = 5e-4
    while not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        _look_at(child, seen)
        _signal.sigtimedwait([_signal.SIGCHLD], pause)
        pause *= 1.5
    return list(map(sorted, seen.values()))


class _Wire:
    """The socket on which a rank asks its launcher for the others, if the launcher speaks PMI.

    It is always writable, so an edge-triggered poll reports it again after any traffic.
    """

    def __init__(self) -> None:
        import select

        self._poll = select.epoll()
        try:
            events = select.EPOLLIN | select.EPOLLOUT | select.EPOLLET
            self._poll.register(int(os.environ["PMI_FD"]), events)
        except (KeyError, ValueError, OSError):
            pass
        self.was_used()

    def was_used(self) -> bool:
        return bool(self._poll.poll(0))


def _bind(shares: list[str]) -> None:
    if (place := _first(_PLACES_ON_THE_NODE)) is None:
        sys.exit(
            "scalesweep: this launcher does not tell a rank its number. Set the key `launcher`."
        )
    os.sched_setaffinity(0, map(int, shares[place].split(",")))


def _slurm_node() -> str:
    """MPICH gives all ranks the first node's variables, but the proxy above a rank has its own."""
    above = _read(f"/proc/{os.getppid()}/environ").partition(b"\0SLURMD_NODENAME=")[2]
    return os.fsdecode(above.partition(b"\0")[0]) or os.environ.get("SLURMD_NODENAME", "")


def main() -> None:
    folder, shares, mode, *command = sys.argv[1:]
    if shares:
        _bind(shares.split("/"))
    if mode == "watch":  # A rank that its launcher kills leaves no note.
        os.close(os.open(f"{folder}/.started", os.O_CREAT | os.O_WRONLY))
    wire = _Wire() if mode == "watch" else None
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGCHLD])
    ignored_by_python = [_signal.SIGPIPE, _signal.SIGXFSZ]
    try:
        child = os.posix_spawnp(
            command[0], command, os.environ, setsigdef=ignored_by_python, setsigmask=mask
        )
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    processes = _watch(child) if wire else []
    _, status, usage = os.wait4(child, 0)
    note = {
        "number": _first(_NUMBERS),
        "size": _first(_SIZES),
        "host": os.uname().nodename,
        "node": _slurm_node(),
        "cpus": sorted(os.sched_getaffinity(0)),
        "gpus": os.environ.get("CUDA_VISIBLE_DEVICES")
        or os.environ.get("ROCR_VISIBLE_DEVICES", ""),
        "peak_bytes": usage.ru_maxrss * 1024,
        "used_pmi": bool(wire and wire.was_used()),
        "processes": processes,
    }
    with open(f"{folder}/{os.urandom(8).hex()}", "w") as file:  # noqa: PTH123
        file.write(ascii(note))
    code = os.waitstatus_to_exitcode(status)
    os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main()
