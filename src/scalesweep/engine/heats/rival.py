"""One round of one point, as its supervisor sees it."""

import os
import pickle
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from scalesweep.engine.heats import launch
from scalesweep.engine.heats.disturbance import Counters
from scalesweep.engine.heats.endings import may_be_the_rivals_fault, outcome
from scalesweep.engine.heats.processes import ProcessGroup
from scalesweep.engine.heats.series import Series
from scalesweep.engine.machine import describe_host, memory_limit_bytes
from scalesweep.model.commands import CommandRun
from scalesweep.model.contests import Request
from scalesweep.model.rounds import STOPPED_EARLY, UNRESERVED, Measurement
from scalesweep.store.codec import from_json
from scalesweep.store.format import RESULTS
from scalesweep.targets.command.builds import Built
from scalesweep.targets.command.printed import ending
from scalesweep.wording import byte_count, number
from scalesweep.worker.command.runs import output_so_far
from scalesweep.worker.protocol import (
    CannotStore,
    Finish,
    Message,
    Order,
    Overwrites,
    Phase,
    Ran,
    Ready,
    Samples,
    TakeTurn,
    decode,
    encode,
)

POLL_SECONDS = 0.1
_PARENT = os.getppid()
Reply = TypeVar("Reply", bound=Ready | Samples | Ran)


class JobFailure(Exception):
    """Not the point's fault, so nothing is stored and the next run tries again."""


