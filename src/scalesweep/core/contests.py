"""Contests: points that are compared, with all that is needed to measure them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, Self

from scalesweep.core.allocation import Allocation, Roles
from scalesweep.core.points import Cell, Identity, Parameters, Point
from scalesweep.core.report import Status
from scalesweep.core.rounds import (
    AMONG_RIVALS,
    Measurement,
    Round,
    RoundsById,
    is_warm_after_one_call,
    may_pause,
    status_of,
)
from scalesweep.core.spaces import Axis, SearchState, Space, Step
from scalesweep.core.sweeps import Profiling, Rules, Sweep, Terms, point_title
from scalesweep.core.workspaces import HERE, Workspace

_FIRST_LOOK_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class Limits:
    timeout: float
    memory_gb: float | None
    default_memory: bool
    """One of the point's sweeps gave no `memory_gb`, so the default holds unless that is more."""
    cluster_default_gb: float | None = None


USUAL_MEMORY_GB = 4


class Task(ABC):
    """How a point of a target is started and watched. It travels in a job's spec."""

    worker: ClassVar[str]
    """The `Worker` that runs a round, as `package.module:Name`."""
    holds_memory: ClassVar[bool] = True
    """Between its turns, and so beside its rivals."""
    runs_python: ClassVar[bool] = True
    """The timed code runs in the worker itself. Its ranks are workers."""
    may_start_early: ClassVar[bool] = False
    """Its worker takes a head start beside its rivals."""

    @abstractmethod
    def for_the_worker(self) -> dict[str, Any]:
        """JSON, which the worker finds as its order's `task`."""

    @property
    def build_key(self) -> str | None:
        """The same for all points that share a build."""
        return None

    @property
    def may_start_python(self) -> bool:
        """Of a task that does not itself run it."""
        return False

    def usual_memory_gb(self, case: "Case") -> float:
        """What a cluster job asks for on a node, unless the config says."""
        allocation = case.allocation
        on_host = 0 if allocation.gpus else case.least_memory_bytes / allocation.nodes / 1e9
        return (
            USUAL_MEMORY_GB * allocation.processes_per_node + 8 * on_host
        )  # The check needs room.


@dataclass(frozen=True)
class StudyTask(Task):
    worker = "scalesweep.worker.function.round:FunctionWorker"
    may_start_early = True

    study: str
    files: tuple[str, ...] = ()
    """The parameters that name input files."""

    def for_the_worker(self) -> dict[str, Any]:
        return {"study": self.study, "files": self.files}


class NoTask(Task):
    """The task of a point that cannot be measured."""

    def for_the_worker(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, kw_only=True)
class Case:
    """A point as a job gets it."""

    point: Point
    title: str
    setting: str = ""
    """What tells it from its rivals, in words."""
    task: Task
    study: str
    folder: str
    """The folder of its stores, within the results folder."""
    roles: Roles
    identity: Identity
    allocation: Allocation
    limits: Limits
    sources: dict[str, str]
    inputs: dict[str, str]
    """Digests by path, as they were at planning."""
    workspace: Workspace = HERE
    least_memory_bytes: float = 0
    needs_opencl: bool = False
    changed: str = ""
    """What has changed, and so made its stored rounds stale."""
    awaits_its_build: bool = False
    """Its stored rounds hold after all, if a new build gives the same output."""
    shell: Mapping[str, str] = field(default_factory=dict)
    """Digests of the variables where the run was started, less those that its sweep sets."""

    @property
    def id(self) -> str:
        return self.point.id

    @property
    def gpu_runtime(self) -> str:
        """A study that uses OpenCL finds its own device."""
        if not self.allocation.gpus or self.needs_opencl:
            return ""
        return "jax" if "jax" in self.identity.libraries else "cuda"


