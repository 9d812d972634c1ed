"""Contests: points that are compared, with all that is needed to measure them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scalesweep.model.commands import Build, Program
from scalesweep.model.points import Allocation, Identity, Point
from scalesweep.model.rounds import Round
from scalesweep.model.sweeps import Roles, Rules, Sweep


@dataclass(frozen=True, kw_only=True)
class Limits:
    timeout: float
    memory_gb: float | None
    default_memory: bool
    """One of the point's sweeps gave no `memory_gb`, so the default holds unless that is more."""
    cluster_default_gb: float | None = None


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A point as a job gets it."""

    point: Point
    title: str
    setting: str = ""
    """What tells it from its rivals, in words."""
    runner: str
    study: str
    folder: str
    """Of its stores, from the results folder."""
    roles: Roles
    identity: Identity
    allocation: Allocation
    limits: Limits
    sources: dict[str, str]
    inputs: dict[str, str]
    """Digests by path, as they were at planning."""
    program: Program | None = None
    build: Build | None = None
    least_memory_bytes: float = 0
    needs_opencl: bool = False
    changed: str = ""
    """A file or library whose change has made its stored rounds stale."""

    @property
    def id(self) -> str:
        return self.point.id

    @property
    def number_type(self) -> object:
        """The precision that was asked for, such as float32."""
        name = self.roles.number_type
        return self.point.parameters[name] if name else None

    @property
    def on_jax_gpu(self) -> bool:
        return bool(self.allocation.gpus) and not self.needs_opencl


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The settings of one problem."""

    sweep: str | None = None
    title: str
    entries: list[Entry]
    rules: Rules
    strategy: str
    resources: dict[str, int | str] = field(default_factory=dict)
    batch: int = 1


@dataclass(frozen=True, kw_only=True)
class Lineup:
    """A sweep with all that is needed to make its contests."""

    sweep: Sweep
    entries: dict[str, Entry]
    resources: dict[str, int | str]
    batch: int


History = Mapping[str, Sequence[Round | None]]
"""The rounds of each point that can run here, by id. None stands for one that is still owed."""


@dataclass(frozen=True, eq=False)
class Slot:
    """One round of one point, to be measured."""

    entry: Entry
    round: int | None
    """None for a guest: it takes its turns so that others can be compared with it, and is checked,
    but stores no round of its own."""
    has_paused: bool = False
    """An earlier round saw pauses, so this one must not stop before it could see them too."""

    @property
    def is_guest(self) -> bool:
        return self.round is None

    @property
    def title(self) -> str:
        return f"{self.entry.title}, round {self.round + 1}" if self.round else self.entry.title


@dataclass(frozen=True)
class Proposal:
    """What a strategy wants measured next."""

    slots: list[Slot]
    anchor: Entry | None = None
    """The rival that every heat holds, should the slots not fit into one."""
    is_race: bool = False
    """These rounds were not owed: they are to settle a close call."""
