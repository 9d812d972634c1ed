"""Starting py-spy and perf on a round's processes, and providing perf where it is missing."""

import os
import select
import shutil
import signal
import subprocess
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from scalesweep.devices.conda_forge import install_once
from scalesweep.devices.user_cache import cache_folder
from scalesweep.worker.counters import may_sample

PATIENCE = 60
"""Seconds for a profiler to attach, to end, or to read what it has recorded."""
_PY_SPY = shutil.which("py-spy", path=sysconfig.get_path("scripts")) or "py-spy"
"""After `pip install --user` it is not beside Python, but on the PATH."""
_TURN_OFF = "`measure: {profile: false}` turns profiles off."
_STACK_BYTES = 8192
"""perf copies so much with each sample, since optimised code keeps no frame pointers."""


class NoProfiler(Exception):
    """The message says why, with the remedy."""


def find_perf(may_install: bool) -> str | None:
    """Raises NoProfiler. None if it is missing, and is not to be installed."""
    if not may_sample():
        raise NoProfiler(
            "Native code gets no profile, since this system forbids perf. Run `sudo sysctl "
            f"kernel.perf_event_paranoid=2`, or give a container `--cap-add PERFMON`. {_TURN_OFF}"
        )
    # Ubuntu's is a script, which fails unless the running kernel's package is there.
    own = shutil.which("perf")
    if own and not subprocess.run([own, "--version"], capture_output=True).returncode:
        return own
    folder = cache_folder() / "perf"
    if not (may_install or (folder / "complete").exists()):
        return None
    try:
        words = f"Installing perf for profiles into {folder} (once, 380 MB). {_TURN_OFF}"
        install_once(["linux-perf"], folder, words)
    except Exception as error:
        raise NoProfiler(
            f"Native code gets no profile, since perf could not be installed "
            f"({type(error).__name__}). Install `linux-perf` or its like. {_TURN_OFF}"
        ) from None
    return str(folder / "bin/perf")


def perf_variables() -> dict[str, str]:
    """A user's settings would change its output, and it must not ask a server for symbols."""
    return {**os.environ, "PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}


@contextmanager
def under_py_spy(
    pid: int, rate: int, output: Path, *, with_children: bool, may_halt: bool
) -> Iterator[None]:
    """Only if it halts the process for each sample does it read a quickly changing stack right."""
    options = ["--idle", "--threads", "--full-filenames", "--format=raw", f"--rate={rate}"]
    options += ["--subprocesses"] * with_children + ["--nonblocking"] * (not may_halt)
    with _running([_PY_SPY, "record", *options, f"--pid={pid}", f"--output={output}"]) as spy:
        assert spy.stdout is not None
        if not _answers(spy.stdout.fileno()):
            said, remedy = _complaint(spy), "A newer py-spy may know this Python."
            if "permi" in said.lower():
                remedy = (
                    "Run `sudo sysctl kernel.yama.ptrace_scope=1`, or give a container "
                    "`--cap-add SYS_PTRACE`."
                )
            raise NoProfiler(
                f"Python gets no profile, since py-spy fails ({said}). {remedy} {_TURN_OFF}"
            )
        yield


@contextmanager
def under_perf(perf: str, pids: Sequence[int], period: float, output: Path) -> Iterator[None]:
    """It follows the threads and processes that these start, by a clock that needs no counter."""
    (commands, ours), (answers, theirs) = os.pipe(), os.pipe()
    options = ["--event=cpu-clock:u", f"--count={round(period * 1e9)}", "--clockid=monotonic"]
    options += [f"--call-graph=dwarf,{_STACK_BYTES}", "--no-buildid", "--no-buildid-cache"]
    options += ["--user-callchains"]  # Without it, newer kernels refuse all but root.
    options += ["--no-bpf-event", "--delay=-1", f"--control=fd:{commands},{theirs}"]
    line = [perf, "record", *options, f"--pid={','.join(map(str, pids))}", "--output=-"]
    with os.fdopen(ours, "wb", 0) as control, os.fdopen(answers, "rb"), output.open("wb") as file:
        control.write(b"enable\n")
        with _running(line, (commands, theirs), file.fileno()) as recorder:
            if not _answers(answers):
                raise NoProfiler(
                    f"Native code gets no profile, since perf fails ({_complaint(recorder)}). It "
                    f"needs version 5.9 or later. {_TURN_OFF}"
                )
            yield


@contextmanager
def _running(
    line: list[str], handed: Sequence[int] = (), output: int = subprocess.PIPE
) -> Iterator[subprocess.Popen[bytes]]:
    """Both write their file when they are interrupted, and end when their subject does."""
    pipe, variables = subprocess.PIPE, perf_variables()
    try:
        sampler = subprocess.Popen(
            line,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=pipe,
            pass_fds=handed,
            env=variables,
        )
    except OSError as error:
        raise NoProfiler(f"{line[0]} does not start: {error.strerror}. {_TURN_OFF}") from None
    finally:
        for file in handed:
            os.close(file)
    with sampler:
        try:
            yield sampler
        finally:
            _complaint(sampler)


def _answers(file: int) -> bool:
    return bool(select.select([file], [], [], PATIENCE)[0] and os.read(file, 4096))


def _complaint(sampler: subprocess.Popen[bytes]) -> str:
    """Ends it, and gives the first thing that it said."""
    said = b""
    if sampler.stderr and not sampler.stderr.closed:
        sampler.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            said = sampler.communicate(timeout=PATIENCE)[1]
        sampler.kill()
    lines = said.decode(errors="replace").replace("Error:", "").strip().splitlines()
    return lines[0].rstrip(".")[:200] if lines else "it says nothing"
