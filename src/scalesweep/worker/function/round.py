"""A round of a study: prepare, take turns, check, store."""

import copy
import gc
import math
import os
import re
import resource
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from scalesweep import interface
from scalesweep.core.report import (
    BACKGROUND,
    COMPILED_WHILE_TIMED,
    SLOW_FIRST_CALL,
    SLOW_FIRST_FACTOR,
    Machine,
    Rank,
    Report,
    Sketch,
    Status,
    agree,
)
from scalesweep.interface import Output, Skip, Trial
from scalesweep.worker import host
from scalesweep.worker.arrays import write_arrays
from scalesweep.worker.background import ENDING, LONGEST_WAIT, Background, python_threads
from scalesweep.worker.function import accelerators
from scalesweep.worker.function.arguments import arguments_for
from scalesweep.worker.function.caches import Caches
from scalesweep.worker.function.checks import judging, outputs
from scalesweep.worker.function.checks.answers import sketch_of
from scalesweep.worker.function.checks.expecting import (
    Expectation,
    share_compiled_code,
    within_reach,
)
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.loading import import_study
from scalesweep.worker.function.runtimes import RUNTIMES
from scalesweep.worker.function.runtimes.base import Team
from scalesweep.worker.function.timing import Sampler, leaving_forks_behind
from scalesweep.worker.protocol import (
    Channel,
    DiskFailure,
    Finish,
    Order,
    Phase,
    Ready,
    TakeTurn,
)
from scalesweep.worker.round import Worker
from scalesweep.worker.tracing.inside import Notes, untraced_clock

_UNCHECKED = -1.0
_SERIAL = 1.1
"""CPU time over wall time. A parallel call's thread could land on one of its own team."""
_LEAVES_WORK = (
    "Its calls leave threads, processes or a GPU working in the background, which is not timed. "
    "Let the timed function wait for them."
)
_SIGNS_OF_NO_MEMORY = re.compile(
    "RESOURCE_EXHAUSTED|MEM_OBJECT_ALLOCATION_FAILURE|OutOfMemoryError|CUDA_ERROR_OUT_OF_MEMORY|"
    r"\bCU[A-Z_]+_ALLOC(ATION)?_FAILED|cudaErrorMemoryAllocation|CUDA error: out of memory|"
    "DefaultCPUAllocator: can't allocate"
)
"""XLA, OpenCL, CUDA, its libraries, CuPy and PyTorch each have their own way to say it."""


