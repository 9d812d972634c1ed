"""Locks between processes. The system drops a lock with its process, so a kill leaves none."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scalesweep.store.format import WORK, StoreError

_LOCK = WORK / "live"


def _open() -> int:
    WORK.mkdir(exist_ok=True)
    return os.open(_LOCK, os.O_RDWR | os.O_CREAT, 0o666)


def mark_as_live() -> None:
    """For as long as this process lives."""
    with suppress(OSError):  # Some clusters' file systems have no locks.
        fcntl.flock(_open(), fcntl.LOCK_SH)


@contextmanager
def one_at_a_time(lock: Path) -> Iterator[None]:
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def no_run_live() -> Iterator[None]:
    """A run that starts meanwhile waits."""
    lock = _open()
    try:
        if _is_held(lock):
            raise StoreError(
                "A run is live in this folder, so nothing is deleted. Let it end first."
            )
        yield
    finally:
        os.close(lock)


def _is_held(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return any(Path(".snakemake/locks").glob("*"))
    return False
