"""Locks between processes. The system drops a lock with its process, so a kill leaves none."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from scalesweep.store.format import WORK, StoreError

SUPERVISOR = "SCALESWEEP_SUPERVISOR"
"""The variable that tells a round's processes whose they are."""
_LOCK, _WORKING = WORK / "live", WORK / "working"
WRITING = WORK / "writing"
"""For the jobs that write datasets side by side, and so share the record of our files."""


def _take(lock: int, is_shared: bool = False, waits: bool = True) -> None:
    import fcntl  # Windows lacks it, and must get as far as saying that it cannot measure.

    kind = fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX
    fcntl.flock(lock, kind if waits else kind | fcntl.LOCK_NB)


def _open(lock: Path = _LOCK) -> int:
    WORK.mkdir(exist_ok=True)
    return os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)


def _wait_for(lock: int, is_shared: bool) -> bool:
    """False on a file system that has no locks, as some clusters' have not."""
    with suppress(OSError):
        try:
            _take(lock, is_shared, waits=False)
        except BlockingIOError:
            if SUPERVISOR in os.environ:  # That run would wait for this one in turn.
                raise StoreError("A point cannot start a run in its own run's folder.") from None
            print("Waiting for another scalesweep that works in this folder.", file=sys.stderr)
            _take(lock, is_shared)
        return True
    return False


@cache
def let_a_busy_run_end() -> None:
    """Waits for the whole of a run that is at work, since Snakemake would refuse to join it.

    It does so once: a workflow's second module would wait for its first.
    """
    with os.fdopen(_open(_WORKING)) as working, os.fdopen(_open()) as live, suppress(OSError):
        try:
            _take(working.fileno(), waits=False)
        except BlockingIOError:
            _wait_for(live.fileno(), is_shared=False)


def mark_as_live() -> int:
    """Until the descriptor that it returns is closed, or this process ends."""
    _wait_for(lock := _open(), is_shared=True)
    return lock


@contextmanager
def working_on(results: Path, is_shared: bool = False) -> Iterator[bool]:
    """Keeps other runs from planning, measuring or making tables, here and in those results.

    They would disturb the timed calls, and replace each other's rounds. Only a cluster's jobs
    share the lock. It yields whether the file system has locks at all.
    """
    with ExitStack() as held:
        held.callback(os.close, here := _open(_WORKING))
        has_locks = _wait_for(here, is_shared)
        if results.is_dir():  # Another working directory may have the same results.
            held.callback(os.close, there := os.open(results, os.O_RDONLY))
            has_locks = _wait_for(there, is_shared) and has_locks
        yield has_locks


@contextmanager
def no_run_live(left_undone: str) -> Iterator[None]:
    """A run that starts meanwhile waits."""
    lock = _open()
    try:
        if _is_held(lock):
            raise StoreError(
                f"A run is live in this folder, so nothing is {left_undone}. Let it end first."
            )
        yield
    finally:
        os.close(lock)


def _is_held(lock: int) -> bool:
    try:
        _take(lock, waits=False)
    except BlockingIOError:
        return True
    except OSError:
        return any(Path(".snakemake/locks").glob("*"))
    return False
