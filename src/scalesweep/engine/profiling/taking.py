"""One profile of a round whose turns are over."""

import re
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.heats.threads import read_threads
from scalesweep.engine.profiling.native_stacks import native_profile
from scalesweep.engine.profiling.perf_data import perf_script
from scalesweep.engine.profiling.python_stacks import python_stacks
from scalesweep.engine.profiling.samplers import NoProfiler, under_perf, under_py_spy
from scalesweep.engine.profiling.sources import Sources
from scalesweep.store.profiles import FEWEST_SAMPLES, JAX, XLA, Frame, Profile, stack_text
from scalesweep.worker.protocol import OperationShare

ENOUGH_SAMPLES = 3000
FASTEST_RATE, RATE_BESIDE_PERF = 2000, 800
"""Samples in a second."""
_SAMPLES_OF_A_TRACE = 1000
"""XLA's times are exact, but calls differ. They count as much as this many samples."""
_COMPILERS = re.compile(r"libllvmlite|libpocl")
_NO_KERNELS = re.compile(r"/lib-dynload/|/(numpy|jaxlib|ml_dtypes|psutil|yaml|markupsafe)/")


def is_parallel(rival: Rival) -> bool:
    """Going by its turns. Without any, it is taken to use the cores that it has."""
    if not (threads := rival.series.threads.shares()):
        return not len(rival.series) and rival.case.allocation.threads > 1
    return sum(threads.busy) > 1.2 or threads.in_other_processes > 0.2


def runs_native_code(rival: Rival) -> bool | None:
    """True if that is the user's own, or runs in parallel. None if a package may have some."""
    if not rival.case.task.runs_python:
        return True
    sources = Sources(rival.case.workspace)
    with suppress(OSError):
        maps = Path(f"/proc/{rival.pid}/maps").read_text(errors="replace")
        files = set(re.findall(r"(?m)^\S+ r-x[^/\n]*(/.*)", maps))
        if any(sources.is_own(file) or _COMPILERS.search(file) for file in files):
            return True
        if any("/jaxlib/" in file for file in files):
            return False  # Its own profiler knows more.
        if is_parallel(rival):
            return True if len(rival.series) else None
        if any(".cpython-" in file and not _NO_KERNELS.search(file) for file in files):
            return None
    return False


def take_profile(
    rival: Rival, seconds: float, call_seconds: float, perf: str | None, warn: Callable[[str], None]
) -> Profile:
    """`warn` hears of a profiler that cannot run. The others then go on without it."""
    task, sources, failures = rival.case.task, Sources(rival.case.workspace), list[str]()
    stacks, data, lasting = (
        rival.scratch / "py-spy",
        rival.scratch / "perf",
        max(seconds, call_seconds),
    )
    period = max(1 / FASTEST_RATE, lasting * rival.case.allocation.cores(1) / ENOUGH_SAMPLES)
    rate = min(RATE_BESIDE_PERF if perf else FASTEST_RATE, 1 + int(ENOUGH_SAMPLES / lasting))
    stacks.unlink(missing_ok=True)
    rival.resume()
    pid = rival.pid
    worker = psutil.Process(pid)
    children = worker.children(recursive=True)
    samplers = (
        [under_perf(perf, [each.pid for each in (worker, *children)], period, data)] if perf else []
    )
    if task.runs_python or task.may_start_python:
        # Threads that were halted wake on one core, which perf would show as idle time.
        spawns, may_halt = bool(children) or not task.runs_python, not (perf and is_parallel(rival))
        samplers.append(under_py_spy(pid, rate, stacks, with_children=spawns, may_halt=may_halt))
    with ExitStack() as running:
        for sampler in samplers:
            try:
                running.enter_context(sampler)
            except NoProfiler as error:
                failures.append(str(error))
                warn(str(error))
        before, started = read_threads([worker, *children]), time.monotonic()
        calls = rival.rehearse(seconds)
        after, wall = read_threads([worker, *children]), time.monotonic() - started
    busy = {name: (after[name].busy - before[name].busy) / wall for name in after.keys() & before}
    if not (calls and calls.calls):
        reason = rival.ending.message if rival.ending else "A run failed."
        return Profile(failure=f"It did not get through its calls under the profilers. {reason}")
    profile = Profile()
    with suppress(subprocess.TimeoutExpired):
        if perf and data.exists():
            profile = native_profile(perf_script(perf, data.read_bytes()), period, calls, sources)
    profile = _with_operations(profile, [OperationShare(*op) for op in calls.operations], sources)
    raw = stacks.read_text(errors="replace") if stacks.exists() else ""
    profile = replace(
        profile,
        stacks=python_stacks(raw, pid, busy, sources),
        call_seconds=sum(end - start for start, end in calls.windows) / calls.calls,
        own_files=sources.own_files,
        line_digests=sources.line_digests,
    )
    views = profile.stacks, profile.native_stacks, profile.operation_stacks
    if max(sum(stacks.values()) for stacks in views) >= FEWEST_SAMPLES:
        return profile
    return Profile(failure=" ".join(failures) or "Its timed calls are too brief beside the rest.")


def _with_operations(
    profile: Profile, operations: Sequence[OperationShare], sources: Sources
) -> Profile:
    stacks, sizes = dict[str, float](), dict[str, list[int]]()
    for each in operations:
        start = max((at for at, c in enumerate(each.stack) if sources.is_harness(c[1])), default=0)
        frames = sources.python_frames(each.stack[start:])
        frames += [Frame(each.called, JAX)] if each.called else []
        stack = stack_text([*frames, Frame(each.kind, XLA)])
        stacks[stack] = stacks.get(stack, 0) + each.share * _SAMPLES_OF_A_TRACE
        if each.bytes:
            sizes.setdefault(stack, []).append(each.bytes)
    if stacks:
        stacks[""] = max(0.0, _SAMPLES_OF_A_TRACE - sum(stacks.values()))
    return replace(profile, operation_stacks=stacks, collective_bytes=sizes)
