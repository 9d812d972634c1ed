"""Which of py-spy's samples count for a kernel."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import takewhile

from scalesweep.engine.profiling.sources import Sources
from scalesweep.store.profiles import Frame, frames_of, stack_text

_LINE = re.compile(r"(?:.*;)?thread \((\d+)\)[^;]*;(.*) (\d+)")
_AROUND_A_CALL = re.compile(r"(_as_if_timed \(.*timing|run_script \(.*shell)\.py:\d+\)")
_OF_THE_STANDARD = r"/python3[\d.]*t?/({})\.py"
_WAITING = re.compile(
    _OF_THE_STANDARD.format("threading|queue|selectors|subprocess|(multiprocessing|concurrent)/.*")
)
_EVENT_LOOP = re.compile(_OF_THE_STANDARD.format("asyncio/.*"))


def python_stacks(
    raw: str, worker: int, busy: Mapping[str, float], sources: Sources
) -> dict[str, float]:
    """The stacks of the thread that is timed. While it waits, those of its helpers stand on top.

    `busy` has the share of the time for which each lasting thread ran, since py-spy cannot tell.
    """
    own, waiting, helpers = Counter[str](), Counter[str](), Counter[str]()
    for line in filter(None, map(_LINE.fullmatch, raw.split("\n"))):
        thread, stack, count = line[1], line[2], int(line[3])
        if int(thread) != worker:
            if frames := sources.python_frames(_of_a_helper(frames_of(stack))):
                helpers.update({stack_text(frames): count * busy.get(thread, 1)})
        elif call := _AROUND_A_CALL.search(stack):
            frames = frames_of(stack[call.end() :])
            is_waiting = not frames or _waits(frames[-1]) or sources.is_harness(frames[-1].file)
            if is_waiting:
                frames = list(
                    takewhile(lambda f: not (_waits(f) or _EVENT_LOOP.search(f.file)), frames)
                )
            (waiting if is_waiting else own)[stack_text(sources.python_frames(frames))] += count
    return _with_helpers(own, waiting, helpers)


def _waits(frame: Frame) -> bool:
    return bool(_WAITING.search(frame.file))


def _of_a_helper(frames: list[Frame]) -> list[Frame]:
    """Those above its start, below which a fork has its parent's. None while it waits."""
    return list(takewhile(lambda frame: not _waits(frame), reversed(frames)))[::-1]


def _with_helpers(
    own: Counter[str], waiting: Counter[str], helpers: Counter[str]
) -> dict[str, float]:
    stacks, whole = dict[str, float](own), max(waiting.total(), helpers.total())
    for caller, waited in waiting.items():
        for stack, count in [*helpers.items(), ("", whole - helpers.total())]:
            joined = ";".join(filter(None, [caller, stack]))
            stacks[joined] = stacks.get(joined, 0) + waited * count / whole
    return {stack: samples for stack, samples in stacks.items() if samples > 0.01}
