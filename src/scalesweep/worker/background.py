"""Threads and processes that go on after the clock has stopped."""

import ctypes
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

LONGEST_WAIT = 1.0
"""Seconds. What runs for longer is taken for a server, and is not waited for again."""
ENDING = 0.02
"""Seconds in which a helper may end by itself."""
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans(adopts: bool = True) -> None:
    """Descendants whose parents end are then handed to this process, which can find them."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(adopts))


def _children() -> set[int]:
    with suppress(OSError):
        return set(map(int, Path("/proc/thread-self/children").read_bytes().split()))
    return set()


def _has_ended(child: int) -> bool:
    """It leaves the exit code to whoever started it."""
    with suppress(ChildProcessError):
        return bool(os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT))
    return True


def python_threads() -> set[Any]:
    return set(threading.enumerate()) if (threading := sys.modules.get("threading")) else set()


class Background:
    """What has started since this was made."""

    def __init__(self) -> None:
        self._threads, self._children = python_threads(), _children()

    def wait(self, most: float) -> float:
        """The seconds until all of it had ended. They are `most` or more if it has not."""
        started = time.perf_counter()
        while self._is_running() and time.perf_counter() - started < most:
            time.sleep(1e-3)
        return time.perf_counter() - started

    def _is_running(self) -> bool:
        children = _children() - self._children
        return bool(python_threads() - self._threads) or not all(map(_has_ended, children))


def reap_orphans() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
