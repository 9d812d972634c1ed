"""Threads and processes that go on after the clock has stopped."""

import _thread
import ctypes
import linecache
import os
import sys
import time
import traceback
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

LONGEST_WAIT = 1.0
"""Seconds. What runs for longer is taken for a server, and is not waited for again."""
ENDING = 0.02
"""Seconds in which a helper may end by itself."""
_AT_ONCE, _SHARE_OF_A_CALL = 0.004, 0.25
_POOLS = ("concurrent", "joblib", "loky", "asyncio")
_HANDOVER = 2e-4
"""Seconds in which a thread that has got a task wakes up."""
_PR_SET_CHILD_SUBREAPER = 36


def least_work(call_seconds: float, is_seen_once: bool = False) -> float:
    """The seconds from which what a call leaves running is work, and no helper that is ending."""
    return min(
        LONGEST_WAIT, max(ENDING if is_seen_once else _AT_ONCE, _SHARE_OF_A_CALL * call_seconds)
    )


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


def tasks_in_pools() -> int:
    """The unfinished tasks of the standard library's pools, by the threads that serve them."""
    count = 0
    for thread in python_threads():
        count += len(getattr(thread, "pending_work_items", ()))
        if getattr(getattr(thread, "_target", None), "__name__", "") == "_handle_results":
            count += len(thread._args[-1])
    for top in sys._current_frames().values() if "concurrent.futures.thread" in sys.modules else ():
        codes = (frame.f_code for frame, _ in traceback.walk_stack(top))
        count += any(
            c.co_name == "run" and c.co_filename.endswith("futures/thread.py") for c in codes
        )
    return count


class Servers:
    """The threads that were seen to wait for a queue's next task. Anywhere else they are busy."""

    def __init__(self) -> None:
        self._known: set[int] = set()

    def are_busy(self) -> bool:
        if len(python_threads()) < 2:
            return False
        time.sleep(_HANDOVER)
        tops = sys._current_frames()
        del tops[_thread.get_ident()]
        waiting = {thread for thread, top in tops.items() if _waits_for_a_task(top)}
        self._known = self._known & tops.keys() | waiting
        return self._known != waiting


def _waits_for_a_task(top: FrameType) -> bool:
    """A `SimpleQueue` has no frame of its own, so that only its caller's source shows it."""
    codes = (frame.f_code for frame, _ in traceback.walk_stack(top))
    if any(c.co_name == "get" and c.co_filename.endswith(("queue.py", "queues.py")) for c in codes):
        return True
    _, line, _, end = next(islice(top.f_code.co_positions(), max(0, top.f_lasti) // 2, None))
    return linecache.getline(top.f_code.co_filename, line or 0)[:end].endswith(".get()")


class Background:
    """What has started since this was made."""

    def __init__(self, standing_tasks: int = 0, servers: Servers | None = None) -> None:
        """`standing_tasks` are those that pools had before any call, such as a server."""
        self._threads, self._children = python_threads(), _children()
        self._standing_tasks, self._servers = standing_tasks, servers or Servers()

    def wait(self, most: float) -> float:
        """The seconds until all of it had ended. They are `most` or more if it has not."""
        started = time.perf_counter()
        while self._is_running() and time.perf_counter() - started < most:
            time.sleep(1e-3)
        return time.perf_counter() - started

    def has_work_left(self, call_seconds: float) -> bool:
        """After a single call, whose idle pools and helpers would never end."""
        used = time.process_time()
        if (waited := self.wait(LONGEST_WAIT)) < LONGEST_WAIT:
            return waited >= least_work(call_seconds, is_seen_once=True)
        own = (each for each in python_threads() - self._threads if not each.daemon)
        homes = (getattr(getattr(each, "_target", None) or each, "__module__", "") for each in own)
        return (
            any(not str(home).startswith(_POOLS) for home in homes)
            or self._has_tasks()
            or time.process_time() - used > waited / 2
        )

    def _has_tasks(self) -> bool:
        return self._servers.are_busy() or tasks_in_pools() > self._standing_tasks

    def _is_running(self) -> bool:
        children = _children() - self._children
        return (
            self._has_tasks()
            or bool(python_threads() - self._threads)
            or not all(map(_has_ended, children))
        )


def reap_orphans() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
