"""Running one round in child processes, and recording how it ended."""

import json
import os
import re
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from scalesweep.interface import MEMORY_LIMIT_VARIABLE
from scalesweep.measure.processes import ProcessGroup
from scalesweep.measure.worker import PHASE_MARK, STORAGE_MARK
from scalesweep.store.records import Measurement
from scalesweep.store.tasks import Task
from scalesweep.wording import byte_count, number

POLL_SECONDS = 0.1
SAFE_MEMORY_SHARE = 0.8
OUTSIDE_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_SRUN_OUT_OF_MEMORY = 253
_PARENT = os.getppid()


class JobFailure(Exception):
    """Not the point's fault, so nothing is stored and the next run tries again."""


def memory_limit_gb(task: Task) -> float:
    available = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # A container's limit; the file says "max" if none is set.
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return task.memory_gb or SAFE_MEMORY_SHARE * available / 1e9


def supervise(task: Task, scratch: Path, on_cluster: bool) -> tuple[Measurement, str]:
    """The measurement and the log. The arrays are left in `scratch`."""
    limit = memory_limit_gb(task) * 1e9
    needed = 0 if task.on_gpu else task.least_memory_bytes / (task.nodes if on_cluster else 1)
    if needed > limit:
        message = (
            f"Needs at least {byte_count(needed)}, and the limit is {byte_count(limit)}, so it was "
            "not started. Raise memory_gb or choose a smaller size."
        )
        return Measurement(status="out_of_memory", message=message), message
    (scratch / "task.json").write_text(json.dumps(vars(task)))
    group = ProcessGroup(
        _commands(task, scratch, on_cluster), _environment(task, limit, on_cluster)
    )
    try:
        overrun = _watch(group, task.timeout, limit)
        codes = [member.poll() for member in group.members]
    finally:
        group.end()
    log = group.output.text()
    if problem := re.search(f"{STORAGE_MARK}(.*)", log):
        raise JobFailure(problem[1])
    phase = f"while {(['starting', *re.findall(f'{PHASE_MARK}([a-z]+)', log)])[-1]}"
    reports = [
        Measurement(**json.loads(p.read_bytes())) for p in sorted(scratch.glob("[0-9]*.json"))
    ]
    if overrun == "timeout":
        message = f"Stopped after {number(task.timeout)} s, {phase}. Raise measure.timeout."
        return Measurement(status=overrun, message=message), log
    peak = max((report.peak_memory_mb or 0 for report in reports), default=0) * 1e6
    if overrun or peak > limit:
        place = phase if overrun else "while timing"
        message = f"Used more than {byte_count(limit)} {place}. Raise measure.memory_gb."
        return Measurement(status="out_of_memory", message=message), log
    return _outcome(reports, codes, task.processes, phase), log


def _commands(task: Task, scratch: Path, on_cluster: bool) -> list[list[str]]:
    # -B: no stale byte code for a study that is edited twice in a second. -P: no shadowed library.
    worker = [sys.executable, "-BPum", "scalesweep.measure.worker", str(scratch)]
    if task.processes == 1:
        return [[*worker, "", "0"]]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if on_cluster and "SLURM_JOB_ID" in os.environ:
        # Each task sees its node's whole allocation, and takes its own cores from that.
        launcher = ["srun", f"--ntasks={task.processes}", "--distribution=block", "--whole"]
        launcher += [f"--ntasks-per-node={task.processes_per_node}", "--cpu-bind=none"]
        host = socket.gethostname() if task.nodes > 1 else "127.0.0.1"
        return [[*launcher, "--kill-on-bad-exit=1", *worker, f"{host}:{port}"]]
    return [[*worker, f"127.0.0.1:{port}", str(rank)] for rank in range(task.processes)]


def _environment(task: Task, memory_limit: float, on_cluster: bool) -> dict[str, str]:
    # The sweep's variables are there from the start, because the loader reads some of them.
    variables = dict(os.environ) | task.identity["env"]
    sharing = task.processes_per_node if on_cluster else task.processes
    variables[MEMORY_LIMIT_VARIABLE] = str(memory_limit / sharing)
    if not on_cluster:
        variables.pop("SLURM_PROCID", None)
    return variables


def _watch(group: ProcessGroup, timeout: float, memory_limit: float) -> str | None:
    """Waits until all members have ended, one has failed, or a limit is passed."""
    deadline = time.monotonic() + timeout
    while True:
        group.read_output(POLL_SECONDS)
        codes = [member.poll() for member in group.members]
        if any(codes) or None not in codes:
            return None
        if os.getppid() != _PARENT:
            raise JobFailure("The workflow has ended.")
        if group.memory_bytes() > memory_limit and group.memory_bytes(exact=True) > memory_limit:
            return "out_of_memory"
        if time.monotonic() > deadline:
            return "timeout"


def _outcome(
    reports: list[Measurement], codes: list[int | None], processes: int, phase: str
) -> Measurement:
    if len(reports) == processes and all(report.status == "ok" for report in reports):
        return reports[0]
    through_srun = len(codes) < processes
    if through_srun and codes == [_SRUN_OUT_OF_MEMORY]:
        message = f"SLURM ended it for want of memory {phase}. Raise measure.memory_gb."
        return Measurement(status="out_of_memory", message=message)
    # srun passes a task's signal on as 128 plus its number.
    signals = [-code if code < 0 else code - 128 for code in codes if code and not 0 < code <= 128]
    failures = [report for report in reports if report.status != "ok"]
    if failures and (through_srun or not signals):
        return failures[0]
    if not signals or signals[0] not in list(signal.Signals):
        code = next((code for code in codes if code is not None), 0)
        message = f"The process ended with exit code {code} and no result, {phase}."
        return Measurement(status="crashed", message=message)
    interrupted = any(found in OUTSIDE_SIGNALS for found in signals)
    message = f"Killed by {signal.Signals(signals[0]).name} {phase}."
    if interrupted:
        message += " That signal comes from outside, so the next run measures this point again."
    return Measurement(status="crashed", message=message, interrupted=interrupted)
