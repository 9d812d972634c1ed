"""Locks between processes. The system drops a lock with its process, so a kill leaves none."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scalesweep.store.format import WORK, StoreError

_LOCK = WORK / "live"


def _take(lock: int, is_shared: bool = False, waits: bool = True) -> None:
    import fcntl  # Windows lacks it, and must get as far as saying that it cannot measure.

    kind = fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX
    fcntl.flock(lock, kind if waits else kind | fcntl.LOCK_NB)


def _open() -> int:
    WORK.mkdir(exist_ok=True)
    return os.open(_LOCK, os.O_RDWR | os.O_CREAT, 0o666)


def mark_as_live() -> int:
    """Until the descriptor that it returns is closed, or this process ends."""
    lock = _open()
    with suppress(OSError):  # Some clusters' file systems have no locks.
        try:
            _take(lock, is_shared=True, waits=False)
        except BlockingIOError:
            print("Waiting for another scalesweep in this folder to end.", file=sys.stderr)
            _take(lock, is_shared=True)
    return lock


@contextmanager
def one_at_a_time(lock: Path) -> Iterator[int]:
    """A child that is given the descriptor keeps the lock, should this process be killed."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        with suppress(OSError):
            _take(file.fileno())
        yield file.fileno()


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
