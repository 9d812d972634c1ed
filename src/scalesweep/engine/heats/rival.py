"""One round of one point, as its supervisor sees it."""

import math
import os
import shutil
import tempfile
import time
from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from scalesweep.core.contests import Case, Request, Task
from scalesweep.core.points import TracedDependencies
from scalesweep.core.report import Status
from scalesweep.core.rounds import STOPPED_EARLY, UNRESERVED, Measurement
from scalesweep.core.wording import byte_count, number
from scalesweep.engine.heats import launch
from scalesweep.engine.heats.compiled import holds_code
from scalesweep.engine.heats.disturbance import Counters, SuspensionWatch
from scalesweep.engine.heats.endings import (
    STARTING,
    may_be_the_rivals_fault,
    may_pass_alone,
    outcome,
)
from scalesweep.engine.heats.processes import ProcessGroup
from scalesweep.engine.heats.series import Series
from scalesweep.engine.heats.site import JobFailure, Site
from scalesweep.engine.heats.tree_memory import QUICK_FOR, QUICK_POLL_SECONDS, TreeMemory
from scalesweep.engine.machine import describe_host, memory_limit_bytes
from scalesweep.engine.slurm import has_its_nodes_to_itself
from scalesweep.identity.dependencies import Circumstances
from scalesweep.identity.present import Present
from scalesweep.identity.traces import FileTrace, overwritten_in
from scalesweep.store.codec import from_json
from scalesweep.worker.protocol import (
    CannotStore,
    Finish,
    GoOn,
    HeadStart,
    Message,
    Phase,
    Ready,
    Rehearse,
    Rehearsed,
    Samples,
    TakeTurn,
    Waiting,
    decode,
    encode,
)
from scalesweep.worker.tracing import TOLERATED_SHARE

POLL_SECONDS = 0.1
SINGLE_CALLS = 1000
"""Of a kernel that takes under a millisecond, if a percentile is asked for."""
HASH_SEED = "PYTHONHASHSEED"
_CALLING = ("timing", "running")
"""The phases in which the kernel is called."""


@dataclass(frozen=True)
class Seat:
    site: Site
    heat: Sequence["Rival"]
    """It grows as rivals are seated."""
    say: Callable[[str], None]
    room: float
    """The bytes that all of them together must stay within."""
    hash_seed: str = "random"
    """It sets the order of a Python set, which can change a time fivefold."""
    compile_cache: Path | None = None
    kernel_cache: Path | None = None
    is_traced: bool = False
    overwrites: Sequence[str] = ()
    """What an earlier trace has shown of that."""
    early: Collection["Rival"] = ()
    """Those that have had a head start, and hold their memory until they are seated."""


