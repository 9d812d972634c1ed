"""When a round's first call began and ended, by the clock that gives files their times."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_BEGAN, _ENDED = "first call began", "first call ended"


@contextmanager
def marking_the_first_call(scratch: Path) -> Iterator[None]:
    is_first = not (scratch / _BEGAN).exists()
    if is_first:
        (scratch / _BEGAN).touch()
    yield
    if is_first:
        (scratch / _ENDED).touch()


def first_call_in(scratch: Path) -> tuple[int, int] | None:
    """Its two times in nanoseconds, if it has ended."""
    with suppress(FileNotFoundError):
        return (scratch / _BEGAN).stat().st_mtime_ns, (scratch / _ENDED).stat().st_mtime_ns
    return None
