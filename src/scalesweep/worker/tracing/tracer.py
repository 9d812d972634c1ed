"""Starting children under the filter, and listening to them.

The listener is their ancestor, since many systems let only an ancestor read a process's memory.
"""

import _socket
import _thread
import mmap
import os
import select
import struct
import time
from collections.abc import Callable

from scalesweep.worker.tracing.log import open_log
from scalesweep.worker.tracing.observer import Observer
from scalesweep.worker.tracing.seccomp import Listener, install_filter

HANDOVER_SECONDS = 1e-5
"""About what a held call loses, beyond the time for which the listener is seen to work."""


def obstacle() -> str:
    """Why this system allows no tracing, or nothing. A thread tries, and takes its filter along."""
    reasons, done = list[str](), _thread.allocate_lock()

    def attempt() -> None:
        try:
            listener = Listener(install_filter())
            reasons.append("" if listener.can_let_go_on() else "Linux is older than 5.5")
            os.close(listener.descriptor)
        except OSError as error:
            reasons.append(f"this system allows no seccomp listener ({error.strerror})")
        finally:
            done.release()

    done.acquire()
    _thread.start_new_thread(attempt, ())
    done.acquire()
    return reasons[0]


class Tracer:
    """Its threads are unknown to `threading`, so they do not pass for a kernel's."""

    def __init__(self, folder: str) -> None:
        log, name = open_log(folder, "calls")
        os.close(os.open(f"{name}.start", os.O_CREAT))  # For the time by the file system's clock.
        self.cost_file = f"{name}.cost"
        with open(self.cost_file, "w+b", buffering=0) as file:
            file.write(bytes(16))
            self._shared = memoryview(mmap.mmap(file.fileno(), 16)).cast("d")
        self.obstacle = obstacle()
        self.observer = Observer(log, lambda: bool(self._shared[1]))
        if self.obstacle:
            self.observer.unseen(self.obstacle)

    def seconds_lost(self) -> float:
        return self._shared[0]

    def lose(self, seconds: float) -> None:
        self._shared[0] += seconds

    def for_a_child(self) -> Callable[[], None] | None:
        """What one child must call between its fork and its exec."""
        if self.obstacle:
            return None
        ours, theirs = _socket.socketpair()

        def hand_over() -> None:
            rights = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", install_filter())
            theirs.sendmsg([b"."], [rights])

        def listen() -> None:
            ((_, _, descriptor),) = ours.recvmsg(1, _socket.CMSG_SPACE(4))[1]
            ours.close()
            theirs.close()
            self._listen(Listener(*struct.unpack("i", descriptor)))

        _thread.start_new_thread(listen, ())
        return hand_over

    def _listen(self, listener: Listener) -> None:
        waiting = select.poll()
        waiting.register(listener.descriptor)
        try:
            while True:
                if call := listener.next_call():
                    started = time.perf_counter()
                    self.observer.observe(*call[1:])
                    self._shared[0] += time.perf_counter() - started + HANDOVER_SECONDS
                    listener.let_go_on(call[0])
                elif any(events & select.POLLHUP for _, events in waiting.poll(0)):
                    return
        finally:  # With no listener, a held call fails, where it would otherwise hang.
            os.close(listener.descriptor)
