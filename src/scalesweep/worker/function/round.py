"""The kernel's process: prepare, take turns, check, store. The supervisor starts one per rank."""

import copy
import faulthandler
import gc
import math
import os
import pickle
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scalesweep import interface
from scalesweep.engine import machine
from scalesweep.interface import Output, Skip, Trial
from scalesweep.model.contests import Case
from scalesweep.model.rounds import COMPILED_WHILE_TIMED, Measurement, Rank, Sketch, agree
from scalesweep.store.format import DiskFailure, explain_write_error
from scalesweep.worker.counters import EventCounters
from scalesweep.worker.function import arguments
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.runtimes import RUNTIMES
from scalesweep.worker.function.runtimes.base import Device, Team
from scalesweep.worker.function.timing import Sampler, leaving_forks_behind
from scalesweep.worker.protocol import (
    CannotStore,
    Channel,
    Message,
    Order,
    Overwrites,
    Phase,
    Ready,
    TakeTurn,
    leave_report,
)
from scalesweep.worker.tracing import FileWatcher

if TYPE_CHECKING:
    from scalesweep.worker.function.checks.expecting import Expectation

_UNCHECKED = -1.0
# XLA, OpenCL, CuPy and PyTorch each have their own way to say it.
_SIGNS_OF_NO_MEMORY = ("RESOURCE_EXHAUSTED", "MEM_OBJECT_ALLOCATION_FAILURE", "OutOfMemoryError")


