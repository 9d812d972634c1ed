"""A point, the hardware that it needs, and all else that its id covers."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

Parameters = dict[str, Any]
"""A study's arguments by name, as JSON values."""
Cell = tuple[int, ...]
"""A place on each axis of a space."""
METHOD_VERSION = 2
"""Part of every id. Raise it when stored times or errors are no longer what a round would give."""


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
class Identity:
    """All that an id covers, except the study's name and the parameters."""

    code: str
    libraries: dict[str, str]
    machine: str
    seconds: float
    placement: str
    outputs: str
    env: dict[str, str]
    depends: list[str]
    files: dict[str, list[str]]
    """Digests of the input files, by parameter."""
    processes_per_node: int | None
    paired: bool = False
    once: bool = False
    method: int = 1


@dataclass(frozen=True, kw_only=True)
class TracedDependencies:
    """What a round imported, read and loaded, beyond the files that its identity covers."""

    files: dict[str, str | None] = field(default_factory=dict)
    """Digests by path, from the working directory if it is inside. None where there was no file."""
    libraries: dict[str, str | None] = field(default_factory=dict)
    folder: str = ""
    """The working directory, if any of the files lay outside it."""


@dataclass(frozen=True, kw_only=True)
class Point:
    id: str
    parameters: Parameters
    rounds: tuple[int, ...] = ()
    """The stored rounds that a results folder shows. A plan leaves this empty."""
    unmeasured: tuple[str, str] | None = None
    """The status and message of a point that the run did not measure."""
