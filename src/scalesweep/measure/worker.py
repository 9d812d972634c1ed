"""The kernel's process: prepare, time, check, store. Run by the supervisor, once per rank."""

import faulthandler
import gc
import json
import math
import os
import resource
import signal
import statistics
import sys
import time
import traceback
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from scalesweep.interface import Output, Skip, Trial
from scalesweep.loading import import_study, signature
from scalesweep.measure import machine, runtime
from scalesweep.store.format import explain_write_error
from scalesweep.store.records import Measurement
from scalesweep.store.tasks import Task

if TYPE_CHECKING:
    from scalesweep.measure.team import Team
    from scalesweep.measure.timing import Samples

PHASE_MARK = "scalesweep: now "
STORAGE_MARK = "scalesweep: storage: "


def enter(phase: str) -> None:
    """Goes to the log, from which the supervisor tells where a point ended."""
    os.write(2, f"{PHASE_MARK}{phase}\n".encode())


def arguments(
    module: ModuleType, parameters: dict[str, Any], files: Collection[str], threads: int
) -> dict[str, Any]:
    """From a ticket's JSON back to the types that `prepare` declares."""
    from pydantic import TypeAdapter

    found = {}
    for name, parameter in signature(module).items():
        value = threads if name == "threads" else parameters[name]
        if name in files and isinstance(value, str):
            value = Path(value)
        elif name not in ("layout", "threads"):
            value = TypeAdapter(parameter.annotation).validate_python(value)
        found[name] = value
    return found


def measure(task: Task, team: "Team") -> tuple[Measurement, dict[str, Output]]:
    from scalesweep.measure import checking, timing

    enter("preparing")
    module = timing.leaving_forks_behind(lambda: import_study(task.study))()
    given = arguments(module, task.parameters, task.identity["files"], len(os.sched_getaffinity(0)))
    baseline_mb, started = machine.process_memory_mb("VmRSS"), time.perf_counter()
    trial = timing.leaving_forks_behind(lambda: module.prepare(**given))()
    prepare_seconds = time.perf_counter() - started
    if not isinstance(trial, Trial):
        raise TypeError(f"prepare must return a scalesweep.Trial, not {type(trial).__name__}")

    enter("timing")
    children_before = _children_peak_mb()
    gc.collect()
    machine.reset_peak_memory()
    samples = timing.Sampler(trial, team).sample(task.identity["seconds"])
    children_mb = _children_peak_mb() if _children_peak_mb() > children_before else 0.0
    found = _summarise(trial, samples)
    (found.peak_memory_mb,) = team.largest([max(machine.process_memory_mb("VmHWM"), children_mb)])
    found.baseline_memory_mb, found.prepare_seconds = baseline_mb, prepare_seconds
    found.device_memory_mb = runtime.device_memory_mb(task)

    enter("checking")
    verdict = checking.check(trial, samples.result, task.parameters.get("dtype"))
    (error,) = team.largest([-1.0 if verdict is None else verdict.error])
    if error != -1.0:
        found.error = error
    if verdict is not None:
        found.tolerance, found.message = verdict.tolerance, verdict.note
    for name, value in (trial.metrics(samples.result) if trial.metrics else {}).items():
        found.metrics[name] = value if isinstance(value, str | int | None) else float(value)
    found.machine = runtime.describe_devices(task) | (
        {"device": trial.device} if trial.device else {}
    )
    level = task.identity["outputs"] if task.round == 0 else "none"
    return found, checking.outputs_to_store(trial, samples.result, level) | _raw_samples(samples)


def _children_peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6


def _summarise(trial: Trial, samples: "Samples") -> Measurement:
    from scalesweep.measure.timing import flags, median_interval

    seconds = statistics.median(samples.finished)
    low, high = median_interval(samples.finished)
    excess = max(0.0, samples.first_call - seconds)
    declared = trial.compile_seconds is not None
    counts: dict[str, Any] = {
        name: float(count)
        for name in ("elements", "bytes_moved", "working_set_bytes", "operations")
        if (count := getattr(trial, name)) is not None
    }
    return Measurement(
        status="ok",
        seconds=seconds,
        seconds_low=low,
        seconds_high=high,
        return_seconds=statistics.median(samples.returned),
        compile_seconds=trial.compile_seconds if declared else excess,
        warmup_seconds=samples.warmup + samples.first_call - (0.0 if declared else excess),
        samples=len(samples.finished),
        calls_per_sample=samples.calls_per_sample,
        cpu_ratio=samples.cpu_ratio if math.isfinite(samples.cpu_ratio) else None,
        flags=flags(samples.finished),
        rates={name: float(amount) for name, amount in trial.rates.items()},
        **counts,
    )


def _raw_samples(samples: "Samples") -> dict[str, Output]:
    import numpy as np

    series = {"sample_seconds": samples.finished, "sample_return_seconds": samples.returned}
    return {
        name: Output(np.array(values), ["sample"], units="s", timing=True)
        for name, values in series.items()
    }


def _failure(error: Exception) -> Measurement:
    no_device = getattr(sys.modules.get("scalesweep.devices.opencl"), "NoDevice", Skip)
    if isinstance(error, (Skip, no_device)):
        return Measurement(status="skipped", message=str(error))
    traceback.print_exception(error)
    text = f"{type(error).__name__}: {error}"
    # XLA, OpenCL, CuPy and PyTorch each have their own way to say it.
    signs = ("RESOURCE_EXHAUSTED", "MEM_OBJECT_ALLOCATION_FAILURE", "OutOfMemoryError")
    exhausted = isinstance(error, MemoryError) or any(sign in text for sign in signs)
    return Measurement(status="out_of_memory" if exhausted else "error", message=text[:2000])


def main() -> None:
    scratch, coordinator = Path(sys.argv[1]).absolute(), sys.argv[2]
    rank = int(sys.argv[3] if len(sys.argv) > 3 else os.environ["SLURM_PROCID"])
    task = Task(**json.loads((scratch / "task.json").read_bytes()))
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(OSError):  # If the machine runs out of memory, this process should be the one.
        Path("/proc/self/oom_score_adj").write_text("1000")
    host = machine.describe_host()
    outputs: dict[str, Output] = {}
    try:
        host["cpus_used"] = runtime.take_cores(task, rank)
        os.environ.update(runtime.environment(task, len(host["cpus_used"])))
        team = runtime.join_team(task, rank, coordinator)
        found, outputs = measure(task, team)
    except Exception as error:
        found = _failure(error)
    found.machine = host | found.machine | {"environment": machine.runtime_variables()}
    try:
        if outputs:
            from scalesweep.store.arrays import write_arrays

            enter("storing")
            write_arrays(scratch / "group", outputs, team.rank == 0, team.barrier)
            team.barrier()
        (scratch / f"{rank}.partial").write_text(json.dumps(asdict(found)))
        (scratch / f"{rank}.partial").rename(scratch / f"{rank}.json")
    except OSError as error:
        os.write(2, f"{STORAGE_MARK}{explain_write_error(error)}\n".encode())
    sys.stdout.flush()
    sys.stderr.flush()
    if outputs and task.processes > 1:
        sys.modules["jax"].distributed.shutdown()
    os._exit(
        0 if outputs else 1
    )  # Threads that the kernel left behind must not hold the point open.


if __name__ == "__main__":
    main()
