"""The hardware that a point asks for, and the parameters that say so."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Layout:
    """Devices along each axis of a mesh."""

    counts: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Layout":
        """From the value that `prepare` gets, such as `2x4`."""
        return cls(tuple(int(count) for count in text.split("x")))

    @property
    def devices(self) -> int:
        return math.prod(self.counts)

    def __str__(self) -> str:
        return "x".join(map(str, self.counts))


@dataclass(frozen=True, kw_only=True)
class Allocation:
    threads: int
    """On each node, whose processes share them. With ranks, each has so many of its own."""
    ranks: int = 0
    """Of a program that a launcher starts."""
    ranks_per_node: int = 1
    processes: int = 1
    processes_per_node: int = 1
    layout: Layout | None = None
    platform: str | None = None
    """None for a study that does not say where it runs."""

    @property
    def nodes(self) -> int:
        """On a cluster. Locally all processes share the one machine."""
        for_processes = math.ceil(self.processes / self.processes_per_node)
        return max(for_processes, math.ceil(self.ranks / self.ranks_per_node))

    @property
    def cores_per_node(self) -> int:
        return self.threads * self.ranks_per_node

    def cores(self, nodes: int) -> int:
        """`nodes` are those that it really had."""
        return self.threads * (self.ranks or nodes)

    def on_one_node(self) -> "Allocation":
        return replace(self, processes_per_node=self.processes, ranks_per_node=self.ranks or 1)

    @property
    def devices(self) -> int:
        return self.layout.devices if self.layout else 1

    @property
    def gpus(self) -> int:
        return self.devices if self.platform == "gpu" else 0

    @property
    def gpus_per_node(self) -> int:
        return self.gpus // self.processes * self.processes_per_node

    @property
    def job_shape(self) -> tuple[int, int]:
        """Nodes are exclusive, so points that agree in this can share a cluster job."""
        return self.nodes, self.gpus_per_node


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The names of the parameters that mean something to the engine. Planning chooses them."""

    threads: str
    layout: str | None = None
    platform: str | None = None
    processes: str | None = None
    number_type: str | None = None
    variant: str | None = None
    ranks: str | None = None

    def allocation(
        self, given: Mapping[str, Any], processes_per_node: int | None = None
    ) -> Allocation:
        processes = given[self.processes] if self.processes else 1
        ranks = given[self.ranks] if self.ranks else 0
        return Allocation(
            threads=given[self.threads],
            ranks=ranks,
            ranks_per_node=min(processes_per_node or ranks, ranks) or 1,
            processes=processes,
            processes_per_node=min(processes_per_node or processes, processes),
            layout=Layout.parse(given[self.layout]) if self.layout else None,
            platform=given[self.platform] if self.platform else "cpu" if self.layout else None,
        )
