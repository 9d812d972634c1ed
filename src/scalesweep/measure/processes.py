"""A group of child processes that cannot outlive their supervisor."""

import ctypes
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

LOG_LIMIT = 500_000
"""Bytes kept of the start of a kernel's output, and as many of its end."""
_PR_SET_CHILD_SUBREAPER = 36


class Output:
    def __init__(self) -> None:
        self.head, self.tail, self.dropped = bytearray(), bytearray(), 0

    def add(self, data: bytes) -> None:
        room = LOG_LIMIT - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        excess = max(0, len(self.tail) - LOG_LIMIT)
        del self.tail[:excess]
        self.dropped += excess

    def text(self) -> str:
        gap = f"\n[{self.dropped:,} bytes left out]\n".encode() if self.dropped else b""
        return (self.head + gap + self.tail).decode(errors="replace")


class ProcessGroup:
    def __init__(self, commands: Sequence[Sequence[str]], environment: Mapping[str, str]) -> None:
        # Daemons that leave the group are handed to this process, which can then end them.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
        self._bystanders = set(psutil.Process().children(recursive=True))  # Such as the job's tee.
        # The pipe closes however this process ends, SIGKILL too, and the shell then ends the group.
        self._watchdog = subprocess.Popen(
            ["sh", "-c", "trap '' TERM; read _; kill -TERM 0; sleep 0.3; kill -KILL 0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._pipe, sink = os.pipe()
        self.members = [
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                env=environment,
                process_group=self._watchdog.pid,
            )
            for command in commands
        ]
        os.close(sink)
        self.output = Output()
        self._descendants: list[psutil.Process] = []
        self._listed = -float("inf")

    def _offspring(self) -> list[psutil.Process]:
        return list(set(psutil.Process().children(recursive=True)) - self._bystanders)

    def read_output(self, seconds: float) -> None:
        """Collects output for that long, or until nobody can write any more."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select(
            [self._pipe], [], [], left
        )[0]:
            if not (data := os.read(self._pipe, 1 << 16)):
                time.sleep(0.005)
                return
            self.output.add(data)

    def memory_bytes(self, exact: bool = False) -> int:
        """The cheap sum counts pages that forks share more than once; the exact one does not."""
        if (
            time.monotonic() - self._listed > 1
        ):  # Listing reads all of /proc, beside a timed kernel.
            self._descendants = self._offspring()
            self._listed = time.monotonic()
        total = 0
        for process in self._descendants:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss if exact else process.memory_info().rss
        return total

    def end(self) -> None:
        running = [member for member in self.members if member.poll() is None]
        for member in running:
            member.terminate()  # srun takes this as the word to end its tasks on other hosts.
        for member in running:
            with suppress(subprocess.TimeoutExpired):
                member.wait(5 if member.args[0] == "srun" else 0)  # type: ignore[index]
        os.killpg(self._watchdog.pid, signal.SIGKILL)
        for member in self.members:
            member.kill()
            member.wait()
        self._watchdog.communicate()
        while strays := self._offspring():
            for stray in strays:
                with suppress(psutil.Error):
                    stray.kill()
            psutil.wait_procs(strays, timeout=1)
        self.read_output(0.05)
        os.close(self._pipe)
