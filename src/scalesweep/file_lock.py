"""A lock on a file, which the system drops with its process."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def one_at_a_time(lock: Path) -> Iterator[int]:
    """A child that is given the descriptor keeps the lock, should this process be killed."""
    import fcntl  # Windows lacks it, and must get as far as saying that it cannot measure.

    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        with suppress(OSError):  # Lustre may be mounted without locks.
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()
