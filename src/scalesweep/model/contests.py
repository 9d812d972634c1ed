"""Contests: points that are compared, with all that is needed to measure them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from scalesweep.model.points import Cell, Identity, Point
from scalesweep.model.revisions import Tree
from scalesweep.model.rounds import Round
from scalesweep.model.states import Exploration
from scalesweep.model.sweeps import Rules, Sweep
from scalesweep.worker.allocation import Allocation, Roles

if TYPE_CHECKING:
    from scalesweep.targets.base import Task


@dataclass(frozen=True, kw_only=True)
class Limits:
    timeout: float
    memory_gb: float | None
    default_memory: bool
    """One of the point's sweeps gave no `memory_gb`, so the default holds unless that is more."""
    cluster_default_gb: float | None = None


@dataclass(frozen=True, kw_only=True)
class Case:
    """A point as a job gets it."""

    point: Point
    title: str
    setting: str = ""
    """What tells it from its rivals, in words."""
    task: "Task"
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
    tree: Tree | None = None
    """Where it runs, if it is of a revision."""
    least_memory_bytes: float = 0
    needs_opencl: bool = False
    changed: str = ""
    """A file or library whose change has made its stored rounds stale."""

    @property
    def id(self) -> str:
        return self.point.id

    @property
    def working_directory(self) -> str | None:
        return self.tree.folder if self.tree else None

    @property
    def on_jax_gpu(self) -> bool:
        return bool(self.allocation.gpus) and not self.needs_opencl


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The settings of one problem."""

    sweep: str | None = None
    title: str
    cases: list[Case]
    rules: Rules
    strategy: str
    resources: dict[str, int | str] = field(default_factory=dict)
    batch: int = 1
    profile: bool = False
    exploration: Exploration | None = None
    """Set for a search, a find or a history. Its cases are the points chosen so far."""

    def among(self, ids: Collection[str]) -> "Contest":
        return replace(self, cases=[case for case in self.cases if case.id in ids])


class Explorer(Protocol):
    """Lets a job plan the points that a search or a find chooses."""

    @property
    def may_need_opencl(self) -> bool: ...

    def grow(self, contest: Contest, cells: Sequence[Cell]) -> Contest | None:
        """None if the study is no longer what it was at planning."""

    def review(self, contest: Contest, measured_in: Mapping[str, Tree]) -> Contest:
        """After rounds have shown what their points really use. `measured_in` is by id."""


@dataclass(frozen=True, kw_only=True)
class SweepPlan:
    """A sweep with all that is needed to make its contests."""

    sweep: Sweep
    cases: dict[str, Case]
    resources: dict[str, int | str]
    batch: int
    explorations: list[Exploration] = field(default_factory=list)


History = Mapping[str, Sequence[Round | None]]
"""The rounds of each point that can run here, by id. None stands for one that is still owed."""


@dataclass(frozen=True, eq=False)
class Request:
    """One round of one point, to be measured."""

    case: Case
    round: int | None
    """None for a reference: it takes its turns so that others can be compared with it, and is
    checked, but stores no round of its own."""
    has_paused: bool = False
    """It must not stop before it could see pauses, mostly since an earlier round saw some."""
    is_screening: bool = False
    """It may be stopped early if it is far behind."""
    patience: float | None = None
    """Seconds after which it counts as far behind, even if it has no time yet."""
    is_profiled: bool = False

    @property
    def is_reference(self) -> bool:
        return self.round is None

    @property
    def title(self) -> str:
        return f"{self.case.title}, round {self.round + 1}" if self.round else self.case.title


@dataclass(frozen=True)
class Proposal:
    """What a strategy wants measured next."""

    requests: list[Request]
    reference: Case | None = None
    """The rival that every heat holds, should the requests not fit into one."""
    is_race: bool = False
    """These rounds were not owed: they are to settle a close call."""
    place: str = ""
    """Where in a find these rounds are, in words."""
    cells: list[Cell] = field(default_factory=list)
    """In place of requests: cells of the contest's space that are to become its next points."""
