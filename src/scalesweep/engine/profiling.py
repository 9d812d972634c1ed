"""One untimed round under py-spy."""

import re
import signal
import subprocess
import sysconfig
from collections import Counter
from pathlib import Path

from scalesweep.core.contests import Case, Contest, History, Request, stored_rounds
from scalesweep.engine.heats import launch
from scalesweep.engine.heats.rival import Rival, Seat, rival_for
from scalesweep.engine.heats.site import Site
from scalesweep.engine.machine import room_bytes
from scalesweep.store.profiles import Profile

SECONDS = 2.0
_PY_SPY = Path(sysconfig.get_path("scripts"), "py-spy")
_OPTIONS = ("--native", "--idle", "--nolineno", "--rate=200", "--format=raw")
_TIMED_CALL = re.compile(r"_sample \([^;]*timing\.py\);")
_HARNESS = re.compile(r"\((.*/)?(timing|waiting)\.py\)$")
_BETWEEN_CALLS = re.compile(
    r"[^;]*(_reset \([^;]*timing\.py\)|worker/resource_usage\.py\)"
    r"|barrier \([^;]*runtimes/|dealloc)"
)
"""What a sample does with its clock stopped, down to freeing the last result."""
_THREAD_PLUMBING = re.compile(
    r"\((.*/)?(threading|thread|queue|selectors|connection|pool|process)\.py\)$"
)


def to_profile(contest: Contest, history: History) -> list[Case]:
    """py-spy reads only Python's processes."""
    wanted = contest.strategy.to_profile(contest, stored_rounds(history)) if contest.profile else ()
    return [case for case in contest.cases if case.id in wanted and case.task.runs_python]


def take_profile(case: Case, site: Site) -> Profile:
    if launch.uses_srun(case.allocation, site.on_cluster):
        return Profile(failure="py-spy cannot reach processes that srun has started.")
    rival = rival_for(
        Request(case, None, is_profiled=True), Seat(site, [], print, room_bytes([case.limits]))
    )
    try:
        rival.prepare(in_a_heat=False)
        return Profile(failure=rival.ending.message) if rival.ending else _record(rival)
    finally:
        rival.discard()


def _record(rival: Rival) -> Profile:
    output = rival.scratch / "stacks"
    command = [str(_PY_SPY), "record", *_OPTIONS, f"--pid={rival.pid}", f"--output={output}"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as spy:
        try:
            assert spy.stdout is not None
            if spy.stdout.readline():  # It has attached.
                rival.take_turn(SECONDS, lead_in=0)
        finally:
            spy.send_signal(signal.SIGINT)
        complaint = spy.communicate()[1].strip().partition("\n")[0]
    if rival.ending:
        return Profile(failure=rival.ending.message)
    stacks = kernel_stacks(output.read_text(errors="replace")) if output.exists() else {}
    return Profile(stacks=stacks, failure="" if stacks else f"py-spy took no sample. {complaint}")


def kernel_stacks(raw: str) -> dict[str, int]:
    """What ran inside the timed call, and in those of Python's other threads that were not idle."""
    stacks = Counter[str]()
    for line in raw.splitlines():
        stack, _, count = line.rpartition(" ")
        frames = []
        if inside := _TIMED_CALL.split(stack, maxsplit=1)[1:]:
            if _BETWEEN_CALLS.match(inside[0]):
                continue
            frames = [frame for frame in inside[0].split(";") if not _HARNESS.search(frame)]
        elif "_bootstrap (" in stack:
            frames = [frame for frame in stack.split(";") if not _THREAD_PLUMBING.search(frame)]
            frames = frames if any(frame.endswith(".py)") for frame in frames) else []
        if named := [_plain(frame) for frame in frames]:
            distinct = [
                frame for frame, before in zip(named, ["", *named], strict=False) if frame != before
            ]
            stacks[";".join(distinct)] += int(count)
    return dict(stacks)


def _plain(frame: str) -> str:
    """Code without symbols goes by its library."""
    return re.sub(r"^0x[0-9a-f]+ ", "native code ", frame).rpartition("<locals>.")[2]
