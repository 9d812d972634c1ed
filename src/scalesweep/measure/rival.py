"""One round of one point, as its supervisor sees it."""

import os
import pickle
import shutil
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from scalesweep.measure import launch
from scalesweep.measure.endings import outcome
from scalesweep.measure.machine import describe_host, memory_limit_bytes
from scalesweep.measure.processes import ProcessGroup
from scalesweep.measure.protocol import (
    CannotStore,
    Finish,
    Message,
    Order,
    Phase,
    Ready,
    Samples,
    TakeTurn,
    decode,
    encode,
)
from scalesweep.measure.turns import TakenTurn
from scalesweep.model.contests import Slot
from scalesweep.model.rounds import Measurement
from scalesweep.store.codec import from_json
from scalesweep.store.format import RESULTS
from scalesweep.wording import byte_count, number

POLL_SECONDS = 0.1
_PARENT = os.getppid()
Reply = TypeVar("Reply", Ready, Samples)


class JobFailure(Exception):
    """Not the point's fault, so nothing is stored and the next run tries again."""


class Rival:
    """It runs only inside `prepare`, `take_turn` and `finish`, and only that time counts."""

    def __init__(self, slot: Slot, on_cluster: bool) -> None:
        self.slot, self.entry = slot, slot.entry
        self.memory_limit = memory_limit_bytes(self.entry.limits)
        self.started = datetime.now(UTC).isoformat(timespec="seconds")
        self.turns: list[TakenTurn] = []
        self.ready: Ready | None = None
        self.ending: Measurement | None = None
        """Set once its processes are gone."""
        self.wall_seconds = 0.0
        self.log = ""
        (RESULTS / ".partial").mkdir(parents=True, exist_ok=True)
        self.scratch = Path(tempfile.mkdtemp(dir=RESULTS / ".partial"))
        self._by_srun = launch.uses_srun(self.entry.allocation, on_cluster)
        self._group: ProcessGroup | None = None
        self._phase = "starting"

    @property
    def sample_seconds(self) -> float:
        return self.ready.sample_seconds if self.ready else 0.0

    def prepare(self) -> None:
        entry, allocation = self.entry, self.entry.allocation
        nodes = allocation.nodes if self._by_srun else 1
        needed = 0 if allocation.gpus else entry.least_memory_bytes / nodes
        if needed > self.memory_limit:
            self.log = (
                f"Needs at least {byte_count(needed)}, and the limit is "
                f"{byte_count(self.memory_limit)}, so it was not started. Raise memory_gb or "
                "choose a smaller size."
            )
            self.ending = Measurement(status="out_of_memory", message=self.log)
            return
        address = launch.coordinator(allocation, self._by_srun)
        order = Order(slot=self.slot, on_cluster=self._by_srun, coordinator=address)
        (self.scratch / "order").write_bytes(pickle.dumps(order))
        self._group = ProcessGroup(
            launch.commands(allocation, self.scratch, self._by_srun),
            launch.environment(entry, self.memory_limit, self._by_srun),
        )
        self.ready = self._run_until(Ready)

    def take_turn(self, seconds: float, lead_in: bool) -> None:
        started = time.monotonic()
        if samples := self._run_until(Samples, TakeTurn(seconds, lead_in)):
            self.turns.append(TakenTurn(samples, time.monotonic() - started))

    def finish(self) -> None:
        self._run_until(None, Finish())

    def discard(self) -> None:
        """Ends what still runs, and deletes the arrays."""
        self._end_processes()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _run_until(self, kind: type[Reply] | None, command: Message | None = None) -> Reply | None:
        """The awaited reply, or None if the processes ended first."""
        group, started, before = self._group, time.monotonic(), self.wall_seconds
        assert group is not None
        if command:
            group.send(encode(command))
        while self.ending is None:
            codes = group.exit_codes()  # Before reading, so that no last words are missed.
            messages = self._receive(group)
            self.wall_seconds = before + time.monotonic() - started
            for message in messages:
                if kind and isinstance(message, kind):
                    return message
            if not messages:
                self._look(group, codes)
        return None

    def _receive(self, group: ProcessGroup) -> list[Message]:
        messages: list[Message] = []
        for line in group.receive(POLL_SECONDS):
            message = decode(line)
            if message is None:
                group.log.add(line + b"\n")
            elif isinstance(message, CannotStore):
                raise JobFailure(message.reason)
            elif isinstance(message, Phase):
                self._phase = message.name
            else:
                messages.append(message)
        return messages

    def _look(self, group: ProcessGroup, codes: list[int | None]) -> None:
        """Ends the round if all its processes have ended, one has failed, or a limit is passed."""
        if os.getppid() != _PARENT:
            raise JobFailure("The workflow has ended.")
        limit = self.memory_limit
        if any(codes) or None not in codes:
            self._end(self._reported(codes))
        elif group.memory_bytes() > limit and group.memory_bytes(exact=True) > limit:
            self._end(self._out_of_memory(self._phase))
        elif self.wall_seconds > (timeout := self.entry.limits.timeout):
            message = (
                f"Stopped after {number(timeout)} s, while {self._phase}. Raise measure.timeout."
            )
            self._end(Measurement(status="timeout", message=message))

    def _reported(self, codes: list[int | None]) -> Measurement:
        files = sorted(self.scratch.glob("[0-9]*.json"))
        reports = [from_json(Measurement, path.read_bytes()) for path in files]
        if any((report.peak_memory_mb or 0) * 1e6 > self.memory_limit for report in reports):
            return self._out_of_memory("timing")
        return outcome(reports, codes, self.entry.allocation.processes, self._phase)

    def _out_of_memory(self, phase: str) -> Measurement:
        limit = byte_count(self.memory_limit)
        message = f"Used more than {limit} while {phase}. Raise measure.memory_gb."
        return Measurement(status="out_of_memory", message=message)

    def _end(self, found: Measurement) -> None:
        self._end_processes()
        self.ending = replace(found, machine=describe_host(found.machine))

    def _end_processes(self) -> None:
        if group := self._group:
            self._group = None
            group.end()
            self.log = group.log.text()
