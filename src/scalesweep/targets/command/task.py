"""A point of a command, as the engine builds, starts and watches it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from scalesweep.core.contests import USUAL_MEMORY_GB, Case, Request
from scalesweep.core.points import TracedDependencies
from scalesweep.core.report import Status
from scalesweep.core.rounds import CommandRun, Measurement
from scalesweep.core.workspaces import Stray
from scalesweep.engine.guard import edited_meanwhile
from scalesweep.engine.heats.disturbance import Counters
from scalesweep.engine.heats.processes import ProcessGroup
from scalesweep.engine.heats.rival import Rival, Seat, SelfStartingTask
from scalesweep.engine.heats.site import Site
from scalesweep.identity.dependencies import Circumstances
from scalesweep.identity.generations import BuiltTask
from scalesweep.identity.places import Places, is_below
from scalesweep.identity.present import Present
from scalesweep.identity.traces import FileTrace
from scalesweep.identity.variables import read_by_files
from scalesweep.targets.command.builds import IN_OUT, Build, Builds, Built, current_build
from scalesweep.worker.command.program import Program, Ran
from scalesweep.worker.command.runs import output_so_far
from scalesweep.worker.command.shell import ending
from scalesweep.worker.protocol import Message, Samples

_USUAL_GB_PER_CORE = 1


@dataclass(frozen=True)
class CommandTask(SelfStartingTask, BuiltTask):
    worker = "scalesweep.worker.command.round:CommandWorker"
    holds_memory = runs_python = False

    program: Program
    build: Build | None

    def for_the_worker(self) -> dict[str, Any]:
        return {"program": vars(self.program)}

    def rival(self, request: Request, seat: Seat) -> Rival:
        built = self.make_its_build(request.case, seat.site, seat.say)
        return CommandRival(request, seat, self.program, built)

    @property
    def build_key(self) -> str | None:
        return self.build.key if self.build else None

    @property
    def may_start_python(self) -> bool:
        return bool(re.search(r"python|pytest|\.py\b", self.program.command))

    def make_its_build(self, case: Case, site: Site, say: Callable[[str], None]) -> Built:
        return site.shared(Builds).ensure(self.build, case, site, say) if self.build else Built()

    def products(self, case: Case, present: Present, processor: str) -> dict[str, str] | None:
        built = self.build and current_build(self.build, case, present, processor)
        return built.products if built else None

    def usual_memory_gb(self, case: Case) -> float:
        return max(USUAL_MEMORY_GB, _USUAL_GB_PER_CORE * case.allocation.cores_per_node)


class CommandRival(Rival):
    """Its worker only waits. What is measured are that one's children, which end with each run."""

    def __init__(self, request: Request, seat: Seat, program: Program, built: Built) -> None:
        super().__init__(request, seat)
        self._program, self._built = program, built

    def prepare(self, in_a_heat: bool) -> None:
        if self._built.failure:
            self.log = self._built.log
            self.ending = Measurement(status=Status.ERROR, message=self._built.failure)
        else:
            super().prepare(in_a_heat)

    @property
    def is_warming_up(self) -> bool:
        return not len(self.series)

    def task(self) -> dict[str, Any]:
        return super().task() | {"built": self._built.folder}

    def variables(self) -> dict[str, str]:
        """The sweep's own are the program's, not the worker's."""
        return {}

    def add_turn(self, reply: Message, before: Counters, after: Counters) -> None:
        assert isinstance(reply, Ran)
        self.series.threads.look_away()
        self.series.keep(
            CommandRun(
                wall_seconds=reply.wall_seconds,
                output=reply.output,
                files=reply.files,
                code=reply.code,
            )
        )
        disturbance = after.since(before).of_a_run(reply.wait_seconds, sees_all=not self.by_srun)
        self.series.add(Samples([reply.wall_seconds], [reply.wall_seconds], calls=1), disturbance)
        self.slowed_share = max(self.slowed_share, reply.slowed_share)

    def watch(self, group: ProcessGroup, is_in_a_turn: bool) -> None:
        if is_in_a_turn and not self.by_srun:
            self.series.threads.glimpse(group.processes, self.pid)

    def hint_at_a_timeout(self, group: ProcessGroup) -> str:
        printed = output_so_far(self.scratch)
        group.log.add(printed.encode())
        return ending(printed)

    def could_suffer_from(self, rival: Rival, found: Measurement) -> bool:
        """Runs never overlap, so only what an earlier one has left can do harm."""
        return len(rival.series) > 0 and found.status != Status.TIMEOUT

    def completed(self, found: Measurement) -> Measurement:
        built = self._built
        return replace(
            found,
            compile_seconds=built.seconds,
            machine=replace(found.machine, compiler=built.compiler, modules=built.modules),
        )

    def circumstances(self, usual: Circumstances, trace: FileTrace) -> Circumstances:
        program, products = self._program, self._products()
        used = [path for path in trace.found if path in products]
        return replace(
            usual,
            lines=[*program.lines, program.launcher or ""],
            shared={*usual.shared, *products},
            named={*self._built.variables, *read_by_files(used, has_children=True)},
        )

    def _products(self) -> dict[str, str]:
        """Their names, by path."""
        places = Places.of(self.case.workspace)
        return {self._built.path_of(name, places): name for name in self._built.products}

    def with_its_build(
        self, traced: TracedDependencies, trace: FileTrace, present: Present
    ) -> TracedDependencies:
        if (built := self._built).traced is None:
            return traced
        products = self._products()
        paths = [at for path in trace.found for at in (path, *trace.paths[path].targets)]
        used = {products[path] for path in paths if path in products and not trace.is_own(path)}
        for path, seen in trace.paths.items() if built.folder else ():
            has_searched = not seen.stamp or seen.is_listed
            if has_searched and is_below(path, built.folder) and not trace.is_own(path):
                used.add(IN_OUT)
        traced = replace(
            traced,
            build=built.traced,
            products={name: built.products[name] for name in sorted(used)},
            unseen=traced.unseen or built.traced.unseen,
        )
        self.require_its_own_build(traced, present)
        return traced

    def require_its_own_build(self, traced: TracedDependencies, present: Present) -> None:
        is_alike = traced.products.items() <= self._built.products.items()
        if (
            traced.build
            and not is_alike
            and (edited := present.changes(traced.build, self.case.shell))
        ):
            raise Stray(edited_meanwhile(min(edited)))
        if name := self._built.replaced_among(list(traced.products), present):
            raise Stray(
                f"It uses {name}, which another build has replaced since its own. Let the build "
                "put that file into {out}, and use it from there."
            )
