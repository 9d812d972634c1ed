"""A round of a command: a run in each turn. If the round is traced, only its first run is."""

import os
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from scalesweep.core.placeholders import fill_line, fill_text, names_in, paths_in
from scalesweep.core.report import OUTSIDE_SIGNALS, Flaw, Machine, Report, ResourceUsage, Status
from scalesweep.interface import Skip
from scalesweep.worker import host
from scalesweep.worker.background import least_work
from scalesweep.worker.cold import Evictor
from scalesweep.worker.command.edits import Edits
from scalesweep.worker.command.launching import Launcher
from scalesweep.worker.command.program import LAUNCH, OUT, Program, Ran
from scalesweep.worker.command.runs import run_once, run_untimed
from scalesweep.worker.command.shell import Ended, Failed, ending, run_script
from scalesweep.worker.function.runtimes.host import HostLibraries
from scalesweep.worker.protocol import (
    Channel,
    Checked,
    Finish,
    Order,
    Phase,
    Ready,
    Rehearse,
    Rehearsed,
    TakeTurn,
)
from scalesweep.worker.resource_usage import Tally
from scalesweep.worker.round import Worker
from scalesweep.worker.tracing import TOLERATED_SHARE
from scalesweep.worker.tracing.crashes import CRASHES, Crashes
from scalesweep.worker.tracing.log import seconds_lost_in
from scalesweep.worker.tracing.tracer import Tracer

WARM_UP_BELOW = 1.0
"""A first run of fewer seconds is not counted. In a longer one, cold caches hardly matter."""


