"""Tickets tell a job which rounds to measure; receipts say which of them left no store."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalesweep.store.format import write_whole

WORK = Path(".scalesweep")
"""Caches and tickets. Deleting this folder loses no result."""

Receipt = dict[str, tuple[str, str]]
"""Status and message by point id."""


def device_count(layout: str) -> int:
    return math.prod(map(int, layout.split("x")))


@dataclass(kw_only=True)
class Task:
    """One round of one point."""

    id: str
    round: int
    store: str
    title: str
    study: str
    parameters: dict[str, Any]
    identity: dict[str, Any]
    """All that the id covers, except the study and the parameters."""
    sources: dict[str, str]
    inputs: dict[str, str]
    """Digests by path, as they were at planning."""
    tolerance: float | None
    timeout: float
    memory_gb: float | None
    default_memory: bool
    least_memory_bytes: float
    needs_opencl: bool
    resources: dict[str, Any]
    batch: int

    @property
    def name(self) -> str:
        return f"{self.title}, round {self.round + 1}" if self.round else self.title

    @property
    def threads(self) -> int:
        return int(self.parameters["threads"])

    @property
    def processes(self) -> int:
        return int(self.parameters.get("processes", 1))

    @property
    def processes_per_node(self) -> int:
        return min(self.identity["processes_per_node"] or self.processes, self.processes)

    @property
    def nodes(self) -> int:
        return math.ceil(self.processes / self.processes_per_node)

    @property
    def devices(self) -> int:
        return device_count(self.parameters.get("layout", "1"))

    @property
    def on_gpu(self) -> bool:
        return self.parameters.get("platform") == "gpu"

    @property
    def on_jax_gpu(self) -> bool:
        return self.on_gpu and not self.needs_opencl


@dataclass(kw_only=True)
class Ticket:
    tasks: list[Task]
    first: int
    total: int
    """This ticket's place among the run's tasks, for the progress lines."""
    node_cores: int | None
    """Set on a cluster."""
    replacing: dict[str, int | None]
    """Each store's time at planning, from which a second attempt tells what is left to do."""

    def write(self, path: Path) -> None:
        write_whole(path, json.dumps(self, default=vars))


def read_ticket(path: Path) -> Ticket:
    fields = json.loads(path.read_bytes())
    return Ticket(**fields | {"tasks": [Task(**task) for task in fields["tasks"]]})