class Rival:
    """While it works, its rivals are stopped. Only its own time counts toward its timeout."""

    def __init__(
        self, request: Request, on_cluster: bool, heat: Sequence["Rival"], room: float
    ) -> None:
        """`heat` grows as rivals are seated. All of them together must stay within `room`."""
        self.request, self.case, self._heat, self._room = request, request.case, heat, room
        self.memory_limit = memory_limit_bytes(self.case.limits)
        self.started = datetime.now(UTC).isoformat(timespec="seconds")
        self.series = Series()
        self.ending: Measurement | None = None
        """Set once its processes are gone."""
        self.crowded_out_by = 0
        """If it ended for want of what its rivals held: how many of them there were."""
        self.wall_seconds = self.sample_seconds = 0.0
        self.peak_bytes = self.held_bytes = self.device_share = self._largest_sum = 0.0
        self.overwritten: set[str] = set()
        self._cpus: list[int] = []
        self.log = ""
        (RESULTS / ".partial").mkdir(parents=True, exist_ok=True)
        self.scratch = Path(tempfile.mkdtemp(dir=RESULTS / ".partial")).absolute()
        self.started_ns = self.scratch.stat().st_mtime_ns
        """By the file system's clock."""
        self._by_srun = launch.uses_srun(self.case.allocation, on_cluster)
        self._group: ProcessGroup | None = None
        self._phase, self._built = "starting", Built()
        self._is_unreserved = on_cluster and not launch.is_under_slurm()

    @property
    def is_sound(self) -> bool:
        return self.ending is None or self.ending.status == "ok"

    @property
    def pid(self) -> int:
        """Of its first process."""
        assert self._group is not None
        return self._group.members[0].pid

    def prepare(self, in_a_heat: bool, built: Built) -> None:
        case, allocation, self._built = self.case, self.case.allocation, built
        if built.failure:
            self.log, self.ending = built.log, Measurement(status="error", message=built.failure)
            return
        nodes = allocation.nodes if self._by_srun else 1
        needed = 0 if allocation.gpus else case.least_memory_bytes / nodes
        if needed > self.memory_limit:
            self.log = (
                f"Needs at least {byte_count(needed)}, and the limit is "
                f"{byte_count(self.memory_limit)}, so it was not started. Raise memory_gb or "
                "choose a smaller size."
            )
            self.ending = Measurement(status="out_of_memory", message=self.log)
            return
        address = launch.coordinator(allocation, self._by_srun)
        order = Order(
            request=self.request,
            on_cluster=self._by_srun,
            in_a_heat=in_a_heat,
            coordinator=address,
            built=built.folder,
        )
        (self.scratch / "order").write_bytes(pickle.dumps(order))
        self._stop_the_others()
        self._group = ProcessGroup(
            launch.commands(case, self.scratch, self._by_srun),
            launch.environment(case, self.memory_limit, self._by_srun),
            case.working_directory,
        )
        if ready := self._run_until(Ready):
            self._cpus, self.sample_seconds = ready.cpus, ready.sample_seconds
            self.held_bytes, self.device_share = self._group.memory_bytes(), ready.device_share
            self.peak_bytes = max(self.peak_bytes, self.held_bytes, ready.peak_bytes)

    def take_turn(self, seconds: float, lead_in: int) -> None:
        assert self._group is not None
        self._stop_the_others()
        before = Counters(self._group.processes, self._cpus)
        kind: type[Samples | Ran] = Ran if self.case.program else Samples
        reply = self._run_until(kind, TakeTurn(seconds, lead_in))
        if reply is None:
            return
        after = Counters(self._group.processes, self._cpus)
        disturbance = after.since(before)
        if self.case.program:
            self.series.threads.look_away()
        else:
            self.series.threads.add(before.threads, after.threads, disturbance.wall, self.pid)
        if isinstance(reply, Ran):
            self.series.keep(
                CommandRun(wall_seconds=reply.wall_seconds, output=reply.output, files=reply.files)
            )
            disturbance = disturbance.of_a_run(reply.wait_seconds, sees_all=not self._by_srun)
            reply = Samples([reply.wall_seconds], [reply.wall_seconds], calls=1)
        assert isinstance(reply, Samples)
        self.series.add(reply, disturbance)

    def finish(self) -> None:
        self._run_until(None, Finish())

    def clashes(self) -> list["Rival"]:
        """The rivals that overwrite a file that this one overwrites too."""
        return [rival for rival in self._company() if rival.overwritten & self.overwritten]

    def discard(self) -> None:
        """Ends what still runs, and deletes the arrays."""
        self._end_processes()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _run_until(self, kind: type[Reply] | None, command: Message | None = None) -> Reply | None:
        """The awaited reply, or None if the processes ended first."""
        group, started, before = self._group, time.monotonic(), self.wall_seconds
        assert group is not None
        self._stop_the_others()
        group.resume()
        if command:
            group.send(encode(command))
        while self.ending is None:
            codes = group.exit_codes()  # Before reading, so that no last words are missed.
            messages = self._receive(group)
            self.wall_seconds = before + time.monotonic() - started
            if command is None and self.clashes():
                self._end(Measurement(status="error"))  # It may be waiting for that file's lock.
                return None
            for message in messages:
                if kind and isinstance(message, kind):
                    return message
            if not messages:
                if kind is Ran and not self._by_srun:
                    self.series.threads.glimpse(group.processes, self.pid)
                self._look(group, codes)
        return None

    def _company(self) -> list["Rival"]:
        return [rival for rival in self._heat if rival is not self and rival.ending is None]

    def _stop_the_others(self) -> None:
        for rival in self._company():
            if rival._group:
                rival._group.stop()

    def _receive(self, group: ProcessGroup) -> list[Message]:
        messages: list[Message] = []
        for line in group.receive(POLL_SECONDS):
            message = decode(line)
            if message is None:
                group.log.add(line + b"\n")
            elif isinstance(message, CannotStore):
                raise JobFailure(message.reason)
            elif isinstance(message, Phase):
                self._phase = message.name
            elif isinstance(message, Overwrites):
                self.overwritten.add(message.path)
            else:
                messages.append(message)
        return messages

    def _look(self, group: ProcessGroup, codes: list[int | None]) -> None:
        """Ends the round if all its processes have ended, one has failed, or a limit is passed."""
        if os.getppid() != _PARENT:
            raise JobFailure("The workflow has ended.")
        if any(codes) or None not in codes:
            self._end(self._reported(codes))
        elif self._is_past_its_memory(group):
            self._end(self._out_of_memory(self._phase))
        elif self.wall_seconds > (timeout := self.case.limits.timeout):
            message = (
                f"Stopped after {number(timeout)} s, while {self._phase}. Raise measure.timeout."
            )
            if self.case.program:
                printed = output_so_far(self.scratch)
                group.log.add(printed.encode())
                message += f" {ending(printed)}"
            elif self._company():
                message += (
                    " If it waits for a lock that other settings hold, set measure.paired: false."
                )
            self._end(Measurement(status="timeout", message=message))
        elif self.request.patience and self.wall_seconds > self.request.patience:
            message = (
                f"The search stopped it after {number(self.request.patience)} s, while "
                f"{self._phase}, since the leader's whole round takes a tenth of that or less."
            )
            self._end(Measurement(status="timeout", message=message, flags=[STOPPED_EARLY]))

    def _is_past_its_memory(self, group: ProcessGroup) -> bool:
        limit, company = self.memory_limit, self._company()
        if company:
            limit = min(limit, self._room - sum(rival.held_bytes for rival in company))
        used = group.memory_bytes()
        self.peak_bytes = max(self.peak_bytes, used)
        if self.case.program and self._cpus:
            self._largest_sum = max(self._largest_sum, used - group.own_memory_bytes())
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
        return Measurement(status="out_of_memory", message=message)

    def _end(self, found: Measurement) -> None:
        self._end_processes()
        if may_be_the_rivals_fault(found):
            self.crowded_out_by = len(self._company())
        if self.case.program:
            found = self._of_a_command(found)
        flags = [*found.flags, UNRESERVED] if self._is_unreserved else found.flags
        self.ending = replace(found, flags=flags, machine=describe_host(found.machine))

    def _of_a_command(self, found: Measurement) -> Measurement:
        """The sum over its processes is known only from here, less the idle worker's share."""
        built = self._built
        peak_mb = max(found.peak_memory_mb or 0, self._largest_sum / 1e6)
        return replace(
            found,
            compile_seconds=built.seconds,
            peak_memory_mb=peak_mb or None,
            machine=replace(found.machine, compiler=built.compiler, modules=built.modules),
        )

    def _end_processes(self) -> None:
        if group := self._group:
            self._group = None
            group.end()
            self.log = group.log.text()