class Worker:
    """One process of one round. `found` grows as the round goes on."""

    def __init__(
        self,
        order: Order,
        rank: int,
        scratch: Path,
        send: Callable[[Message], None],
        receive: Callable[[], Message | None],
    ) -> None:
        self.order, self.case, self.rank = order, order.case, rank
        self._scratch, self._send, self._receive = scratch, send, receive
        self.team, self._compilations = Team(), Compilations()
        self._files = FileWatcher(scratch, self._tell_of_overwrite if order.in_a_heat else None)
        self.found = Measurement(status="ok")
        self._counters = EventCounters()
        self._early_answer: Sketch | None = None
        self._own_seconds: float | None = None

    def tell(self, message: Message) -> None:
        """One process speaks for all, so that no two lines mix."""
        if self.rank == 0:
            self._send(message)

    def _tell_of_overwrite(self, path: str) -> None:
        self.tell(Overwrites(path))

    def set_up(self) -> None:
        """Takes the point's cores and devices, before any numerical library starts."""
        case, allocation = self.case, self.case.allocation
        on_node = allocation.processes_per_node
        cpus = machine.take_cpus(allocation.threads, case.identity.placement, self.rank, on_node)
        for runtime in RUNTIMES:
            os.environ.update(runtime.environment(case, len(cpus), self._scratch))
        os.environ.update(case.identity.env)

        self._compilations.watch(RUNTIMES)
        self._files.watch()
        self._note_machine(
            cpus_used=cpus,
            platform=allocation.platform or "cpu",
            devices=allocation.devices,
            simulated_devices=not allocation.gpus and allocation.devices > allocation.processes,
            processes=allocation.processes,
            nodes=allocation.nodes,
            ranks=[Rank(node=machine.node_name(), cpus=cpus, gpus=machine.visible_gpus())],
        )
        for runtime in RUNTIMES:
            self.team = runtime.start(case, self.rank, self.order.coordinator) or self.team

    def prepare(self, threads: int) -> Trial:
        self.tell(Phase("preparing"))
        prepare = leaving_forks_behind(lambda: arguments.load(self.case, threads))()
        baseline_mb, started = machine.process_memory_mb("VmRSS"), time.perf_counter()
        trial = leaving_forks_behind(prepare)()
        self._note(baseline_memory_mb=baseline_mb, prepare_seconds=time.perf_counter() - started)
        if not isinstance(trial, Trial):
            raise TypeError(f"prepare must return a scalesweep.Trial, not {type(trial).__name__}")
        self._note(
            elements=_count(trial.elements),
            bytes_moved=_count(trial.bytes_moved),
            working_set_bytes=_count(trial.working_set_bytes),
            operations=_count(trial.operations),
        )
        self._files.note_mapped_files()
        return trial

    def expect(self, trial: Trial) -> "Expectation":
        from scalesweep.worker.function.checks.expecting import Expectation, share_compiled_code

        expectation, started = Expectation(trial, self._scratch), time.perf_counter()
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
        gc.collect()
        machine.reset_peak_memory()
        sampler = Sampler(trial, self.team)
        once = self.case.identity.once
        if not once:
            sampler.warm_up(self.case.identity.seconds)
            if trial.expected is None or trial.check:  # Nothing else shows that it is repeatable.
                self._early_answer = self._answer(sampler.result, sampler.own_seconds)
        compiled_before = self._compilations.seconds()
        if not once:
            self._files.pause()
        self._counters.start()
        self.tell(self._ready(sampler))
        while isinstance(command := self._receive(), TakeTurn):
            self.tell(sampler.once() if once else sampler.turn(command.seconds, command.lead_in))
        usage = replace(
            sampler.usage,
            compile_seconds=self._compilations.seconds() - compiled_before,
            counters=self._counters.since_the_start(),
        )
        self._files.resume()
        children_mb = _children_peak_mb() if _children_peak_mb() > children_before else 0.0
        (peak_mb,) = self.team.largest([max(machine.process_memory_mb("VmHWM"), children_mb)])
        device = _device(self.case)
        self._note_compiling(trial, sampler, compiled_before)
        self._note(
            usage=usage,
            own_clock=trial.seconds is not None,
            call_wall_seconds=sampler.call_wall_seconds,
            calls_per_sample=sampler.calls_per_sample,
            cpu_ratio=sampler.cpu_ratio if math.isfinite(sampler.cpu_ratio) else None,
            peak_memory_mb=peak_mb,
            device_memory_mb=device.peak_bytes / 1e6 if device and device.peak_bytes else None,
        )
        if device:  # JAX takes a GPU unasked, if the study names no platform.
            self._note_machine(platform="gpu")
        self._note_machine(device=str(trial.device or (device.name if device else "")) or None)
        self._own_seconds = sampler.own_seconds
        return sampler.result

    def _answer(self, result: Any, own_seconds: float | None) -> Sketch | None:
        from scalesweep.worker.function.checks.answers import sketch_of

        is_first = self.order.request.round == 0
        return sketch_of(result, self.case.number_type, own_seconds) if is_first else None

    def _ready(self, sampler: Sampler) -> Ready:
        device = _device(self.case)
        return Ready(
            cpus=self.found.machine.cpus_used,
            sample_seconds=sampler.sample_seconds,
            peak_bytes=machine.process_memory_mb("VmHWM") * 1e6,
            device_share=device.peak_bytes / device.limit_bytes
            if device and device.limit_bytes
            else 0,
        )

    def _note_compiling(self, trial: Trial, sampler: Sampler, before_the_turns: float) -> None:
        reported, declared = self._compilations.seconds(), _count(trial.compile_seconds)
        self._note(
            compile_seconds=reported if declared is None else declared,
            warmup_seconds=sampler.warmup,
            first_call_seconds=sampler.first_call or None,
            has_reset=trial.reset is not None,
            flags=[COMPILED_WHILE_TIMED] if reported > before_the_turns else [],
        )

    def check(self, trial: Trial, result: Any, expectation: "Expectation") -> dict[str, Output]:
        """Returns the arrays to store."""
        from scalesweep.worker.function.checks import judging, outputs

        self.tell(Phase("checking"))
        asked, is_first = self.case.number_type, self.order.request.round == 0
        verdict = judging.judge(trial, result, expectation, asked)
        # Several processes would all have to call the kernel again, and only some may have failed.
        may_repeat = self.case.allocation.processes == 1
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
        self._note(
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
        level = self.case.identity.outputs if is_first else "none"
        arrays = outputs.outputs_to_store(trial, result, level)
        if verdict and judging.fails(verdict) and may_repeat:
            arrays = {name: replace(o, data=o.data.copy()) for name, o in arrays.items()}
            is_quick = not self.case.identity.once and (self.found.call_wall_seconds or 0) < 1
            notes.insert(0, judging.cause_of_a_miss(trial, result, expectation, is_quick))
        notes = [str(verdict.note) if verdict else "", *notes, *more_notes]
        self._note(message=" ".join(filter(None, notes)))
        return arrays

    def run_trial(self, threads: int) -> dict[str, Output]:
        trial = self.prepare(threads)
        expectation = self.expect(trial)
        return self.check(trial, self.take_turns(trial), expectation)

    def measure(self) -> dict[str, Output]:
        try:
            self.set_up()
            return self.run_trial(len(self.found.machine.cpus_used))
        except Exception as error:
            if isinstance(error, DiskFailure):
                self._send(CannotStore(str(error)))
            self._files.note_what_was_missed(error)
            self.found = replace(_failure(error), machine=self.found.machine)
            return {}
        finally:
            self._note_machine(environment=machine.runtime_variables(os.environ))

    def store(self, outputs: dict[str, Output]) -> None:
        scratch = self._scratch
        try:
            self._files.note_mapped_files()
            self._files.pause()
            if outputs:
                from scalesweep.worker.arrays import write_arrays

                self.tell(Phase("storing"))
                write_arrays(scratch / "group", outputs, self.rank == 0, self.team.barrier)
                self.team.barrier()
            leave_report(self.found, scratch, self.rank)
        except OSError as error:
            self._send(CannotStore(explain_write_error(error)))

    def _note(self, **fields: Any) -> None:
        self.found = replace(self.found, **fields)

    def _note_machine(self, **fields: Any) -> None:
        self._note(machine=replace(self.found.machine, **fields))


def _count(value: float | None) -> float | None:
    return None if value is None else float(value)


def _device(case: Case) -> Device | None:
    return next(filter(None, (runtime.device(case) for runtime in RUNTIMES)), None)


def _children_peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6


def _failure(error: Exception) -> Measurement:
    if isinstance(error, Skip) or any(runtime.is_missing(error) for runtime in RUNTIMES):
        return Measurement(status="skipped", message=str(error))
    traceback.print_exception(error)
    text = f"{type(error).__name__}: {error}"
    exhausted = isinstance(error, MemoryError) or any(sign in text for sign in _SIGNS_OF_NO_MEMORY)
    return Measurement(status="out_of_memory" if exhausted else "error", message=text[:2000])


def main() -> None:
    channel, scratch = Channel(), Path(sys.argv[1]).absolute()
    rank = int(sys.argv[2] if len(sys.argv) > 2 else os.environ["SLURM_PROCID"])
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    machine.be_first_to_go()
    order = pickle.loads((scratch / "order").read_bytes())
    if order.request.is_profiled:
        machine.let_the_job_trace_this()
    worker = Worker(order, rank, scratch, channel.send, channel.receive)
    worker.store(worker.measure())
    sys.stdout.flush()
    sys.stderr.flush()
    succeeded = worker.found.status == "ok"
    if succeeded:
        worker.team.leave()
    os._exit(0 if succeeded else 1)  # Threads that the kernel left must not hold the point open.


if __name__ == "__main__":
    main()
