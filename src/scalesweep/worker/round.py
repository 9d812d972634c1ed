"""The process of one round. The supervisor starts one for each rank."""

import faulthandler
import json
import os
import signal
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from scalesweep.core.report import Machine, Report, Status
from scalesweep.worker import host
from scalesweep.worker.counters import EventCounters
from scalesweep.worker.protocol import (
    CannotStore,
    Channel,
    DiskFailure,
    Message,
    Order,
    explain_write_error,
)


class Worker:
    """A target's worker fills in `found` as the round goes on."""

    def __init__(self, order: Order, rank: int, scratch: Path, channel: Channel) -> None:
        self.order, self.rank, self.scratch, self.channel = order, rank, scratch, channel
        self.found = Report(status=Status.OK)
        self.counters = EventCounters()

    def measure(self) -> None:
        """Says `Ready`, and then answers each `TakeTurn`. An OSError is the disk's fault."""
        raise NotImplementedError

    def leave(self) -> None:
        """After a round that ran, once its report is written."""

    def tell(self, message: Message) -> None:
        """One process speaks for all, so that no two lines mix."""
        if self.rank == 0:
            self.channel.send(message)

    def note_machine(self, used: Machine) -> None:
        self.found = replace(self.found, machine=used)


def worker_class(order: Order) -> type[Worker]:
    module, _, name = order.worker.partition(":")
    kind: type[Worker] = getattr(import_module(module), name)
    return kind


def main() -> None:
    channel, scratch = Channel(), Path(sys.argv[1]).absolute()
    rank = int(sys.argv[2] if len(sys.argv) > 2 else os.environ["SLURM_PROCID"])
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    host.be_first_to_go()
    order = Order.read(scratch)
    if order.supervisor:
        host.let_the_job_trace_this(order.supervisor)
    worker = worker_class(order)(order, rank, scratch, channel)
    try:
        worker.measure()
        (scratch / f"{rank}.partial").write_text(json.dumps(worker.found, default=vars))
        (scratch / f"{rank}.partial").rename(scratch / f"{rank}.json")
    except (DiskFailure, OSError) as error:
        reason = explain_write_error(error) if isinstance(error, OSError) else str(error)
        channel.send(CannotStore(reason))
        os._exit(1)
    sys.stdout.flush()
    sys.stderr.flush()
    succeeded = worker.found.status == Status.OK
    if succeeded:
        worker.leave()
    os._exit(0 if succeeded else 1)  # Threads that the kernel left must not hold the point open.
