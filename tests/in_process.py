"""A round by the real worker, in the test's own process."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from made_up import made_up_case
from scalesweep.core.contests import Request
from scalesweep.core.rounds import judge
from scalesweep.engine.heats import launch
from scalesweep.engine.planning.answers import Shape
from scalesweep.targets.function.asking import answer_by
from scalesweep.worker.function.inspection import Inspection
from scalesweep.worker.function.questions import Describe
from scalesweep.worker.function.round import FunctionWorker
from scalesweep.worker.plain_arrays import PlainArray
from scalesweep.worker.protocol import Finish, TakeTurn


@dataclass
class Outcome:
    error: float
    passes: bool
    note: str
    metrics: dict
    outputs: dict
    answer: object


def as_numpy(data):
    if isinstance(data, PlainArray):
        return np.frombuffer(data.tobytes(), data.dtype.str).reshape(data.shape)
    return data


def order_for(case, by_srun=False):
    return launch.order(Request(case, 0), case.task.for_the_worker(), by_srun, in_a_heat=False)


def run_case(case, spoil=lambda result: result, trial=None, turns=None):
    """One round by the real worker, in this process. `spoil` plants a fault in the result."""
    commands = iter([*(turns or [TakeTurn(0, lead_in=0)]), Finish()])
    channel = SimpleNamespace(send=lambda _: None, receive=commands.__next__)
    with tempfile.TemporaryDirectory() as scratch:
        worker = FunctionWorker(order_for(case), 0, Path(scratch), channel)
        take_turns = worker.take_turns
        worker.take_turns = lambda trial: spoil(take_turns(trial))
        if trial:
            worker.prepare = lambda threads: trial
        stored = worker.run_trial(threads=1)
    outputs = {key: as_numpy(o.data)[tuple(map(slice, o.shape or ()))] for key, o in stored.items()}
    found = worker.found
    status, message = judge(found, None)
    return Outcome(found.error, status == "ok", message, found.metrics, outputs, found.answer)


def run_trial(trial, **parameters):
    return run_case(made_up_case(parameters), trial=trial)


def answer_of(study, shape):
    """What planning learns from a study, without a process of its own."""
    return answer_by(Inspection().reply, Describe(study=study), shape, None)


def run_study(name, spoil=lambda result: result, **given):
    (point,) = answer_of(name, Shape(fixed=given)).combinations
    return run_case(made_up_case(point.parameters, study=name, files=point.files), spoil)
