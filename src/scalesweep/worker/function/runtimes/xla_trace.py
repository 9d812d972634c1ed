"""The time of each XLA operation, from JAX's own profiler, with the line that it came from."""

import re
import sys
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scalesweep.worker.function.runtimes.hlo import COLLECTIVE_KINDS, Program
from scalesweep.worker.protocol import OperationShare
from scalesweep.worker.wall_time import Role, WallTime, Window

MOST_EVENTS = 300_000
"""Reading so many takes seconds."""
_START, _NEW_TASK = "scalesweep: start", "ThreadpoolListener::StartRegion"
_HOLDING_OTHERS = ("while", "call", "conditional")
_LIBRARIES = {
    "jax.numpy": "jnp",
    "jax.numpy.fft": "jnp.fft",
    "jax.numpy.linalg": "jnp.linalg",
    "jax.nn": "jax.nn",
    "jax.lax": "lax",
}


class _Event(NamedTuple):
    operation: str
    start_ns: float
    end_ns: float


class XlaTrace:
    """It records from when it is made."""

    def __init__(self) -> None:
        import jax
        from jax._src.lib import _profiler

        options = jax.profiler.ProfileOptions()
        options.python_tracer_level, options.host_tracer_level = 0, 1
        options.enable_hlo_proto = False
        # The public function also writes the trace for a browser, which takes far longer.
        self._session = _profiler.ProfilerSession(options)
        with jax.profiler.TraceAnnotation(_START):
            self._started = time.perf_counter()

    def stop(self, windows: Sequence[Window], programs: Sequence[Any]) -> list[OperationShare]:
        import jax

        data = jax.profiler.ProfileData.from_serialized_xspace(self._session.stop())
        threads = [list(line.events) for plane in data.planes for line in plane.lines]
        if sum(map(len, threads)) > MOST_EVENTS:
            return []
        origin = (
            self._started - next(e.start_ns for t in threads for e in t if e.name == _START) / 1e9
        )
        wall, known = WallTime[tuple[Program, str]](windows), _Programs(programs)
        for (module, _), run in _by_run(threads).items():
            if not (program := known.that_ran(module, {event.operation for event in run})):
                continue
            for name, start_ns, end_ns in run:
                if wall.covers(origin + (start_ns + end_ns) / 2e9):
                    role = _role_of(program.operations[name].kind)
                    wall.add((program, name), start_ns / 1e9, end_ns / 1e9, role)
        return [_described(*key, share) for key, share in wall.shares().items()]


def _by_run(threads: Sequence[Sequence[Any]]) -> dict[tuple[str, int], list[_Event]]:
    """An operation that spreads over threads returns at once, and has a second event at its end.

    The thread that finishes it may first go on with the next ones, so it has ended by their start.
    """
    operations, ends = [], dict[object, tuple[float, list[float]]]()
    for events in threads:
        starts = list[float]()
        for event in events:
            if (name := event.name) == _NEW_TASK:
                starts = []
            elif name.startswith("end: "):
                ends[dict(event.stats).get("_c")] = event.start_ns, starts
            elif "::" not in name and "hlo_op" in (stats := dict(event.stats)):
                operations.append((event, stats))
                starts.append(event.start_ns)
    runs = defaultdict[tuple[str, int], list[_Event]](list)
    for event, stats in operations:
        returned = event.start_ns + event.duration_ns
        end_ns, starts = ends.get(stats.get("_p", ""), (returned, []))
        end_ns = min([end_ns, *starts[(at := bisect_left(starts, returned)) : at + 1]])
        run = stats.get("hlo_module", ""), stats.get("run_id", 0)
        runs[run].append(_Event(stats["hlo_op"], event.start_ns, max(returned, end_ns)))
    return runs


class _Programs:
    def __init__(self, programs: Sequence[Any]) -> None:
        self._modules = [module for program in programs for module in program.hlo_modules()]
        self._by_name: dict[str, list[Program]] = {}

    def that_ran(self, name: str, operations: set[str]) -> Program | None:
        """A trace has only its name, which the same function has for any shape or sharding."""
        if name not in self._by_name:
            self._by_name[name] = [Program(m.to_string()) for m in self._modules if m.name == name]
        fitting = (each for each in self._by_name[name] if operations <= each.operations.keys())
        return min(fitting, key=lambda program: len(program.operations), default=None)


def _role_of(kind: str) -> Role:
    if kind in COLLECTIVE_KINDS:
        return Role.COMMUNICATING
    return Role.WAITING if kind in _HOLDING_OTHERS else Role.WORKING


def _described(program: Program, name: str, share: float) -> OperationShare:
    operation = program.operations[name]
    origin = program.origin_of(operation)
    stack, jitted = program.stack_of(origin), re.findall(r"jit\(([^()]+)\)", origin.traced_as)
    users = {function.rpartition(".")[2] for function, _, _ in stack}
    called = next((n for each in jitted if each not in users for n in _in_jax(each)), "")
    if called and called.endswith(f".{jitted[0]}"):
        stack = []  # Outside `jit`, all lines share one program, which knows only the first.
    return OperationShare(
        stack=stack,
        called=called,
        kind=operation.kind,
        bytes=operation.bytes if operation.kind in COLLECTIVE_KINDS else 0,
        share=share,
    )


def _in_jax(function: str) -> Iterator[str]:
    for module, short in _LIBRARIES.items():
        if not function.startswith("_") and callable(getattr(sys.modules.get(module), function, 0)):
            yield f"{short}.{function}"
