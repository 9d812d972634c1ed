"""Programs that crash under a shell, which in a pipe goes on without a word.

From Linux 6.15, a pidfd gives a process's exit status even after its parent has taken it.
"""

import fcntl
import os
import signal
import struct
from contextlib import suppress

CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
_SHELLS = {"bash", "dash", "sh", "zsh", "ksh", "tcsh"}
_PIDFD_GET_INFO, _PIDFD_INFO_EXIT = 0xC040FF0B, 8
_INFO = struct.Struct("=Q52xi")
"""Of `struct pidfd_info`: the mask of what it holds, and the status."""
_MOST_OPEN = 200


class Crashes:
    def __init__(self) -> None:
        self._running: list[int] = []
        self._signals: list[int] = []

    def watch(self, process: int) -> None:
        """One that is about to start a program. Only a shell's child counts."""
        if len(self._running) >= _MOST_OPEN:
            self._collect()
        with suppress(OSError, AttributeError):  # Some builds of Python have no pidfds.
            with open(f"/proc/{process}/stat", "rb") as file:
                parent = int(file.read().rpartition(b")")[2].split()[1])
            is_a_shells = os.path.basename(os.readlink(f"/proc/{parent}/exe")) in _SHELLS
            if is_a_shells and len(self._running) < _MOST_OPEN:
                self._running.append(os.pidfd_open(process))

    def take_codes(self) -> list[int]:
        """Of those that have crashed since it was last asked, as a shell gives them."""
        self._collect()
        signals, self._signals = self._signals, []
        return [128 + number for number in signals]

    def _collect(self) -> None:
        for _ in range(len(self._running)):
            with suppress(IndexError):  # The listener's thread may collect too.
                self._look_at(self._running.pop(0))

    def _look_at(self, descriptor: int) -> None:
        with suppress(OSError):
            asked = _INFO.pack(_PIDFD_INFO_EXIT, 0)
            mask, status = _INFO.unpack(fcntl.ioctl(descriptor, _PIDFD_GET_INFO, asked))
            if not mask & _PIDFD_INFO_EXIT:
                self._running.append(descriptor)
                return
            if os.WIFSIGNALED(status) and os.WTERMSIG(status) in CRASHES:
                self._signals.append(os.WTERMSIG(status))
        os.close(descriptor)
