"""A point of a command, as the engine builds, starts and watches it."""

from dataclasses import dataclass, replace
from typing import Any

from scalesweep.engine.heats.disturbance import Counters
from scalesweep.engine.heats.processes import ProcessGroup
from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.heats.site import Seat
from scalesweep.model.contests import Case, Request
from scalesweep.model.rounds import Measurement
from scalesweep.model.transcripts import CommandRun
from scalesweep.store.digests import digest
from scalesweep.targets.base import USUAL_MEMORY_GB, Task
from scalesweep.targets.command.builds import Build, Builds, Built
from scalesweep.worker.command.program import Program, Ran
from scalesweep.worker.command.runs import output_so_far
from scalesweep.worker.command.shell import ending
from scalesweep.worker.protocol import Message, Samples
from scalesweep.worker.report import Status

_USUAL_GB_PER_CORE = 1


@dataclass(frozen=True)
class CommandTask(Task):
    worker = "scalesweep.worker.command.round:CommandWorker"
    holds_memory = runs_python = False

    program: Program
    build: Build | None

    def for_the_worker(self) -> dict[str, Any]:
        return {"program": vars(self.program)}

    def rival(self, request: Request, seat: Seat) -> Rival:
        built = Built()
        if self.build:
            built = seat.site.shared(Builds).ensure(self.build, request.case, seat.say)
        return CommandRival(request, seat, built)

    @property
    def build_key(self) -> str | None:
        return self.build.key if self.build else None

    def marked(self, mark: str) -> Task:
        build = self.build and replace(self.build, key=digest([self.build.key, mark]))
        return replace(self, build=build)

    def usual_memory_gb(self, case: Case) -> float:
        return max(USUAL_MEMORY_GB, _USUAL_GB_PER_CORE * case.allocation.cores_per_node)


class CommandRival(Rival):
    """Its worker only waits. What is measured are that one's children, which end with each run."""

    def __init__(self, request: Request, seat: Seat, built: Built) -> None:
        super().__init__(request, seat)
        self._built, self._largest_sum = built, 0.0

    def prepare(self, in_a_heat: bool) -> None:
        if self._built.failure:
            self.log = self._built.log
            self.ending = Measurement(status=Status.ERROR, message=self._built.failure)
        else:
            super().prepare(in_a_heat)

    def task(self) -> dict[str, Any]:
        return super().task() | {"built": self._built.folder}

    def variables(self) -> dict[str, str]:
        """The sweep's own are the program's, not the worker's."""
        return {}

    def add_turn(self, reply: Message, before: Counters, after: Counters) -> None:
        assert isinstance(reply, Ran)
        self.series.threads.look_away()
        self.series.keep(
            CommandRun(wall_seconds=reply.wall_seconds, output=reply.output, files=reply.files)
        )
        disturbance = after.since(before).of_a_run(reply.wait_seconds, sees_all=not self.by_srun)
        self.series.add(Samples([reply.wall_seconds], [reply.wall_seconds], calls=1), disturbance)

    def watch(self, group: ProcessGroup, used_bytes: float, is_in_a_turn: bool) -> None:
        if is_in_a_turn and not self.by_srun:
            self.series.threads.glimpse(group.processes, self.pid)
        if self.cpus:
            self._largest_sum = max(self._largest_sum, used_bytes - group.own_memory_bytes())

    def hint_at_a_timeout(self, group: ProcessGroup) -> str:
        printed = output_so_far(self.scratch)
        group.log.add(printed.encode())
        return ending(printed)

    def could_suffer_from(self, rival: Rival, found: Measurement) -> bool:
        """Runs never overlap, so only what an earlier one has left can do harm."""
        return len(rival.series) > 0 and found.status != Status.TIMEOUT

    def completed(self, found: Measurement) -> Measurement:
        """The sum over its processes is known only from here, less the idle worker's share."""
        built = self._built
        return replace(
            found,
            compile_seconds=built.seconds,
            peak_memory_mb=max(found.peak_memory_mb or 0, self._largest_sum / 1e6) or None,
            machine=replace(found.machine, compiler=built.compiler, modules=built.modules),
        )
