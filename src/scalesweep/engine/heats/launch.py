"""The command lines and variables that start a round's workers."""

import os
import socket
from pathlib import Path
from typing import Any

from scalesweep.core.allocation import Allocation
from scalesweep.core.contests import Case, Request
from scalesweep.core.environments import OURS, Environment
from scalesweep.engine.slurm import is_under_slurm
from scalesweep.identity.sources import PACKAGE
from scalesweep.interface import MEMORY_LIMIT_VARIABLE, REFERENCE_FOLDER_VARIABLE
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK
from scalesweep.worker.command.mpi import srun_step
from scalesweep.worker.protocol import Order
from scalesweep.worker.tracing import PLAIN, wrapped

START = PACKAGE / "worker/start.py"


def uses_srun(allocation: Allocation, on_cluster: bool) -> bool:
    return bool(allocation.processes > 1 or allocation.ranks) and on_cluster and is_under_slurm()


def _coordinator(allocation: Allocation, by_srun: bool) -> str:
    if allocation.processes == 1:
        return ""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    host = socket.gethostname() if by_srun and allocation.nodes > 1 else "127.0.0.1"
    return f"{host}:{port}"


def order(request: Request, task: dict[str, Any], by_srun: bool, in_a_heat: bool) -> Order:
    case, identity = request.case, request.case.identity
    return Order(
        worker=case.task.worker,
        task=task,
        parameters=case.point.parameters,
        roles=case.roles,
        allocation=case.allocation if by_srun else case.allocation.on_one_node(),
        gpu_runtime=case.gpu_runtime,
        env=identity.env,
        placement=identity.placement,
        seconds=identity.seconds,
        once=identity.once,
        outputs=identity.outputs,
        is_first=request.round == 0,
        looks_for_warmth=request.round in (0, 1),
        is_warm_after_one_call=request.is_warm_after_one_call,
        is_cold=identity.cold,
        supervisor=0 if by_srun else os.getpid(),
        on_cluster=by_srun,
        in_a_heat=in_a_heat,
        coordinator=_coordinator(case.allocation, by_srun),
    )


def python_line(module: str, environment: Environment) -> list[str]:
    """-B: no stale byte code for a study that is edited twice in a second."""
    return [environment.python, "-Bu", str(START), module]


def commands(case: Case, scratch: Path, by_srun: bool, is_traced: bool) -> list[list[str]]:
    """A worker that only starts programs traces those itself."""
    environment = case.workspace.environment if case.task.runs_python else OURS
    allocation = case.allocation
    worker = [*python_line("scalesweep.worker.round", environment), str(scratch)]
    if is_traced and case.task.runs_python:
        worker = wrapped(scratch, PLAIN, worker)
    if not (by_srun and case.task.runs_python):
        return [[*worker, str(rank)] for rank in range(allocation.processes)]
    step = srun_step(allocation.nodes, allocation.processes, allocation.processes_per_node)
    return [[*step, *worker]]


def reference_folder(case: Case) -> Path:
    identity = case.identity
    inputs = [identity.files, identity.depends, identity.env]
    covered = [case.study, identity.code, identity.libraries, *inputs]
    if case.workspace.folder:
        covered.append(case.workspace.folder)
    if not (environment := case.workspace.environment).is_ours:
        covered.append(environment.executable)
    return (WORK / "references" / digest(covered)).absolute()


def variables(case: Case, memory_limit: float, by_srun: bool) -> dict[str, str]:
    allocation = case.allocation
    sharing = allocation.processes_per_node if by_srun else allocation.processes
    own = {
        MEMORY_LIMIT_VARIABLE: str(memory_limit / sharing),
        REFERENCE_FOLDER_VARIABLE: str(reference_folder(case)),
    }
    # The sweep's variables are there from the start, because the loader reads some of them.
    return own | case.identity.env
