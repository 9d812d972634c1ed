"""One run of a shell line under the clock, and the text that is kept of it."""

import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from scalesweep.worker.background import adopt_orphans

if TYPE_CHECKING:
    import resource  # Windows lacks it, and reading results imports this module.

    from scalesweep.worker.tracing.tracer import Tracer

KEPT_BYTES = 500_000
"""Of the start of a long output, and as many of its end."""
GAP = "[left out]\n"
MOST_OUTPUT = 4e9
_MOST_SAVED = 100
_NUMBER = re.compile(r"[-+.]{0,2}\d")
# The clock starts once the shell is up, so that the shell's own start is no part of the time.
_WAIT_FOR_THE_WORD = "echo $$ >&0; read -r _; exec </dev/null; "
# With a socket for its input, bash would read ~/.bashrc, as it does under ssh.
_BASH = ("bash", "--norc", "-c")
# Linux counts the memory of the process that starts a program as that program's. So a small one
# starts the shell and is then killed, which hands the shell to this process.
_AS_A_CHILD = '"$@"; exit'
_COLOURS = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|\(B)")


class Failed(Exception):
    """The message is the point's."""


@dataclass(frozen=True, kw_only=True)
class Ended:
    code: int
    """Negative for a signal."""
    has_failed: bool = False
    is_of_a_stage: bool = False
    """True if the code is that of an early stage of a pipe."""
    started: float
    """By the monotonic clock."""
    wall_seconds: float
    usage: "resource.struct_rusage"
    wait_seconds: float
    """Of its first thread, ready to run but with no CPU."""
    peak_bytes: int
    """Of its largest process."""
    seconds_lost: float
    """To tracing."""


def run_script(
    script: str,
    environment: Mapping[str, str],
    output: IO[bytes],
    errors: IO[bytes],
    tracer: "Tracer | None" = None,
    is_traced: bool = False,
) -> Ended:
    """Even if it is not traced, it may wait for a server that an earlier run has started."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            adopt_orphans()
            parent = subprocess.Popen(
                [*_BASH, _AS_A_CHILD, "bash", *_BASH, _WAIT_FOR_THE_WORD + script],
                stdin=theirs.fileno(),
                stdout=output,
                stderr=errors,
                env=environment,
                preexec_fn=tracer.for_a_child() if tracer and is_traced else None,
            )
        if said := ours.recv(32):  # Or a syntax error has ended it.
            parent.kill()
            parent.wait()
        shell = int(said or parent.pid)
        signal.signal(signal.SIGALRM, lambda *_: _refuse_a_flood(output, errors))
        signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
        lost_before = tracer.seconds_lost() if tracer else 0.0
        waited_before, started = _run_queue_wait(shell), time.perf_counter()
        with suppress(OSError):
            ours.send(b"\n")
        try:
            os.waitid(os.P_PID, shell, os.WEXITED | os.WNOWAIT)
            wall_seconds = time.perf_counter() - started
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    waited = _run_queue_wait(shell) - waited_before
    _, status, usage = os.wait4(shell, 0)
    parent.returncode = os.waitstatus_to_exitcode(status)
    return Ended(
        code=parent.returncode,
        started=started,
        wall_seconds=wall_seconds,
        usage=usage,
        wait_seconds=waited,
        peak_bytes=usage.ru_maxrss * 1024,
        seconds_lost=tracer.seconds_lost() - lost_before if tracer else 0.0,
    )


def _refuse_a_flood(*outputs: IO[bytes]) -> None:
    if any(os.fstat(each.fileno()).st_size > MOST_OUTPUT for each in outputs):
        raise Failed(f"It printed more than {MOST_OUTPUT / 1e9:g} GB, the limit.")


def _run_queue_wait(pid: int) -> float:
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/schedstat").read_bytes().split()[1]) / 1e9
    return 0.0


def readable(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", _COLOURS.sub("", data.decode(errors="replace")))


def kept_text(file: IO[bytes], patterns: Sequence[str]) -> str:
    """Of a long one: its start, its end, and from between them a few matches.

    Those are each pattern's last one, and the first of each that is no number, such as a NaN.
    """
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size <= 4 * KEPT_BYTES:
        return readable(file.read())
    start = piece = _whole_lines(file)
    saved: dict[object, tuple[int, str]] = {}
    while file.tell() < size - 2 * KEPT_BYTES:
        overlap, piece = piece[-10_000:].partition("\n")[2], _whole_lines(file)
        for pattern in patterns:
            found = list(re.finditer(pattern, overlap + piece, re.MULTILINE))
            for match in (match for match in found if len(saved) < _MOST_SAVED):
                if not _NUMBER.match(value := matched_value(match)):
                    saved.setdefault((pattern, value), (file.tell() - 1, _lines_of(match)))
            if found:
                saved[pattern] = (file.tell(), _lines_of(found[-1]))
    return GAP.join([start, *(lines for _, lines in sorted(saved.values())), readable(file.read())])


def _whole_lines(file: IO[bytes]) -> str:
    return readable(file.read(KEPT_BYTES) + file.readline(10_000))


def value_group(match: re.Match[str]) -> int:
    """The number of its first group that took part, or else 0 for all of it."""
    return next((at for at, text in enumerate(match.groups(), 1) if text is not None), 0)


def matched_value(match: re.Match[str]) -> str:
    return match[value_group(match)].strip()


def _lines_of(match: re.Match[str]) -> str:
    text = match.string
    end = text.find("\n", match.end())
    return text[text.rfind("\n", 0, match.start()) + 1 : len(text) if end < 0 else end] + "\n"


_LAUNCHERS_NOTICE = re.compile(
    r"^-{74}\n(?:MPI_ABORT was|Primary job|\S+ (?:detected|has exited|noticed)).*?^-{74}$\n?",
    re.MULTILINE | re.DOTALL,
)
"""Open MPI's, which says only that a rank has failed, and would hide why."""


def ending(text: str, of: str = "The output") -> str:
    text = _LAUNCHERS_NOTICE.sub("", text).strip() or text
    last = "\n".join(text.rstrip().splitlines()[-8:])[-800:]
    return f"{of} ends with:\n{last}" if last else f"{of} is empty."