class FunctionWorker(Worker):
    """Whatever gives a `Trial` is measured in the same way, so a new kind overrides `load`."""

    def __init__(self, order: Order, rank: int, scratch: Path, channel: Channel) -> None:
        super().__init__(order, rank, scratch, channel)
        self.team, self._compilations = Team(), Compilations()
        self._notes = Notes(scratch)
        self._early_answer: Sketch | None = None
        self._own_seconds: float | None = None

    def load(self, threads: int) -> Callable[[], Trial]:
        """Imports what the point needs, and returns the function that prepares it."""
        module = import_study(self.order.task["study"])
        return partial(module.prepare, **arguments_for(module, self.order, threads))

    def measure(self) -> None:
        arrays: dict[str, Output] = {}
        try:
            self._set_up()
            arrays = self.run_trial(len(self.found.machine.cpus_used))
        except DiskFailure:
            raise
        except Exception as error:
            self.found = replace(_failure(error), machine=self.found.machine)
        variables = host.runtime_variables(os.environ)
        self.note_machine(replace(self.found.machine, environment=variables))
        self._notes.note_packages()
        if arrays:
            self.tell(Phase("storing"))
            write_arrays(self.scratch / "group", arrays, self.rank == 0, self.team.barrier)
            self.team.barrier()

    def leave(self) -> None:
        self.team.leave()

    def run_trial(self, threads: int) -> dict[str, Output]:
        trial = self.prepare(threads)
        expectation = self.expect(trial)
        return self.check(trial, self.take_turns(trial), expectation)

    def _set_up(self) -> None:
        """Takes the point's cores and devices, before any numerical library starts."""
        order, allocation = self.order, self.order.allocation
        on_node = allocation.processes_per_node
        cpus = host.take_cpus(allocation.threads, order.placement, self.rank, on_node)
        for runtime in RUNTIMES:
            os.environ.update(runtime.environment(order, len(cpus), self.scratch))
        os.environ.update(order.env)
        self._compilations.watch(RUNTIMES)
        self._notes.watch()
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

    def prepare(self, threads: int) -> Trial:
        self.tell(Phase("preparing"))
        prepare = leaving_forks_behind(lambda: self.load(threads))()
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
        self._notes.note_packages()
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
        gc.collect()
        host.reset_peak_memory()
        on_cpu = self.order.allocation.platform == "cpu"
        find_drain = (lambda: None) if on_cpu else accelerators.find_drain
        sampler = Sampler(trial, self.team, find_drain=find_drain, evict=evictor)
        caches = Caches(within_reach(trial.run))
        once = self.order.once
        if not once:
            sampler.warm_up(self.order.seconds)
            if trial.expected is None or trial.check:  # Nothing else shows that it is repeatable.
                self._early_answer = self._answer(sampler.result, sampler.own_seconds)
        filled_at_first = caches.filled()
        for runtime in RUNTIMES if self.order.compile_cache else ():
            runtime.stop_caching()
        compiled_before = self._compilations.seconds()
        self.counters.start()
        self.tell(self._ready(sampler))
        leaves_work, calls_wanted = self._answer_turns(sampler)
        usage = replace(
            sampler.usage,
            compile_seconds=self._compilations.seconds() - compiled_before,
            counters=self.counters.since_the_start(),
            python_threads=max(1, len(python_threads())),
        )
        children_mb = _children_peak_mb() if _children_peak_mb() > children_before else 0.0
        own_mb = host.process_memory_mb("VmHWM") - (evictor.megabytes if evictor else 0)
        (peak_mb,) = self.team.largest([max(own_mb, children_mb)])
        self._note_compiling(trial, sampler, compiled_before)
        if filled_at_first and not caches.filled():
            self._note_a_cache(sampler)
        self.found = replace(
            self.found,
            usage=usage,
            warnings={BACKGROUND: _LEAVES_WORK} if leaves_work else {},
            own_clock=trial.seconds is not None,
            call_wall_seconds=sampler.call_wall_seconds,
            calls_per_sample=sampler.calls_per_sample,
            cpu_ratio=sampler.cpu_ratio if math.isfinite(sampler.cpu_ratio) else None,
            peak_memory_mb=peak_mb,
        )
        self.found = replace(self.found, single_calls=sampler.single_calls(calls_wanted))
        self.found = accelerators.with_its_device(self.found, self.order, trial.device)
        self.note_machine(self.found.machine)
        self._own_seconds = sampler.own_seconds
        return sampler.result

    def _answer_turns(self, sampler: Sampler) -> tuple[bool, int]:
        """Whether they left work running, and how many single calls are still wanted."""
        once, waits = self.order.once, list[float]()
        while isinstance(command := self.channel.receive(), TakeTurn):
            # Cores differ in speed, and only on the same one do turns cancel that.
            if command.cpu is not None and sampler.cpu_ratio <= _SERIAL:
                host.move_to(command.cpu)
            background = Background()
            samples = sampler.once() if once else sampler.turn(command.seconds, command.lead_in)
            on_the_gpu = min(ENDING, accelerators.seconds_until_idle())
            waits.append(max(on_the_gpu, background.wait(LONGEST_WAIT if once else ENDING)))
            self.tell(samples)
        if once:  # A pool's threads start only once, and never end.
            return any(ENDING <= wait < LONGEST_WAIT for wait in waits), 0
        calls_wanted = command.single_calls if isinstance(command, Finish) else 0
        return sum(wait >= ENDING for wait in waits) > max(2, len(waits) / 2), calls_wanted

    def _answer(self, result: Any, own_seconds: float | None) -> Sketch | None:
        order = self.order
        return sketch_of(result, order.number_type, own_seconds) if order.is_first else None

    def _ready(self, sampler: Sampler) -> Ready:
        return Ready(
            pid=os.getpid(),
            cpus=self.found.machine.cpus_used,
            sample_seconds=sampler.sample_seconds,
            peak_bytes=host.process_memory_mb("VmHWM") * 1e6,
            device_share=accelerators.share_of_memory(self.order),
        )

    def _note_compiling(self, trial: Trial, sampler: Sampler, before_the_turns: float) -> None:
        reported, declared = self._compilations.seconds(), _count(trial.compile_seconds)
        self.found = replace(
            self.found,
            compile_seconds=reported if declared is None else declared,
            warmup_seconds=sampler.warmup,
            first_call_seconds=sampler.first_call or None,
            has_reset=trial.reset is not None,
            flags=[COMPILED_WHILE_TIMED] if reported > before_the_turns else [],
        )

    def _note_a_cache(self, sampler: Sampler) -> None:
        """With this evidence, even a first call of microseconds tells."""
        is_explained = self.found.has_reset or self.found.compile_seconds or sampler.own_seconds
        if not is_explained and sampler.first_call > SLOW_FIRST_FACTOR * sampler.call_wall_seconds:
            self.found = replace(self.found, flags=[*self.found.flags, SLOW_FIRST_CALL])

    def check(self, trial: Trial, result: Any, expectation: Expectation) -> dict[str, Output]:
        """Returns the arrays to store."""

        self.tell(Phase("checking"))
        asked = self.order.number_type
        verdict = judging.judge(trial, result, expectation, asked)
        # Several processes would all have to call the kernel again, and only some may have failed.
        may_repeat = self.order.allocation.processes == 1
        if verdict and judging.fails(verdict) and may_repeat and trial.reset and not trial.check:
            with suppress(Exception):  # A result that cannot be copied is judged as it is.
                result = copy.deepcopy(result)
            if judging.draws_new_inputs(trial, expectation):
                result = judging.run_again(trial, expectation)
                verdict = judging.judge(trial, result, expectation, asked)
        (error,) = self.team.largest([_UNCHECKED if verdict is None else verdict.error])
        metrics, notes = outputs.metrics_to_store(trial.metrics(result) if trial.metrics else {})
        rates, more_notes = outputs.rates_to_store(trial.rates)
        answer = self._answer(result, self._own_seconds)
        self.found = replace(
            self.found,
            error=None if error == _UNCHECKED else error,
            tolerance=verdict.tolerance if verdict else None,
            answer=answer,
            own_check=trial.check is not None,
            repeatable=self._early_answer is None or agree(self._early_answer, answer),
            all_double=judging.is_all_double(result),
            short_of_memory=bool(interface.refused_bytes),
            metrics=metrics,
            rates=rates,
        )
        level = self.order.outputs if self.order.is_first else "none"
        arrays = outputs.outputs_to_store(trial, result, level)
        if verdict and judging.fails(verdict) and may_repeat:
            arrays = {name: replace(o, data=o.data.copy()) for name, o in arrays.items()}
            is_quick = not self.order.once and (self.found.call_wall_seconds or 0) < 1
            notes.insert(0, judging.cause_of_a_miss(trial, result, expectation, is_quick))
        notes = [str(verdict.note) if verdict else "", *notes, *more_notes]
        self.found = replace(self.found, message=" ".join(filter(None, notes)))
        return arrays


def _count(value: float | None) -> float | None:
    return None if value is None else float(value)


def _children_peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6


def _failure(error: Exception) -> Report:
    if isinstance(error, Skip) or any(runtime.is_missing(error) for runtime in RUNTIMES):
        return Report(status=Status.SKIPPED, message=str(error))
    traceback.print_exception(error)
    text = f"{type(error).__name__}: {error}"
    exhausted = isinstance(error, MemoryError) or _SIGNS_OF_NO_MEMORY.search(text)
    return Report(status=Status.OUT_OF_MEMORY if exhausted else Status.ERROR, message=text[:2000])