class Rival:
    """While it works, its rivals are stopped. Only its own time counts toward its timeout."""

    def __init__(self, request: Request, seat: Seat) -> None:
        self.request, self.case, self._seat = request, request.case, seat
        self.memory_limit = memory_limit_bytes(self.case.limits)
        self.started = datetime.now(UTC).isoformat(timespec="seconds")
        self.hash_seed = os.environ.get(HASH_SEED, seat.hash_seed)
        self.reuses_compiled = holds_code(seat.compile_cache) or (
            request.round != 0 and holds_code(seat.kernel_cache)
        )
        self.series = Series()
        self.ending: Measurement | None = None
        """Set once its processes are gone."""
        self.crowded_out_by = 0
        """If it ended for want of what its rivals held: how many of them there were."""
        self.should_try_alone = self.has_rehearsed = False
        self.calls_asked = 0
        self.wall_seconds = self.sample_seconds = 0.0
        self.peak_bytes = self.held_bytes = self.device_share = 0.0
        self.overwritten = set(seat.overwrites)
        self.is_traced = False
        self.slowed_share = 0.0
        """Of its timed calls, that tracing has taken."""
        self.cpus: list[int] = []
        self.log = ""
        self.by_srun = launch.uses_srun(self.case.allocation, seat.site.on_cluster)
        self._group: ProcessGroup | None = None
        self._scratch: Path | None = None
        self._next_cpu: int | None = None
        self._lane: int | None = None
        self._waiting: Message | None = None
        self._memory_read_at = 0.0
        self._pid, self._ballast_bytes = 0, 0.0
        self._tree_memory, self._calls_began = TreeMemory(), math.inf
        self._phase, self._suspensions = STARTING, SuspensionWatch()
        self.started_ns = 0
        """By the file system's clock."""

    @property
    def scratch(self) -> Path:
        """It is made on first use, and lasts until the rival is discarded."""
        if self._scratch is None:
            self._seat.site.scratch.mkdir(parents=True, exist_ok=True)
            self._scratch = Path(tempfile.mkdtemp(dir=self._seat.site.scratch)).absolute()
            self.started_ns = self._scratch.stat().st_mtime_ns
        return self._scratch

    @property
    def is_sound(self) -> bool:
        return (self.ending is None or self.ending.status == Status.OK) and not self.is_slowed

    @property
    def is_slowed(self) -> bool:
        return self.slowed_share > TOLERATED_SHARE

    @property
    def pid(self) -> int:
        """Of its first worker, which is a child of its listener if it has one."""
        assert self._group is not None
        return self._pid or self._group.members[0].pid

    def prepare(self, in_a_heat: bool) -> None:
        case, allocation = self.case, self.case.allocation
        nodes = allocation.nodes if self.by_srun else 1
        needed = 0 if allocation.gpus else case.least_memory_bytes / nodes
        if needed > self.memory_limit:
            self.log = (
                f"Needs at least {byte_count(needed)}, and the limit is "
                f"{byte_count(self.memory_limit)}, so it was not started. Raise memory_gb or "
                "choose a smaller size."
            )
            self.ending = Measurement(status=Status.OUT_OF_MEMORY, message=self.log)
            return
        if not self.has_started:
            self.start(in_a_heat)
        assert self._group is not None
        if isinstance(ready := self._waiting or self._exchange(None), Waiting):
            self._group.stop()
            if self._lane is not None:
                self._group.move(self._lane, ready.cpus)
            self._group.send(encode(GoOn(self._rivals_device_share())))
            ready = self._exchange(None)
        if isinstance(ready, Ready):
            self.cpus, self.sample_seconds = ready.cpus, ready.sample_seconds
            self._pid, self._ballast_bytes = 0 if self.by_srun else ready.pid, ready.ballast_bytes
            self.held_bytes, self.device_share = self._group.memory_bytes(), ready.device_share
            self.peak_bytes = max(self.peak_bytes, self.held_bytes, ready.peak_bytes)

    @property
    def has_started(self) -> bool:
        return self._group is not None

    @property
    def has_daemons(self) -> bool:
        return self._group is not None and self._group.has_daemons

    def start(self, in_a_heat: bool, head_start: HeadStart | None = None, lane: int = 0) -> None:
        case, self.is_traced = self.case, self._seat.is_traced
        # OpenMP may bind threads that start later to the CPUs that it has found at first.
        self._lane = lane if head_start and case.allocation.threads == 1 else None
        replace(
            launch.order(self.request, self.task(), self.by_srun, in_a_heat),
            is_traced=self.is_traced,
            compile_cache=str(self._seat.compile_cache or ""),
            kernel_cache=str(self._seat.kernel_cache or ""),
            rivals_device_share=self._rivals_device_share(),
            head_start=head_start or 0,
            lane=self._lane,
            heap_seed=self._seat.hash_seed,
        ).write(self.scratch)
        self._stop_the_others()
        usual = case.workspace.environment.shell() | {HASH_SEED: self.hash_seed} | self.variables()
        self._group = ProcessGroup(
            launch.commands(case, self.scratch, self.by_srun, self.is_traced),
            case.workspace.variables(usual),
            case.workspace.folder,
        )

    def is_running_ahead(self, seconds: float) -> bool:
        """It listens for that long. One that has ended is discarded, as others may be the cause."""
        assert self._group is not None
        self._seat.site.require_its_parent()
        self._waiting = next(iter(self._receive(self._group, seconds)), None)
        if self._waiting or time.monotonic() - self._memory_read_at > POLL_SECONDS:
            self.held_bytes, self._memory_read_at = self._group.memory_bytes(), time.monotonic()
            self.peak_bytes = max(self.peak_bytes, self.held_bytes)
        if None not in self._group.exit_codes() or self.held_bytes > self.memory_limit:
            self.discard()
        return self.has_started and not self._waiting

    def stop_running_ahead(self, seconds: float) -> None:
        if self._group:
            self._group.stop()
            self.wall_seconds = min(seconds, self._group.cpu_seconds())

    def take_turn(self, seconds: float, lead_in: int) -> None:
        assert self._group is not None
        self._stop_the_others()
        before = Counters(self._group.processes, self.cpus)
        if reply := self._exchange(TakeTurn(seconds, lead_in, self._next_cpu)):
            self.add_turn(reply, before, Counters(self._group.processes, self.cpus))
            with suppress(psutil.Error):
                cpu = psutil.Process(self.pid).cpu_num()
                for rival in [self, *self._company()]:
                    rival._next_cpu = cpu

    def resume(self) -> None:
        """For a profiler, which must not attach to a process that is stopped."""
        assert self._group is not None
        self._stop_the_others()
        self._group.resume()

    def rehearse(self, seconds: float) -> Rehearsed | None:
        """Its calls count neither for its timeout nor for its memory."""
        so_far, phase, peak = self.wall_seconds, self._phase, self.peak_bytes
        self.wall_seconds, self._phase = 0.0, "under the profilers"
        reply = self._exchange(Rehearse(seconds))
        self.wall_seconds, self._phase, self.peak_bytes = so_far, phase, peak
        self.has_rehearsed = True
        return reply if isinstance(reply, Rehearsed) else None

    def finish(self, is_profiled: bool = False) -> None:
        """One that is profiled stays after its check, until it is told to finish again."""
        self._exchange(Finish(SINGLE_CALLS if self.calls_asked else 0, is_profiled))

    def clashes(self) -> list["Rival"]:
        """The rivals that overwrite a file that this one overwrites too."""
        return [rival for rival in self._company() if rival.overwritten & self.overwritten]

    def discard(self) -> None:
        """Ends what still runs, and deletes the arrays."""
        self._end_processes()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    # A target whose worker does not itself run the timed code overrides the following.

    @property
    def is_warming_up(self) -> bool:
        return not self.cpus

    def task(self) -> dict[str, Any]:
        return self.case.task.for_the_worker()

    def variables(self) -> dict[str, str]:
        return launch.variables(self.case, self.memory_limit, self.by_srun)

    def add_turn(self, reply: Message, before: Counters, after: Counters) -> None:
        assert isinstance(reply, Samples)
        disturbance = after.since(before)
        self.series.threads.add(before.threads, after.threads, disturbance.wall, self.pid)
        self.series.add(reply, disturbance)
        self.slowed_share = reply.slowed_share

    def watch(self, group: ProcessGroup, is_in_a_turn: bool) -> None:
        """Called now and then while it works."""

    def hint_at_a_timeout(self, group: ProcessGroup) -> str:
        return ""

    def could_suffer_from(self, rival: "Rival", found: Measurement) -> bool:
        return True

    def completed(self, found: Measurement) -> Measurement:
        return found

    def circumstances(self, usual: Circumstances, trace: FileTrace) -> Circumstances:
        return usual

    def with_its_build(
        self, traced: TracedDependencies, trace: FileTrace, present: Present
    ) -> TracedDependencies:
        """Raises Stray, as the next does."""
        return traced

    def require_its_own_build(self, traced: TracedDependencies, present: Present) -> None:
        pass

    def _exchange(self, command: Message | None) -> Message | None:
        """The worker's reply, or None if the processes ended first. Raises Suspended."""
        group, started, before = self._group, time.monotonic(), self.wall_seconds
        assert group is not None
        self._stop_the_others()
        group.resume()
        if command:
            group.send(encode(command))
        while self.ending is None:
            codes = group.exit_codes()  # Before reading, so that no last words are missed.
            is_early = 0 <= self.wall_seconds - self._calls_began < QUICK_FOR and self.is_warming_up
            with self._suspensions.waiting(POLL_SECONDS):
                messages = self._receive(group, QUICK_POLL_SECONDS if is_early else POLL_SECONDS)
            self.wall_seconds = before + time.monotonic() - started
            self._suspensions.require_none()
            if command is None and self.is_traced and self.case.task.runs_python:
                self.overwritten |= overwritten_in(self.scratch)
            if command is None and self.clashes():
                # It may be waiting for that file's lock.
                self._end(Measurement(status=Status.ERROR))
                return None
            if messages:
                return messages[0]
            self._look(group, codes, isinstance(command, TakeTurn))
        return None

    def _company(self) -> list["Rival"]:
        return [rival for rival in self._seat.heat if rival is not self and rival.ending is None]

    def _rivals_device_share(self) -> float:
        return sum(rival.device_share for rival in self._company())

    def _stop_the_others(self) -> None:
        for rival in self._company():
            if rival._group:
                rival._group.stop()

    def _receive(self, group: ProcessGroup, seconds: float) -> list[Message]:
        messages: list[Message] = []
        for line in group.receive(seconds):
            message = decode(line)
            if message is None:
                group.log.add(line + b"\n")
            elif isinstance(message, CannotStore):
                raise JobFailure(message.reason)
            elif isinstance(message, Phase):
                self._phase = message.name
                self._calls_began = self.wall_seconds if self._phase in _CALLING else math.inf
            else:
                messages.append(message)
        return messages

    def _look(self, group: ProcessGroup, codes: list[int | None], is_in_a_turn: bool) -> None:
        """Ends the round if all its processes have ended, one has failed, or a limit is passed."""
        self._seat.site.require_its_parent()
        if any(codes) or None not in codes:
            self._end(self._reported(codes))
        elif self._is_past_its_memory(group, is_in_a_turn):
            self._end(self._out_of_memory(self._phase))
        elif self.wall_seconds > (timeout := self.case.limits.timeout):
            message = (
                f"Stopped after {number(timeout)} s, while {self._phase}. Raise the `timeout`. "
                + self.hint_at_a_timeout(group)
            )
            self._end(Measurement(status=Status.TIMEOUT, message=message.rstrip(" ")))
        elif self.request.patience and self.wall_seconds > self.request.patience:
            message = (
                f"The search stopped it after {number(self.request.patience)} s, while "
                f"{self._phase}, since the leader's whole round takes a tenth of that or less."
            )
            self._end(Measurement(status=Status.TIMEOUT, message=message, flags=[STOPPED_EARLY]))

    def _is_past_its_memory(self, group: ProcessGroup, is_in_a_turn: bool) -> bool:
        limit, company = self.memory_limit, [*self._company(), *self._seat.early]
        if company:
            limit = min(limit, self._seat.room - sum(rival.held_bytes for rival in company))
        used = group.memory_bytes()
        self.peak_bytes = max(self.peak_bytes, used)
        self.watch(group, is_in_a_turn)
        if self._phase in _CALLING:
            has_overseers = self.is_traced or self.by_srun or not self.case.task.runs_python
            overseers = [member.pid for member in group.members if has_overseers]
            self._tree_memory.look(group, used, overseers)
        return used > limit and group.memory_bytes(exact=True) > limit

    def _reported(self, codes: list[int | None]) -> Measurement:
        files = sorted(self.scratch.glob("[0-9]*.json"))
        reports = [from_json(Measurement, path.read_bytes()) for path in files]
        if any((report.peak_memory_mb or 0) * 1e6 > self.memory_limit for report in reports):
            return self._out_of_memory("timing")
        return outcome(reports, codes, self.case.allocation.processes, self._phase)

    def _out_of_memory(self, phase: str) -> Measurement:
        limit = byte_count(self.memory_limit)
        message = f"Used more than {limit} while {phase}. Raise measure.memory_gb."
        return Measurement(status=Status.OUT_OF_MEMORY, message=message)

    def _end(self, found: Measurement) -> None:
        was_idle = self._group is not None and self._group.cpu_seconds() < self.wall_seconds / 2
        self._end_processes()
        if may_be_the_rivals_fault(found):
            self.crowded_out_by = len(self._company()) + len(self._seat.early)
        if may_pass_alone(found, was_idle) and not self.request.is_screening:
            others = (rival for rival in self._seat.heat if rival is not self)
            self.should_try_alone = any(self.could_suffer_from(rival, found) for rival in others)
        if found.peak_memory_mb and not self.by_srun:
            of_the_tree = (self._tree_memory.peak_bytes - self._ballast_bytes) / 1e6
            found = replace(found, peak_memory_mb=max(found.peak_memory_mb, of_the_tree))
        found = self.completed(found)
        is_unreserved = self._seat.site.on_cluster and not has_its_nodes_to_itself()
        flags = [*found.flags, UNRESERVED] if is_unreserved else found.flags
        python = self.case.workspace.environment.version
        machine = replace(describe_host(found.machine), python=python)
        self.ending = replace(found, flags=flags, machine=machine)

    def _end_processes(self) -> None:
        if group := self._group:
            self._group = None
            group.end()
            self.log, self.held_bytes = group.log.text(), 0.0


class SelfStartingTask(Task):
    """A task whose rounds need a kind of `Rival` of their own, or a build."""

    @abstractmethod
    def rival(self, request: Request, seat: Seat) -> Rival: ...

    def make_its_build(self, case: Case, site: Site, say: Callable[[str], None]) -> object:
        """Builds the program, unless its build is current."""
        return None


def rival_for(request: Request, seat: Seat) -> Rival:
    task = request.case.task
    return task.rival(request, seat) if isinstance(task, SelfStartingTask) else Rival(request, seat)