@dataclass(frozen=True, kw_only=True)
class Exploration:
    """A search state, with all that is needed to go on from it."""

    space: Space
    state: SearchState
    most_points: int
    cases: dict[str, Case] = field(default_factory=dict)
    """The cases of its steps, by id."""
    inputs: list[Axis] = field(default_factory=list)
    """The axes of `across`. Each cell of its space that is chosen is measured on all of them."""

    @cached_property
    def whole_space(self) -> Space:
        return replace(self.space, axes=[*self.space.axes, *self.inputs])

    def on_each_input(self, cells: Iterable[Cell]) -> list[Cell]:
        """These cells on every input, less those that it has already."""
        ends = list(product(*(range(len(axis)) for axis in self.inputs)))
        taken = {step.cell for step in self.state.steps}
        return [cell + end for cell in cells for end in ends if cell + end not in taken]

    def with_steps(self, steps: Sequence[Step], new: Iterable[Case] = ()) -> Self:
        known = {case.id: case for case in reversed([*self.cases.values(), *new])}
        cases = {step.id: known[step.id] for step in steps}
        return replace(self, state=replace(self.state, steps=list(steps)), cases=cases)

    def extended(self, cells: Sequence[Cell], cases: Sequence[Case]) -> Self:
        steps = [Step(cell=cell, id=case.id) for cell, case in zip(cells, cases, strict=True)]
        return self.with_steps([*self.state.steps, *steps], cases)

    def having_spent(self, seconds: float) -> Self:
        *earlier, last = self.state.steps
        steps = [*earlier, replace(last, seconds=last.seconds + seconds)]
        return replace(self, state=replace(self.state, steps=steps))


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The settings of one problem."""

    sweep: str | None = None
    title: str
    cases: list[Case]
    rules: Rules
    strategy: "Proposer"
    resources: dict[str, int | str] = field(default_factory=dict)
    batch: int = 1
    profile: Profiling = False
    exploration: Exploration | None = None
    """Set if the strategy chooses its points. The cases are then those chosen so far."""
    is_a_smaller_size: bool = False
    """The sweep's verdict is about a larger one."""
    whole: Sweep | None = None
    """Set if it holds a whole sweep, for the ratios that are quoted between its problems."""

    def propose(self, history: "History") -> "Proposal | None":
        return self.strategy.propose(self, history)

    def owed(self, history: "History") -> list["Request"]:
        """The rounds that every point gets, whatever the times."""
        return [
            Request.given(history, case, index)
            for case in self.cases
            for index, found in enumerate(history.get(case.id, ()))
            if found is None
        ]

    def exploring(self, exploration: Exploration) -> "Contest":
        """On a cluster the job's memory is already asked for, so new cases keep the old limits."""
        known, limits = {case.id: case for case in self.cases}, self.cases[0].limits
        cases = [
            known.get(key) or replace(case, limits=limits)
            for key, case in exploration.cases.items()
            if not case.point.unmeasured
        ]
        return replace(self, cases=cases, exploration=exploration)

    def among(self, ids: Collection[str]) -> "Contest":
        return replace(self, cases=[case for case in self.cases if case.id in ids])


@dataclass(frozen=True, kw_only=True)
class SweepPlan:
    """A sweep with all that is needed to make its contests."""

    sweep: Sweep
    strategy: "Proposer"
    cases: dict[str, Case]
    resources: dict[str, int | str]
    batch: int
    explorations: list[Exploration] = field(default_factory=list)
    cells: "CellSource | None" = None
    """It lets a job plan the points that the strategy chooses."""

    def contests(self, on_cluster: bool = False) -> list[Contest]:
        return list(self.strategy.contests(self, on_cluster))

    def contest(self, held: Parameters, cases: list[Case], rules: Rules) -> Contest:
        return Contest(
            sweep=self.sweep.name,
            title=point_title(self.sweep.name, held, self.sweep.study.added),
            cases=cases,
            rules=rules,
            strategy=self.strategy,
            resources=self.resources,
            batch=self.batch,
            profile=self.sweep.profile,
        )


History = Mapping[str, Sequence[Round | None]]
"""The rounds of each point that can run here, by id. None stands for one that is still owed."""


def stored_rounds(history: History) -> dict[str, list[Round]]:
    return {key: [found for found in rounds if found] for key, rounds in history.items()}


