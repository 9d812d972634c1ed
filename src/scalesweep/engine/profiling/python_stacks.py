"""Which of py-spy's samples count for a kernel."""

import re
from collections import Counter

from scalesweep.engine.profiling.sources import Sources
from scalesweep.store.profiles import frames_of, stack_text

_LINE = re.compile(r"(?:.*;)?thread \((\d+)\)[^;]*;(.*) (\d+)")
_AROUND_A_CALL = re.compile(r"(_as_if_timed \(.*timing|run_script \(.*shell)\.py:\d+\)")
_WAITING = re.compile(
    r"/python3[\d.]*t?/(threading|queue|selectors|subprocess|(multiprocessing|concurrent)/.*)\.py"
)


def python_stacks(raw: str, worker: int, sources: Sources) -> dict[str, float]:
    """The stacks of the thread that is timed. While it waits, those of its helpers stand on top."""
    own, waiting, helpers = Counter[str](), Counter[str](), Counter[str]()
    for thread, stack, count in _LINE.findall(raw):
        is_the_caller = int(thread) == worker
        if is_the_caller and not (call := _AROUND_A_CALL.search(stack)):
            continue
        frames = frames_of(stack[call.end() :] if is_the_caller and call else stack)
        waits = [bool(_WAITING.search(frame.file)) for frame in frames]
        if is_the_caller:
            is_waiting = not frames or waits[-1] or sources.is_harness(frames[-1].file)
            frames = frames[: waits.index(True)] if frames and waits[-1] else frames
            (waiting if is_waiting else own)[stack_text(sources.python_frames(frames))] += int(
                count
            )
        elif frames and not waits[-1]:  # A fork has its parent's frames below those of its start.
            start = max((at + 1 for at, is_plumbing in enumerate(waits) if is_plumbing), default=0)
            if named := sources.python_frames(frames[start:]):
                helpers[stack_text(named)] += int(count)
    return _with_helpers(own, waiting, helpers)


def _with_helpers(
    own: Counter[str], waiting: Counter[str], helpers: Counter[str]
) -> dict[str, float]:
    stacks, whole = dict[str, float](own), max(waiting.total(), helpers.total())
    for caller, waited in waiting.items():
        for stack, count in [*helpers.items(), ("", whole - helpers.total())]:
            joined = ";".join(filter(None, [caller, stack]))
            stacks[joined] = stacks.get(joined, 0) + waited * count / whole
    return {stack: samples for stack, samples in stacks.items() if samples}
