"""perf's samples as shares of the wall time, and what they show of threads and ranks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from scalesweep.engine.profiling.sources import Sources
from scalesweep.engine.profiling.symbols import Address, frames_by_address
from scalesweep.store.profiles import Frame, Profile, Ranks, stack_text
from scalesweep.worker.protocol import Rehearsed, Symbol
from scalesweep.worker.wall_time import Role, WallTime

_SAMPLE = re.compile(r"^ *(\d+) +(\d+\.\d+): *\n((?:\t.*\n)*)", re.MULTILINE)
_ADDRESS = re.compile(r"\t *([0-9a-f]+) (.*?) \(([/\[].*)\)\n")
_OF_MPI = re.compile(r"lib(mpi|open-pal|uc[pts]\b|fabric|psm)|mca_")
_CALL_OF_MPI = re.compile(r"P?(MPI_[A-Z][a-z_]+)")
_OF_THE_SYSTEM = ("libc.so", "libm.so", "libmvec.so")
_SPINNING = re.compile(
    r"\(lib(gomp|i?omp|tbb)[^/]*\)$|^sched_yield |^blas_thread_server |^exec_blas_async_wait "
)
_START_OF_MPI, _END_OF_MPI = (
    re.compile(rf"(?i)p?mpi_{name}\w*|ompi_(mpi|rte)_{name}") for name in ("init", "finalize")
)
_STARTING = re.compile(
    r"^(_start|libc_start\w*|clone3?|start_thread) |\(((lib)?python[\d.]*|libffi|_ctypes)(\.so)?\)$"
)


@dataclass(frozen=True)
class Sample:
    pid: int
    moment: float
    frames: list[Frame]
    role: Role


def native_profile(script: str, period: float, calls: Rehearsed, sources: Sources) -> Profile:
    wall = WallTime[str](calls.windows)
    samples = list(_samples(script, wall, [Symbol(*each) for each in calls.symbols], sources))
    if not samples:
        return Profile()
    for each in samples:
        wall.add(stack_text(each.frames), each.moment - period, each.moment, each.role)
    shares, count = wall.shares(), wall.seconds / period
    shares[""] = shares.get("", 0) + max(0.0, 1 - sum(shares.values()))
    return Profile(
        native_stacks={stack: share * count for stack, share in shares.items()},
        busy_cores=sum(each.role is Role.WORKING for each in samples) / count,
        ranks=_ranks(samples, period, wall, len(calls.windows)),
    )


def _samples(
    script: str, wall: WallTime[str], in_memory: Sequence[Symbol], sources: Sources
) -> Iterator[Sample]:
    timed = [
        (
            int(pid),
            float(moment),
            [Address(int(a, 16), s, f) for a, s, f in _ADDRESS.findall(chain)],
        )
        for pid, moment, chain in _SAMPLE.findall(script)
        if wall.covers(float(moment))
    ]
    named = frames_by_address({each for *_, chain in timed for each in chain}, in_memory, sources)
    for pid, moment, chain in timed:
        frames = [frame for address in reversed(chain) for frame in named[address]]
        own = [at for at, frame in enumerate(frames) if frame.file in sources.own_files]
        role = _role_of(frames[own[-1] + 1 :] if own else frames)
        yield Sample(pid, moment, _shortened(frames, own), role)


def _role_of(in_libraries: list[Frame]) -> Role:
    if any(_OF_MPI.match(frame.file) for frame in in_libraries):
        return Role.COMMUNICATING
    is_spinning = in_libraries and _SPINNING.search(str(in_libraries[-1]))
    return Role.WAITING if is_spinning else Role.WORKING


def _shortened(frames: list[Frame], own: list[int]) -> list[Frame]:
    """Without a thread's start, frames between the user's, and the inside of MPI and libc."""
    for at, frame in enumerate(frames):
        if at > max(own, default=-1) and (call := _CALL_OF_MPI.fullmatch(frame.name)):
            frames = [*frames[: max(own, default=-1) + 1], Frame(call[1], "libmpi")]
            break
    if own:
        frames = [frames[at] for at in own] + frames[own[-1] + 1 :]
    else:
        starting = (at + 1 for at, each in enumerate(frames[:-1]) if _STARTING.search(str(each)))
        frames = frames[max(starting, default=0) :]
    entry = next(
        (at for at, frame in enumerate(frames) if frame.file in _OF_THE_SYSTEM), len(frames)
    )
    if all(frame.file in _OF_THE_SYSTEM for frame in frames[entry:]):
        frames = frames[: entry + 1]
    return [list(alike)[-1] for _, alike in groupby(frames, key=lambda frame: frame.name)]


def _ranks(samples: list[Sample], period: float, wall: WallTime[str], runs: int) -> Ranks | None:
    """A rank is a process that was seen inside MPI. Each run starts its own."""
    by_process, by_run = defaultdict[int, list[Sample]](list), defaultdict[int, list[int]](list)
    for each in samples:
        by_process[each.pid].append(each)
    inside = 0
    for own in by_process.values():
        if any(frame.file.startswith("libmpi") for each in own for frame in each.frames):
            roles = [each.role for each in _between_start_and_end(own)]
            inside += roles.count(Role.COMMUNICATING)
            by_run[wall.window_of(own[0].moment)].append(roles.count(Role.WORKING))
    counts = {len(ranks) for ranks in by_run.values()}
    if len(counts) != 1 or len(by_run) < runs or not (outside := sum(map(sum, by_run.values()))):
        return None
    in_order = zip(*map(sorted, by_run.values()), strict=True)
    work = [round(sum(rank) * period / runs, 6) for rank in in_order]
    return Ranks(share_inside=inside / (inside + outside), work=work)


def _between_start_and_end(samples: list[Sample]) -> list[Sample]:
    starting, ending = (
        [at for at, each in enumerate(samples) if any(call.match(f.name) for f in each.frames)]
        for call in (_START_OF_MPI, _END_OF_MPI)
    )
    return samples[max(starting, default=-1) + 1 : min(ending, default=None)]