@dataclass(frozen=True, eq=False)
class Request:
    """One round of one point, to be measured."""

    case: Case
    round: int | None
    """None for a reference: it takes its turns so that others can be compared with it, and is
    checked, but stores no round of its own."""
    has_paused: bool = False
    """It must not stop before it could see pauses, mostly since an earlier round saw some."""
    is_warm_after_one_call: bool = False
    is_screening: bool = False
    """It may be stopped early if it is far behind."""
    patience: float | None = None
    """Seconds after which it counts as far behind, even if it has no time yet."""
    is_a_first_look: bool = False
    replaces: Round | None = None
    """The stored round of that number, which was busy."""
    failed_among_rivals: str = ""
    """The warning of a point that must run alone for that reason."""
    traced_attempt: Measurement | None = None
    """A try that was only good for its trace, since that slowed it."""

    @classmethod
    def given(cls, history: History, case: Case, index: int | None) -> "Request":
        rounds = [found for found in history[case.id] if found]
        alone = (found.warnings[AMONG_RIVALS] for found in rounds if AMONG_RIVALS in found.warnings)
        return cls(
            case,
            index,
            has_paused=may_pause(rounds),
            is_warm_after_one_call=is_warm_after_one_call(rounds),
            failed_among_rivals=next(alone, ""),
        )

    @property
    def seconds(self) -> float:
        """For its timed calls."""
        return min(
            self.case.identity.seconds, _FIRST_LOOK_SECONDS if self.is_a_first_look else math.inf
        )

    @property
    def is_reference(self) -> bool:
        return self.round is None

    @property
    def title(self) -> str:
        return f"{self.case.title}, round {self.round + 1}" if self.round else self.case.title


class Why(StrEnum):
    """The reason for a round that was not owed."""

    CLOSE_CALL = "close call"
    QUOTED = "to be quoted"
    PERCENTILE = "more calls, for a percentile"
    FIRST_LOOK = "it has had only a first look"
    BUSY = "the machine was busy"
    ANSWER = "to see whether its answer repeats"


@dataclass(frozen=True)
class Proposal:
    """What a strategy wants measured next."""

    requests: list[Request]
    reference: Case | None = None
    """The rival that every heat holds, should the requests not fit into one."""
    why: Why | None = None
    hash_seed: str = ""
    """For its first heat. Without one, that gets a random seed, as any further heat does."""
    place: str = ""
    """Where in its space these rounds are, in words."""
    cells: list[Cell] = field(default_factory=list)
    """In place of requests: cells of the contest's space that are to become its next points."""

    @property
    def is_race(self) -> bool:
        """True if its rounds were not owed."""
        return self.why is not None


@dataclass(frozen=True)
class Pairing:
    """A slow point and a fast one, between which a profile is to explain the gap."""

    cases: tuple[Case, Case]
    ratio: float
    is_clear: bool = False


@dataclass(frozen=True, kw_only=True)
class Proposer(Terms, ABC):
    """What a job asks of a strategy.

    `propose` is a pure function of a contest and its stored rounds. So a strategy goes on after a
    kill with no state of its own, and a finished one proposes nothing.
    """

    @abstractmethod
    def contests(self, plan: SweepPlan, on_cluster: bool) -> Iterator[Contest]: ...

    @abstractmethod
    def propose(self, contest: Contest, history: History) -> Proposal | None:
        """What to measure next, or None if the contest is finished."""

    def leader(self, contest: Contest, history: History) -> tuple[Case, float] | None:
        """The best so far and its time, for the progress bar."""
        return None

    def gaps(self, contest: Contest, history: History) -> list[Pairing]:
        """Those that its verdict is likely to give, going by the rounds so far."""
        return []

    def to_profile(self, contest: Contest, rounds: RoundsById) -> Collection[str]:
        """The ids of those that get a profile under `profile: true`."""
        tolerance = contest.rules.tolerance
        return {k for k, own in rounds.items() if own and status_of(own, tolerance)[0] == Status.OK}

    def step_label(self, exploration: Exploration, number: int) -> str:
        return f"{self.key} {number}"

    def outlook(self, exploration: Exploration) -> str:
        """What `status` says of the points that are yet to be chosen."""
        return ""

    def seconds_to_explore(self, contest: Contest) -> float:
        """What a cluster job asks for beyond the rounds that are due."""
        return 0.0


class CellSource(ABC):
    """Plans the points that a strategy chooses inside a job. It travels in the job's spec."""

    may_need_opencl: bool

    @abstractmethod
    def grow(self, contest: Contest, cells: Sequence[Cell], results: Path) -> Contest:
        """The contest with a point for each of the cells. Raises ConfigError."""

    def review(self, contest: Contest, measured_in: Mapping[str, Workspace]) -> Contest:
        """After rounds have shown what their points really use. `measured_in` is by id."""
        return contest
