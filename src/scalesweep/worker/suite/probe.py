"""The process that imports one file of a suite, and calls its benchmarks untimed, each in a fork.

It is set up as a round is, so that the benchmarks take the paths that they would take there.
"""

import ctypes
import json
import os
import select
import signal
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from scalesweep.interface import Output, Trial
from scalesweep.worker import host
from scalesweep.worker.protocol import Channel, Message, Order
from scalesweep.worker.round import worker_class
from scalesweep.worker.suite.calls import SuiteWorker
from scalesweep.worker.suite.questions import Probe, Probed, ProbeImport, Suite
from scalesweep.worker.suite.tripwires import Tripwires
from scalesweep.worker.tracing import log

_LEAST_SECONDS, _LEAST_CALLS = 0.1, 25
"""About what a timed round makes, since a later call may take another path than the first."""
_BESIDE_THREADS = 60.0
"""The most seconds for a fork whose parent has threads, since it may wait for one in vain."""
_PR_SET_PDEATHSIG = 1


class _Untimed(SuiteWorker):
    tripwires: Tripwires

    def tell(self, message: Message) -> None:
        pass

    def take_turns(self, trial: Trial) -> None:
        def call() -> None:
            if trial.reset:
                trial.reset()
            trial.run()

        call()
        started, calls = time.monotonic(), 0
        while not (self.order.once or self.tripwires.has_tripped):
            call()
            seconds, calls = time.monotonic() - started, calls + 1
            if seconds > self.order.seconds or (seconds > _LEAST_SECONDS and calls >= _LEAST_CALLS):
                return

    def check(self, *_: Any) -> dict[str, Output]:
        return {}

    def answer(self, has_passed: bool) -> Probed:
        self.notes.note_packages()
        is_clear = has_passed and not self.tripwires.has_tripped
        return Probed(is_clear=is_clear, watched=sorted(self.tripwires.files))

    def probe_in_a_fork(self, question: Probe) -> Probed:
        folder, (ended, ending) = Path(tempfile.mkdtemp(dir=self.scratch)), os.pipe()
        has_threads = len(list(Path("/proc/self/task").iterdir())) > 1
        seconds = min(question.seconds, _BESIDE_THREADS) if has_threads else question.seconds
        self.tripwires.reset()
        Path(log.START_ANEW).exists()
        if not (child := os.fork()):
            try:
                os.setsid()
                ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
                self._probe(question, folder)
                os.write(ending, b".")
            finally:
                os._exit(0)
        os.close(ending)
        is_in_time = bool(select.select([ended], [], [], seconds)[0])
        os.close(ended)
        with suppress(ProcessLookupError):  # What it has left running would disturb the timing.
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)
        with suppress(OSError, ValueError):
            return Probed(**json.loads((folder / "answer").read_bytes()))
        return Probed(is_clear=False, watched=[], is_stuck=has_threads and not is_in_time)

    def _probe(self, question: Probe, folder: Path) -> None:
        task = self.order.task | {"benchmark": question.benchmark}
        self.order, self.scratch = replace(self.order, task=task, once=question.once), folder
        self.run_trial(len(self.found.machine.cpus_used))
        (folder / "answer").write_text(json.dumps(vars(self.answer(not self.found.error))))


def main() -> None:
    channel, scratch = Channel(), Path(sys.argv[1])
    question, order = channel.receive(), Order.read(scratch)
    assert isinstance(question, ProbeImport)
    host.be_first_to_go()
    worker = type("Prober", (_Untimed, worker_class(order)), {})(order, 0, scratch, channel)
    worker.set_up()
    worker.tripwires = Tripwires(question.counterparts)
    worker.tripwires.lay()
    suite = Suite(**order.task["suite"])
    list(import_module(f"scalesweep.worker.suite.{suite.kind}_suite").benchmarks(suite))
    channel.send(worker.answer(True))
    while isinstance(question := channel.receive(), Probe):
        channel.send(worker.probe_in_a_fork(question))
