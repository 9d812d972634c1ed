"""The process that runs a command for one round, a run in each turn. It speaks as `worker` does."""

import os
import pickle
import shutil
import signal
import sys
import traceback
from collections import Counter
from dataclasses import replace
from pathlib import Path

from scalesweep.engine import machine
from scalesweep.engine.heats.endings import OUTSIDE_SIGNALS
from scalesweep.interface import Skip
from scalesweep.model.commands import LAUNCH, OUT, CommandRun
from scalesweep.model.rounds import Machine, Measurement, ResourceUsage
from scalesweep.store.format import explain_write_error
from scalesweep.targets.command.printed import ending
from scalesweep.worker.command import mpi
from scalesweep.worker.command.placeholders import fill_text, names_in, paths_in, words_of
from scalesweep.worker.command.runs import run_once
from scalesweep.worker.command.shell import Ended, Failed
from scalesweep.worker.counters import EventCounters
from scalesweep.worker.function.runtimes.host import HostLibraries
from scalesweep.worker.protocol import (
    CannotStore,
    Channel,
    Order,
    Phase,
    Ran,
    Ready,
    TakeTurn,
    leave_report,
)
from scalesweep.worker.resource_usage import Tally
from scalesweep.worker.tracing import FileWatcher

WARM_UP_BELOW = 1.0
"""A first run of fewer seconds is not counted. In a longer one, cold caches hardly matter."""
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)


class CommandWorker:
    def __init__(self, order: Order, scratch: Path, channel: Channel) -> None:
        self._order, self._scratch, self._channel = order, scratch, channel
        self._case, self._allocation = order.case, order.case.allocation
        assert self._case.program is not None
        self._program = self._case.program
        self._values = {**self._case.point.parameters, OUT: order.built}
        self._files, self._notes = FileWatcher(scratch), scratch / "ranks"
        self._environment = dict(os.environ)
        self._machine = Machine(nodes=self._allocation.nodes, processes=self._allocation.ranks or 1)
        self._runs: list[Ended] = []
        self._counters, self._counted = EventCounters(), Counter[str]()
        self._last_output, self._peak_bytes = "", 0.0

    def measure(self) -> Measurement:
        try:
            found = self._take_turns(self._set_up())
        except Skip as error:
            found = Measurement(status="skipped", message=str(error))
        except (Failed, ValueError) as error:
            traceback.print_exception(error)
            found = Measurement(status="error", message=str(error))
        print(self._last_output, file=sys.stderr)
        return replace(found, machine=self._machine)

    def _set_up(self) -> list[int]:
        case, allocation = self._case, self._allocation
        cpus = machine.take_cpus(allocation.cores_per_node, case.identity.placement, 0, 1)
        self._environment |= HostLibraries().environment(case, allocation.threads, self._scratch)
        variables = self._environment | case.identity.env
        path = fill_text(variables.get("PATH", ""), self._values)
        words = self._named_paths()
        programs = [found for word in words if (found := shutil.which(word, path=path))]
        self._files.note_named([*programs, *words])
        if allocation.ranks:
            self._environment = mpi.ENVIRONMENT | self._environment
        if LAUNCH in names_in(self._program.command):
            self._values[LAUNCH] = self._launch(cpus, mpi.library_of(programs), variables, path)
        recorded = machine.runtime_variables(variables)
        self._machine = replace(self._machine, cpus_used=cpus, environment=recorded)
        return cpus

    def _named_paths(self) -> list[str]:
        return paths_in(self._program.command, self._values, self._environment | self._program.env)

    def _launch(
        self, cpus: list[int], library: str | None, variables: dict[str, str], path: str
    ) -> list[str]:
        if self._program.launcher is not None:
            counts = {
                "nodes": self._allocation.nodes,
                "ranks_per_node": self._allocation.ranks_per_node,
            }
            return words_of(self._program.launcher, counts | self._values)
        if self._order.on_cluster:
            launcher = mpi.srun(self._allocation, library, variables)
        else:
            launcher = mpi.mpiexec(self._allocation, library, path)
        return launcher + mpi.pinning(cpus, self._allocation.threads, self._notes)

    def _take_turns(self, cpus: list[int]) -> Measurement:
        self._channel.send(Phase("running"))
        self._channel.send(Ready(cpus=cpus, sample_seconds=0, peak_bytes=0, device_share=0))
        while isinstance(self._channel.receive(), TakeTurn):
            run, ended = self._run()
            may_be_cold = not self._runs and not self._case.identity.once
            if may_be_cold and not ended.code and ended.wall_seconds < WARM_UP_BELOW:
                run, ended = self._run()
            if ended.code:
                # It may have failed for want of a file, and must run again once that is there.
                self._files.note_named(self._named_paths(), missing=True)
                return _failure(ended.code, run.output)
            self._runs.append(ended)
            self._counted.update(self._counters.since_the_start())
            self._channel.send(Ran(**vars(run), wait_seconds=ended.wait_seconds))
        usage = self._usage()
        return Measurement(
            status="ok",
            calls_per_sample=1,
            cpu_ratio=usage.cpu_seconds / usage.wall_seconds if usage else None,
            usage=usage,
            peak_memory_mb=self._peak_bytes / 1e6 or None,
        )

    def _usage(self) -> ResourceUsage | None:
        """The ranks that srun starts are no children of this process."""
        if not self._runs or (self._order.on_cluster and self._allocation.ranks):
            return None
        tally = Tally()
        for ended in self._runs:
            tally.add(ended.usage)
        usage = tally.usage(len(self._runs), sum(ended.wall_seconds for ended in self._runs))
        return replace(usage, counters=dict(self._counted))

    def _run(self) -> tuple[CommandRun, Ended]:
        self._counters.start()
        run, ended = run_once(self._program, self._values, self._environment, self._scratch)
        ranks, of_the_ranks = mpi.read_notes(self._notes)
        # Linux counts the memory of this process, from which the shell starts, as the program's.
        is_telling = ended.peak_bytes > machine.process_memory_mb("VmHWM") * 1e6
        peaks = [self._peak_bytes, of_the_ranks, ended.peak_bytes if is_telling else 0]
        self._last_output, self._peak_bytes = run.output, max(peaks)
        self._machine = replace(self._machine, ranks=ranks)
        return run, ended


def _failure(code: int, output: str) -> Measurement:
    """The shell passes a signal on as 128 plus its number."""
    number = -code if code < 0 else code - 128
    if number in _CRASHES or (code < 0 and number in list(signal.Signals)):
        message = f"Killed by {signal.Signals(number).name}. {ending(output)}"
        return Measurement(status="crashed", message=message, interrupted=number in OUTSIDE_SIGNALS)
    return Measurement(status="error", message=f"Exit code {code}. {ending(output)}")


def main() -> None:
    channel, scratch = Channel(), Path(sys.argv[1]).absolute()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    machine.be_first_to_go()
    order = pickle.loads((scratch / "order").read_bytes())
    try:
        found = CommandWorker(order, scratch, channel).measure()
        leave_report(found, scratch, 0)
    except OSError as error:
        channel.send(CannotStore(explain_write_error(error)))
        sys.exit(1)
    sys.exit(0 if found.status == "ok" else 1)


if __name__ == "__main__":
    main()