class CommandWorker(Worker):
    def __init__(self, order: Order, rank: int, scratch: Path, channel: Channel) -> None:
        super().__init__(order, rank, scratch, channel)
        self._program, self._allocation = Program(**order.task["program"]), order.allocation
        self._values = {**order.parameters, OUT: order.task["built"]}
        self._tracer = Tracer(str(scratch)) if order.is_traced else None
        self._traces_the_next_run, self._crashes = order.is_traced, Crashes()
        if self._tracer:
            self._tracer.observer.before_a_start = self._crashes.watch
        self._launcher = Launcher(order, self._program, host.available_cpus(), scratch / "ranks")
        self._environment = dict(os.environ)
        self._machine = Machine(nodes=self._allocation.nodes, processes=self._allocation.ranks or 1)
        self._runs: list[Ended] = []
        self._counted = Counter[str]()
        self._last_output, self._peak_bytes = "", 0.0
        self._evict: Evictor | None = None

    def measure(self) -> None:
        try:
            cpus = self._set_up()
            self._run_untimed("setup", self._program.setup)
            try:
                self.found = self._take_turns(cpus)
            finally:
                self._run_untimed("cleanup", self._program.cleanup)
        except Skip as error:
            self.found = Report(status=Status.SKIPPED, message=str(error))
        except (Failed, ValueError) as error:
            traceback.print_exception(error)
            self.found = Report(status=Status.ERROR, message=str(error))
        print(self._last_output, file=sys.stderr)
        if (placement := self._launcher.placement) and placement.notes:
            nodes = self._machine.nodes if self.order.on_cluster else len(placement.nodes)
            self._machine = replace(self._machine, ranks=placement.ranks, nodes=nodes)
        self.note_machine(self._machine)

    def _set_up(self) -> list[int]:
        order, allocation = self.order, self._allocation
        cpus = host.take_cpus(allocation.cores_per_node, order.placement, 0, 1)
        self._evict = Evictor(cpus) if order.is_cold else None
        self._environment |= HostLibraries().environment(order, allocation.threads, self.scratch)
        variables = self._environment | order.env
        path = fill_text(variables.get("PATH", ""), self._values)
        words = self._named_paths()
        programs = [found for word in words if (found := shutil.which(word, path=path))]
        if allocation.ranks:
            self._environment = self._launcher.environment(variables) | self._environment
        if LAUNCH in names_in(self._program.command):
            self._launcher.choose(cpus, programs, self._values, variables, path)
        recorded = host.runtime_variables(variables)
        self._machine = replace(self._machine, cpus_used=cpus, environment=recorded)
        return cpus

    def _run_untimed(self, key: str, line: str) -> None:
        own = {name: fill_text(text, self._values) for name, text in self._program.env.items()}
        shell = partial(run_script, tracer=self._tracer, is_traced=self.order.is_traced)
        run_untimed(
            key, fill_line(line, self._values), self._environment | own, self.scratch, shell
        )

    def _named_paths(self) -> list[str]:
        program, variables = self._program, self._environment | self._program.env
        return [path for line in program.lines for path in paths_in(line, self._values, variables)]

    def _take_turns(self, cpus: list[int]) -> Report:
        self.tell(Phase("running"))
        self.tell(Ready(pid=os.getpid(), cpus=cpus, sample_seconds=0, peak_bytes=0, device_share=0))
        first_seconds, left_running = None, []
        may_edit = self.order.is_traced and not (self.order.once or self._program.before)
        edits = Edits(self._named_paths() if may_edit else [])
        while isinstance(command := self.channel.receive(), TakeTurn):
            run, ended = self._run()
            untimed = self._program.warmup if self.order.is_first and not self._runs else 0
            if not self._runs and not self.order.once:
                edits.after_the_first_run()
                first_seconds = ended.wall_seconds * max(0.0, 1 - run.slowed_share)
                is_slowed = run.slowed_share > TOLERATED_SHARE
                untimed = max(untimed, first_seconds < WARM_UP_BELOW or is_slowed)
            while untimed and not ended.has_failed:
                (run, ended), untimed = self._run(), untimed - 1
            left_running.append(
                run.background_seconds >= least_work(run.wall_seconds, self.order.once)
            )
            if ended.has_failed:
                return _failure(ended, run.output)
            self._runs.append(ended)
            self._counted.update(self.counters.since_the_start())
            if len(self._runs) == 2:
                edits.note_those_that_stayed(self.scratch)
            self.tell(run)
        usage = self._usage()
        report = Report(
            status=Status.OK,
            calls_per_sample=1,
            first_call_seconds=first_seconds,
            flaws={Flaw.BACKGROUND: ""} if 2 * sum(left_running) > len(left_running) else {},
            warnings=self._launcher.warnings,
            cpu_ratio=usage.cpu_seconds / usage.wall_seconds if usage else None,
            usage=usage,
            peak_memory_mb=max(self._peak_bytes, self._launcher.peak_bytes) / 1e6 or None,
        )
        if isinstance(command, Finish) and command.is_profiled:
            self.tell(Checked())
            command = self.channel.receive()
        while isinstance(command, Rehearse):
            self.tell(self._rehearse(command.seconds))
            command = self.channel.receive()
        return report

    def _rehearse(self, seconds: float) -> Rehearsed:
        """A run that fails under a profiler spoils the profile, and not the round."""
        runs, began = list[Ended](), time.perf_counter()
        while not runs or time.perf_counter() - began + runs[-1].wall_seconds / 2 < seconds:
            runs.append(self._run()[1])
            if runs[-1].has_failed:
                return Rehearsed(windows=[], calls=0)
        windows = [(run.started, run.started + run.wall_seconds) for run in runs]
        return Rehearsed(windows=windows, calls=len(runs))

    def _usage(self) -> ResourceUsage | None:
        """The ranks that srun starts are no children of this process."""
        if not self._runs or (self.order.on_cluster and self._allocation.ranks):
            return None
        tally = Tally()
        for ended in self._runs:
            tally.add(ended.usage)
        usage = tally.usage(len(self._runs), sum(ended.wall_seconds for ended in self._runs))
        return replace(usage, counters=dict(self._counted))

    def _run(self) -> tuple[Ran, Ended]:
        is_traced = self._traces_the_next_run
        if LAUNCH in names_in(self._program.command):
            run, ended = self._launcher.run(self._run_once, self.scratch if is_traced else None)
        else:
            run, ended = self._run_once(None)
        self._traces_the_next_run, lost, tally = False, ended.seconds_lost, Tally()
        if self._tracer and is_traced and not self._tracer.obstacle:
            tally.add(ended.usage)
            lost += seconds_lost_in(self.scratch, apart_from=self._tracer.cost_file)
        return replace(run, slowed_share=tally.slowed_share(lost, ended.wall_seconds)), ended

    def _run_once(self, launch: list[str] | None) -> tuple[Ran, Ended]:
        values = self._values if launch is None else self._values | {LAUNCH: launch}
        self.counters.start()
        shell = partial(run_script, tracer=self._tracer, is_traced=self._traces_the_next_run)
        run, ended = run_once(
            self._program, values, self._environment, self.scratch, self._evict, shell
        )
        crashes = [c for c in self._crashes.take_codes() if c not in self._program.exit_codes]
        if crashes and not ended.has_failed:
            ended = replace(ended, code=crashes[0], has_failed=True, is_of_a_stage=True)
        self._peak_bytes = max(self._peak_bytes, ended.peak_bytes)
        self._last_output = run.output
        return run, ended


def _failure(ended: Ended, output: str) -> Report:
    """The shell passes a signal on as 128 plus its number."""
    code, where = ended.code, " in an early stage of a pipe, or in a job" * ended.is_of_a_stage
    number = -code if code < 0 else code - 128
    if number in CRASHES or (code < 0 and number in list(signal.Signals)):
        message = f"Killed by {signal.Signals(number).name}{where}. {ending(output)}"
        status = Status.ERROR if ended.is_of_a_stage else Status.CRASHED
        return Report(status=status, message=message, interrupted=number in OUTSIDE_SIGNALS)
    remedy = " If that is no failure, write `{ STAGE || true; }`." * ended.is_of_a_stage
    return Report(status=Status.ERROR, message=f"Exit code {code}{where}.{remedy} {ending(output)}")
