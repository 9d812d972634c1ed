"""What the engine asks of a target."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from scalesweep.config.fields import Keys
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import Case, Request
from scalesweep.core.rounds import CommandRun, Round, RoundsById, Transcript
from scalesweep.core.spaces import Rows
from scalesweep.core.workspaces import Workspace
from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.heats.site import Seat, Site
from scalesweep.engine.planning.answers import Additions, Answer, Combination
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.present import Present
from scalesweep.identity.snapshot import Snapshot
from scalesweep.masking.secrets import Secrets

USUAL_MEMORY_GB = 4


class Task(ABC):
    """How a point of a target is started and watched. It travels in a job's spec."""

    worker: ClassVar[str]
    """The `Worker` that runs a round, as `package.module:Name`."""
    holds_memory: ClassVar[bool] = True
    """Between its turns, and so beside its rivals."""
    runs_python: ClassVar[bool] = True
    """The timed code runs in the worker itself. Its ranks are workers, and py-spy can read it."""

    @abstractmethod
    def for_the_worker(self) -> dict[str, Any]:
        """JSON, which the worker finds as its order's `task`."""

    def rival(self, request: Request, seat: Seat) -> Rival:
        return Rival(request, seat)

    @property
    def build_key(self) -> str | None:
        """The same for all points that share a build."""
        return None

    def make_its_build(self, case: Case, site: Site, say: Callable[[str], None]) -> object:
        """Unless that is current."""
        return None

    def products(self, case: Case, present: Present, processor: str) -> dict[str, str] | None:
        """The digests of its build's output on such a processor, or None if that is not current."""
        return None

    def usual_memory_gb(self, case: Case) -> float:
        """What a cluster job asks for on a node, unless the config says."""
        allocation = case.allocation
        on_host = 0 if allocation.gpus else case.least_memory_bytes / allocation.nodes / 1e9
        return (
            USUAL_MEMORY_GB * allocation.processes_per_node + 8 * on_host
        )  # The check needs room.


class NoTask(Task):
    """Of a point that cannot be measured."""

    def for_the_worker(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What one point needs beyond its values."""

    task: Task
    files: dict[str, list[str]] = field(default_factory=dict)
    """Digests that its id covers, by what they are."""
    sources: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    """Digests by path, of Python's source and of other files. They must not change in a run."""
    opencl: bool = False
    code: str = ""
    libraries: dict[str, str] = field(default_factory=dict)
    once: bool = False
    workspace: Workspace | None = None
    """Each of these four, if it is set, replaces that of the whole sweep."""


@dataclass(frozen=True, kw_only=True)
class Reading(ABC):
    """It is applied whenever rounds are read, so changing it reruns nothing."""

    time: str | None
    """The value that is the program's own clock."""
    agree: list[str]
    """The values that make its answer."""
    digest: str

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @abstractmethod
    def masked(self, run: CommandRun, secrets: Secrets) -> CommandRun:
        """The run as it may be stored. It reads the same, unless a secret is itself read."""

    @abstractmethod
    def misses_masked_text(self, found: Round, secrets: Secrets) -> bool:
        """Whether it would read something that was masked under an earlier reading."""

    @abstractmethod
    def apply(self, problem: RoundsById, tolerance: float | None) -> RoundsById: ...

    @abstractmethod
    def in_each_run(self, column: str, transcript: Transcript) -> list[float]:
        """Empty unless every run gives a number for it."""

    @abstractmethod
    def as_seconds(self, value: object) -> float:
        """Of a value that is a duration, or else NaN."""


class Target(ABC):
    """What one sweep measures, for one pass of planning."""

    key: ClassVar[str]
    """The key of a sweep that chooses this target."""
    keys: ClassVar[type[Keys]]
    """That key, and the others that belong to it."""
    reading: ClassVar[type[Reading] | None] = None
    """With one, its descriptions must have `key` as their name, by which a manifest tells it."""
    adds_parameters: ClassVar[bool] = False

    def __init__(self, planner: SweepPlanner, snapshot: Snapshot) -> None:
        self.planner, self.snapshot = planner, snapshot

    @classmethod
    def of(cls, planner: SweepPlanner, snapshot: Snapshot) -> "Target":
        from scalesweep.targets.environments import InEnvironments

        return (InEnvironments if planner.recipes else cls)(planner, snapshot)

    @classmethod
    def built_in_name(cls, sweep: SweepConfig) -> str:
        """Set if what it measures is part of scalesweep, and none of the user's code."""
        return ""

    @classmethod
    def paths(cls, sweep: SweepConfig, moved: Callable[[str], str]) -> dict[str, Any]:
        """Those of its keys that hold paths, with each of them moved."""
        return {}

    @classmethod
    def lines(cls, sweep: SweepConfig) -> list[str]:
        """Other texts, in which files may be named."""
        return []

    @property
    @abstractmethod
    def code(self) -> str:
        """The digest of what is measured, which is part of every id."""

    @property
    def may_need_opencl(self) -> bool:
        return False

    def libraries(self, answer: Answer) -> dict[str, str]:
        """The versions that are part of every id."""
        return {}

    def additions(self) -> Additions:
        """Asked before the sweep is complete, if it has environments or `adds_parameters`."""
        return Additions()

    @abstractmethod
    def answer(self, chosen: list[Rows] | None) -> Answer:
        """For the chosen combinations, or else for all. Raises ConfigError."""

    @abstractmethod
    def needs(self, found: Combination, answer: Answer, depends: dict[str, str]) -> Needs: ...
