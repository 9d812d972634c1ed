"""A round of a study: prepare, take turns, check, store."""

import gc
import math
import os
import re
import resource
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from scalesweep import interface
from scalesweep.core.report import (
    COMPILED_WHILE_TIMED,
    SLOW_FIRST_CALL,
    Flaw,
    Machine,
    Metric,
    Rank,
    Report,
    Status,
)
from scalesweep.core.wording import number
from scalesweep.interface import Output, Skip, Trial
from scalesweep.worker import host
from scalesweep.worker.arrays import write_arrays
from scalesweep.worker.background import (
    python_threads,
)
from scalesweep.worker.first_call import marking_the_first_call
from scalesweep.worker.function import accelerators
from scalesweep.worker.function.arguments import arguments_for
from scalesweep.worker.function.checks.answers import sketch_of
from scalesweep.worker.function.checks.checker import Checker
from scalesweep.worker.function.checks.expecting import Expectation, share_compiled_code
from scalesweep.worker.function.checks.inputs import Inputs
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.folding import Folding
from scalesweep.worker.function.loading import import_study
from scalesweep.worker.function.runtimes import RUNTIMES
from scalesweep.worker.function.runtimes.base import Team
from scalesweep.worker.function.timing import Sampler, leaving_forks_behind
from scalesweep.worker.function.turns import Turns
from scalesweep.worker.function.warmth import FirstCall, Warmth
from scalesweep.worker.function.xla_programs import KernelsPrograms
from scalesweep.worker.heap import shuffle_the_heap
from scalesweep.worker.protocol import (
    Channel,
    Checked,
    DiskFailure,
    Finish,
    GoOn,
    HeadStart,
    Message,
    Order,
    Phase,
    Ready,
    Rehearse,
    TakeTurn,
    Waiting,
)
from scalesweep.worker.round import Worker
from scalesweep.worker.tracing.inside import Notes, untraced_clock

_MOST_COPIED = 256e6
_SIGNS_OF_NO_MEMORY = re.compile(
    "RESOURCE_EXHAUSTED|MEM_OBJECT_ALLOCATION_FAILURE|OutOfMemoryError|CUDA_ERROR_OUT_OF_MEMORY|"
    r"\bCU[A-Z_]+_ALLOC(ATION)?_FAILED|cudaErrorMemoryAllocation|CUDA error: out of memory|"
    "DefaultCPUAllocator: can't allocate"
)
"""XLA, OpenCL, CUDA, its libraries, CuPy and PyTorch each have their own way to say it."""


