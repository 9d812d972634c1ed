"""Seeing which files a kernel overwrites. Two rivals that share one cannot be alive together."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


class FileWatcher:
    """Only what goes through Python's `open` is seen. Appending to a file does no harm."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report, self._seen = report, set[str]()
        self._owner: int | None = None

    def watch(self) -> None:
        self._owner = os.getpid()
        sys.addaudithook(self._hear)

    def stop(self) -> None:
        """Python cannot take a hook away, so it stays and does nothing."""
        self._owner = None

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self._owner != os.getpid():
            return
        name, _, flags = arguments
        if flags & os.O_TRUNC and not isinstance(name, int):
            path = Path(os.path.realpath(os.fsdecode(name)))
            if str(path) not in self._seen and (path.is_file() or not path.exists()):
                self._seen.add(str(path))
                self._report(str(path))
