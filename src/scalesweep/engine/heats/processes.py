"""A group of child processes that can be stopped as one, and cannot outlive their supervisor."""

import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import psutil

from scalesweep.store.locking import SUPERVISOR
from scalesweep.worker.background import adopt_orphans

LOG_LIMIT = 500_000
"""Bytes kept of the start of a kernel's output, and as many of its end."""
_STOP_PATIENCE = 0.2
_LAUNCHERS = ("srun", "mpiexec", "mpirun", "orterun", "prterun", "aprun", "jsrun")
# Each line replaces the list of whom to end. The pipe closes however the supervisor ends, by
# SIGKILL too. A stopped process acts on SIGTERM only once it is continued.
_WATCHDOG = """
trap '' HUP INT TERM
while read -r line; do targets=$line; done
kill -TERM $targets; kill -CONT $targets; sleep 0.3; kill -KILL $targets
"""

_owners: dict[int, "ProcessGroup"] = {}
"""By the id of each live process group that one of them has started."""


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """Daemons that leave a group are then handed to this process, which can find them."""
    adopt_orphans()
    try:
        yield
    finally:
        adopt_orphans(False)


class Log:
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
    """A group that has daemons runs alone, so an orphan that this process is handed is its own."""

    def __init__(
        self,
        commands: Sequence[Sequence[str]],
        environment: Mapping[str, str],
        folder: str | None = None,
    ) -> None:
        self._watchdog = subprocess.Popen(
            ["sh", "-c", _WATCHDOG],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
            bufsize=0,
        )
        self._has_company = threading.active_count() > 1
        self.log, self.members = Log(), list[subprocess.Popen[bytes]]()
        self.processes: list[psutil.Process] = []
        """The members and all their descendants."""
        self._known_pids, self._running, self._unfinished_line = set(psutil.pids()), True, b""
        (self._replies, reply_sink), (self._output, output_sink) = os.pipe(), os.pipe()
        self._open_pipes = selectors.DefaultSelector()
        for pipe in (self._replies, self._output):
            self._open_pipes.register(pipe, selectors.EVENT_READ)
        for command in commands:
            member = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=reply_sink,
                stderr=output_sink,
                env={**environment, SUPERVISOR: str(os.getpid())},
                cwd=folder,
                process_group=self.members[0].pid if self.members else 0,
                bufsize=0,
            )
            self.members.append(member)
        _owners.update({self._watchdog.pid: self, self.members[0].pid: self})
        self.has_daemons = False
        """True once a descendant was seen outside the process group."""
        os.close(reply_sink)
        os.close(output_sink)
        self._adopt_newcomers()

    def send(self, line: bytes) -> None:
        for member in self.members:
            _write(member, line)

    def receive(self, seconds: float) -> list[bytes]:
        """Waits that long for lines of reply, and meanwhile collects the log."""
        deadline = time.monotonic() + seconds
        while self._open_pipes.get_map() and (left := deadline - time.monotonic()) > 0:
            for ready, _ in self._open_pipes.select(left):
                if lines := self._read(ready.fd):
                    return lines
        if not self._open_pipes.get_map():  # Nobody can write any more, so the members are ending.
            with suppress(subprocess.TimeoutExpired):
                for member in self.members:
                    member.wait(max(0.0, deadline - time.monotonic()))
        return []

    def _read(self, pipe: int) -> list[bytes]:
        data = os.read(pipe, 1 << 16)
        if not data:
            self._open_pipes.unregister(pipe)
        if pipe == self._output:
            self.log.add(data)
            return []
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        return lines

    def exit_codes(self) -> list[int | None]:
        return [member.poll() for member in self.members]

    def memory_bytes(self, exact: bool = False) -> int:
        """The cheap sum counts pages that forks share more than once; the exact one does not."""
        self._adopt_newcomers()
        total = 0
        for process in self.processes:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss if exact else process.memory_info().rss
        return total

    def shared_out_bytes(self, apart_from: Collection[int]) -> int:
        """The memory of several processes together, with each shared page counted once.

        It is 0 for a single one, which knows its own peak. So it is if one has ended or started
        another program meanwhile, since the others' shares have then grown in mid-count.
        """
        try:
            sizes = {p: p.memory_info().rss for p in self.processes if p.pid not in apart_from}
            alive = [process for process, size in sizes.items() if size]
            total = sum(_proportional_bytes(p.pid) for p in alive) if alive[1:] else 0
            return total if all(p.memory_info().rss > 0.9 * sizes[p] for p in alive) else 0
        except (psutil.Error, OSError):
            return 0

    def cpu_seconds(self) -> float:
        total = 0.0
        for process in self.processes:
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def move(self, lane: int, cpus: list[int]) -> None:
        """The threads that are pinned to that CPU. Call it while they are stopped."""
        for process in self.processes:
            with suppress(psutil.Error, OSError):
                for thread in process.threads():
                    if os.sched_getaffinity(thread.id) == {lane}:
                        os.sched_setaffinity(thread.id, cpus)

    def stop(self) -> None:
        """Idle threads of OpenMP and XLA spin, so a rival that only waited would cost time."""
        if not self._running:
            return
        self._signal_all(signal.SIGSTOP)
        self._running = False
        deadline = time.monotonic() + _STOP_PATIENCE
        while any(map(_is_awake, self.processes)) and time.monotonic() < deadline:
            time.sleep(1e-4)

    def resume(self) -> None:
        if not self._running:
            self._known_pids, self._running = set(psutil.pids()), True
            self._signal_all(signal.SIGCONT)

    def end(self) -> None:
        self._end_launchers()
        self._signal_all(signal.SIGKILL)
        self._watchdog.kill()
        for child in (*self.members, self._watchdog):
            child.communicate()
            _owners.pop(child.pid, None)
        psutil.wait_procs(self.processes, timeout=5)
        while self._open_pipes.get_map() and (ready := self._open_pipes.select(0)):
            self._read(ready[0][0].fd)
        self._open_pipes.close()
        os.close(self._replies)
        os.close(self._output)

    def _end_launchers(self) -> None:
        """They take SIGTERM as the word to end their ranks on other hosts."""
        self._adopt_newcomers()
        launchers: list[psutil.Process] = []
        for process in sorted(self.processes, key=lambda process: process.pid):
            with suppress(psutil.Error):
                if process.name().startswith(_LAUNCHERS) and process.parent() not in launchers:
                    process.terminate()
                    launchers.append(process)
        if launchers:
            self._signal_all(signal.SIGCONT)
        deadline = time.monotonic() + 5
        while any(map(_is_awake, launchers)) and time.monotonic() < deadline:
            time.sleep(0.02)

    def _signal_all(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.members[0].pid, number)
        unreached = self.processes + self._adopt_newcomers()
        while unreached:
            for process in unreached:
                with suppress(psutil.Error):
                    process.send_signal(number)
            # One that had left the group may have forked before the signal came.
            unreached = [] if number == signal.SIGCONT else self._adopt_newcomers()

    def _adopt_newcomers(self) -> list[psutil.Process]:
        """Reads only the processes that are new, since this runs beside a timed kernel."""
        if not self._running:
            return []
        pids, newcomers = set(psutil.pids()), []
        for pid in pids - self._known_pids:
            with suppress(psutil.Error, ProcessLookupError):
                process = psutil.Process(pid)
                if self._is_ours(process):
                    newcomers.append(process)
                    self.has_daemons |= os.getpgid(pid) != self.members[0].pid
        self._known_pids = pids
        alive = [process for process in self.processes if process.pid in pids]
        if newcomers or len(alive) < len(self.processes):  # Another program may get a freed id.
            self.processes = alive + newcomers
            targets = [-self.members[0].pid, *(process.pid for process in self.processes)]
            _write(self._watchdog, " ".join(map(str, targets)).encode() + b"\n")
        return newcomers

    def _is_ours(self, process: psutil.Process) -> bool:
        """A script or a notebook that measures may have children of its own, and start more."""
        line = [process, *process.parents()]
        child = next((one for one, parent in pairwise(line) if parent.pid == os.getpid()), None)
        if child is None or child in self.processes:
            return child is not None
        group = os.getpgid(child.pid)
        if (
            child.pid in self._known_pids
            or group == os.getpgrp()
            or _owners.get(group, self) != self
        ):
            return False
        # Only another thread could have started it. A daemon may have overwritten the mark.
        if not self._has_company or group == self.members[0].pid:
            return True
        return child.environ().get(SUPERVISOR) == str(os.getpid())


def _proportional_bytes(pid: int) -> int:
    said = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()
    return 1024 * int(said[0]) if said else 0


def _write(child: subprocess.Popen[bytes], line: bytes) -> None:
    assert child.stdin is not None
    with suppress(BrokenPipeError):  # Its exit code tells the rest.
        child.stdin.write(line)


def _is_awake(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING)
    return False


def end_on_signals() -> None:
    """By an exception, so that each heat ends its processes."""
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