class FunctionWorker(Worker):
    """Whatever gives a `Trial` is measured in the same way, so a new kind overrides `load`."""

    collects_garbage = True
    """Within the timed calls."""

    def __init__(self, order: Order, rank: int, scratch: Path, channel: Channel) -> None:
        super().__init__(order, rank, scratch, channel)
        self.team, self._compilations = Team(), Compilations()
        self.notes = Notes(scratch)
        self._started = untraced_clock()
        self._sampler: Sampler | None = None
        self._checker: Checker | None = None
        self._inputs: Inputs | None = None
        self._first_call = FirstCall()
        self._folding: Folding | None = None
        self._is_profiled = False
        self._traffic: dict[str, Metric] = {}
        self._ballast_mb = self._round_seconds = 0.0
        """The memory that is the worker's and not the kernel's, and the time that it has worked."""

    def load(self, threads: int) -> Callable[[], Trial]:
        """Imports what the point needs, and returns the function that prepares it."""
        module = import_study(self.order.task["study"])
        return partial(module.prepare, **arguments_for(module, self.order, threads))

    def measure(self) -> None:
        arrays: dict[str, Output] = {}
        try:
            self.set_up()
            arrays = self.run_trial(len(self.found.machine.cpus_used))
        except DiskFailure:
            raise
        except Exception as error:
            self.found = replace(self.failure(error), machine=self.found.machine)
        variables = host.runtime_variables(os.environ)
        self.note_machine(replace(self.found.machine, environment=variables))
        self.notes.note_packages()
        if arrays:
            self.tell(Phase("storing"))
            write_arrays(self.scratch / "group", arrays, self.rank == 0, self.team.barrier)
            self.team.barrier()
        if self.found.status == Status.OK and not self.order.once:
            self._note_warmth()
        self.stay_for_the_profilers()

    def stay_for_the_profilers(self) -> None:
        """Only if it was asked to, and only once."""
        is_wrong = self.order.is_alone and self.found.error == math.inf
        if self._is_profiled and self.found.status == Status.OK and not is_wrong:
            self.tell(Checked())
            self._rehearse_if_asked(self.channel.receive())
        self._is_profiled = False

    def _rehearse_if_asked(self, command: Message | None) -> Message | None:
        """Returns the command that is then to be carried out."""
        while isinstance(command, Rehearse) and self._sampler:
            from scalesweep.worker.function.rehearsal import rehearse

            self.tell(rehearse(self._sampler, command.seconds))
            command = self.channel.receive()
        return command

    def failure(self, error: Exception) -> Report:
        return _failure(error)

    def _note_warmth(self) -> None:
        if not (self._inputs and self._sampler):
            return
        self.tell(Phase("trying it on fresh inputs"))
        warmth = Warmth(self._inputs, self._sampler, self._compilations, self._first_call)
        self._note_flaw(flaw := warmth.flaw())
        self.found = replace(self.found, kept_seconds=None if flaw else warmth.kept_seconds())
        if factor := warmth.unexplained_factor:
            words = f"Its first call took {number(factor)}× as long as the timed ones."
            self.found = replace(
                self.found, warnings=self.found.warnings | {SLOW_FIRST_CALL: words}
            )
        folding = self._folding if self.order.is_first else None  # Each round folds the same.
        if folding and folding.has_folded_most(self._sampler.call_once):
            self._note_flaw(Flaw.FOLDED)

    def _note_flaw(self, flaw: Flaw | None) -> None:
        self.found = replace(self.found, flaws=self.found.flaws | ({flaw: ""} if flaw else {}))

    def leave(self) -> None:
        self.team.leave()

    def run_trial(self, threads: int) -> dict[str, Output]:
        trial = self.prepare(threads)
        expectation = self.expect(trial)
        self.wait_after(HeadStart.PREPARE)
        self._keep_its_inputs(trial)
        self._checker = Checker(self.order, trial, expectation, self.scratch)
        return self.check(trial, self.take_turns(trial), expectation)

    def wait_after(self, step: HeadStart) -> None:
        if self.order.head_start == step:
            started = untraced_clock()
            self.tell(Waiting(self.found.machine.cpus_used))
            reply = self.channel.receive()
            assert isinstance(reply, GoOn)
            self.order = replace(self.order, rivals_device_share=reply.rivals_device_share)
            self.found = replace(self.found, prepare_seconds=None)  # It may have shared its cores.
            self._started += untraced_clock() - started

    def _keep_its_inputs(self, trial: Trial) -> None:
        may_compile = any(runtime.compiler in sys.modules for runtime in RUNTIMES)
        if self.order.is_alone and (
            may_compile if self.order.once else self.order.looks_for_warmth
        ):
            before = host.process_memory_mb("VmRSS")
            self._inputs = Inputs(trial.run, min(_MOST_COPIED, interface.memory_limit_bytes() / 20))
            self._ballast_mb += max(0.0, host.process_memory_mb("VmRSS") - before)

    def set_up(self) -> None:
        """Takes the point's cores and devices, before any numerical library starts."""
        order, allocation = self.order, self.order.allocation
        on_node = allocation.processes_per_node
        cpus = host.take_cpus(allocation.threads, order.placement, self.rank, on_node)
        if order.lane is not None:
            os.sched_setaffinity(0, [order.lane])
        for runtime in RUNTIMES:
            os.environ.update(runtime.environment(order, len(cpus), self.scratch))
        os.environ.update(order.env)
        self._compilations.watch(RUNTIMES)
        self.notes.watch()
        used = Machine(
            cpus_used=cpus,
            platform=allocation.platform or "cpu",
            devices=allocation.devices,
            simulated_devices=not allocation.gpus and allocation.devices > allocation.processes,
            processes=allocation.processes,
            nodes=allocation.nodes,
            ranks=[Rank(node=host.node_name(), cpus=cpus, gpus=host.visible_gpus())],
        )
        self.note_machine(used)
        for runtime in RUNTIMES:
            self.team = runtime.start(order, self.rank) or self.team
        shuffle_the_heap(order.heap_seed)  # For the arrays that imports make.

    def prepare(self, threads: int) -> Trial:
        self.tell(Phase("preparing"))
        prepare = leaving_forks_behind(lambda: self.load(threads))()
        self.wait_after(HeadStart.IMPORT)
        shuffle_the_heap(self.order.heap_seed)
        baseline_mb, started = host.process_memory_mb("VmRSS"), untraced_clock()
        trial = leaving_forks_behind(prepare)()
        self.found = replace(
            self.found,
            baseline_memory_mb=baseline_mb,
            prepare_seconds=max(0.0, untraced_clock() - started),
        )
        if not isinstance(trial, Trial):
            raise TypeError(f"prepare must return a scalesweep.Trial, not {type(trial).__name__}")
        self.found = replace(
            self.found,
            elements=_count(trial.elements),
            bytes_moved=_count(trial.bytes_moved),
            working_set_bytes=_count(trial.working_set_bytes),
            operations=_count(trial.operations),
        )
        self.notes.note_packages()
        return trial

    def expect(self, trial: Trial) -> Expectation:
        expectation, started = Expectation(trial, self.scratch), time.perf_counter()
        if trial.expected is not None and trial.check is None:
            self.tell(Phase("computing the expected value"))
            leaving_forks_behind(expectation.compute)()
            if not share_compiled_code(trial):
                self._compilations.forget_since(started)
        return expectation

    def take_turns(self, trial: Trial) -> Any:
        """Returns the last call's result."""
        self.tell(Phase("timing"))
        children_before = _children_peak_mb()
        evictor = None
        if self.order.is_cold:
            from scalesweep.worker.cold import Evictor

            evictor = Evictor(self.found.machine.cpus_used)
            self._ballast_mb += evictor.megabytes
        gc.collect()
        host.reset_peak_memory()
        on_cpu = self.order.allocation.platform == "cpu"
        find_drain = (lambda: None) if on_cpu else accelerators.find_drain
        marking = partial(marking_the_first_call, self.scratch)
        sampler = Sampler(trial, self.team, find_drain=find_drain, evict=evictor, marking=marking)
        sampler.collects_garbage = self.collects_garbage
        self._sampler, once = sampler, self.order.once
        turns = Turns(sampler, self.team, self._compilations)
        programs = KernelsPrograms(trial.run)
        sampler.around_the_first_run = programs.noting_the_first_run
        folding = self._folding = Folding(programs)
        compiled_at_first = self._compilations.seconds()
        if not once:
            self._warm_up(sampler, trial)
            sampler.first_call_work -= self._compilations.seconds() - compiled_at_first
        for runtime in RUNTIMES if self.order.compile_cache else ():
            runtime.stop_caching()
        compiled_before = self._compilations.seconds()
        self.counters.start()
        self.tell(self._ready(sampler))
        self._round_seconds = untraced_clock() - self._started
        while isinstance(command := self.channel.receive(), TakeTurn):
            self.tell(turns.take_the_only_one(self._inputs) if once else turns.take(command))
        self._round_seconds += sampler.usage.wall_seconds
        usage = replace(
            sampler.usage,
            compile_seconds=self._compilations.seconds() - compiled_before,
            counters=self.counters.since_the_start(),
            python_threads=max(1, len(python_threads())),
        )
        children_mb = _children_peak_mb() if _children_peak_mb() > children_before else 0.0
        own_mb = host.process_memory_mb("VmHWM") - self._ballast_mb
        (peak_mb,) = self.team.largest([max(own_mb, children_mb)])
        self._note_compiling(trial, sampler, compiled_before)
        self._note_flaw(Flaw.FOLDED if folding.has_folded(sampler.result) else None)
        self._note_flaw(Flaw.BACKGROUND if turns.leave_work else None)
        self.found = replace(
            self.found,
            usage=usage,
            own_clock=trial.seconds is not None,
            call_wall_seconds=sampler.call_wall_seconds,
            calls_per_sample=sampler.calls_per_sample,
            cpu_ratio=sampler.cpu_ratio if math.isfinite(sampler.cpu_ratio) else None,
            peak_memory_mb=peak_mb,
        )
        self.found = accelerators.with_its_device(self.found, self.order, trial.device)
        self.note_machine(self.found.machine)
        self._traffic = programs.traffic(self.order.allocation.devices)
        command = self._rehearse_if_asked(command)
        self._is_profiled = isinstance(command, Finish) and command.is_profiled
        calls_wanted = command.single_calls if isinstance(command, Finish) and not once else 0
        self.found = replace(self.found, single_calls=sampler.single_calls(calls_wanted))
        return sampler.result

    def _warm_up(self, sampler: Sampler, trial: Trial) -> None:
        compiled = self._compilations.seconds()

        def note_the_first_call() -> None:
            needs_answer = self._inputs and not (trial.expected or trial.seconds)
            answer = sketch_of(sampler.result, None) if needs_answer else None
            self._first_call = FirstCall(self._compilations.seconds() - compiled, answer)

        if self._checker:
            self._checker.watch(sampler)
        sampler.warm_up(self.order.seconds, note_the_first_call, self.order.is_warm_after_one_call)
        if self._checker:
            self._checker.note_an_early_answer(sampler)

    def _ready(self, sampler: Sampler) -> Ready:
        return Ready(
            pid=os.getpid(),
            cpus=self.found.machine.cpus_used,
            sample_seconds=sampler.sample_seconds,
            peak_bytes=host.process_memory_mb("VmHWM") * 1e6,
            ballast_bytes=self._ballast_mb * 1e6,
            device_share=accelerators.share_of_memory(self.order),
        )

    def _note_compiling(self, trial: Trial, sampler: Sampler, before_the_turns: float) -> None:
        reported, declared = self._compilations.seconds(), _count(trial.compile_seconds)
        spared = sum(runtime.spared_seconds() for runtime in RUNTIMES)
        self.found = replace(
            self.found,
            compile_seconds=(reported if declared is None else declared) + spared,
            warmup_seconds=sampler.warmup,
            first_call_seconds=sampler.first_call or None,
            has_reset=trial.reset is not None,
            flags=[COMPILED_WHILE_TIMED]
            if reported > before_the_turns and not self.order.once
            else [],
        )

    def check(self, trial: Trial, result: Any, expectation: Expectation) -> dict[str, Output]:
        """Returns the arrays to store."""
        self.tell(Phase("checking"))
        assert self._sampler is not None
        checker = self._checker or Checker(self.order, trial, expectation, self.scratch)
        self.found, arrays = checker.check(
            self.found, result, self._sampler, self.team, self._round_seconds
        )
        self.found = replace(self.found, metrics=self.found.metrics | self._its_traffic())
        return arrays

    def _its_traffic(self) -> dict[str, Metric]:
        """A study's own metric or parameter of such a name stays as it is."""
        taken = {*self.found.metrics, *self.order.parameters}
        return {name: value for name, value in self._traffic.items() if name not in taken}


def _count(value: float | None) -> float | None:
    return None if value is None else float(value)


def _children_peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6


def _failure(error: Exception) -> Report:
    if isinstance(error, Skip) or any(runtime.is_missing(error) for runtime in RUNTIMES):
        return Report(status=Status.SKIPPED, message=str(error))
    traceback.print_exception(error)
    if captured := getattr(error, "stderr", None):  # Of a compiler that `subprocess` has run.
        print(os.fsdecode(captured) if isinstance(captured, bytes) else captured, file=sys.stderr)
    text = f"{type(error).__name__}: {error}"
    exhausted = isinstance(error, MemoryError) or _SIGNS_OF_NO_MEMORY.search(text)
    return Report(status=Status.OUT_OF_MEMORY if exhausted else Status.ERROR, message=text[:2000])
