"""One sweep of a config, as its strategy and its target see it at planning."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import require_installed
from scalesweep.config.keys import Measure, StrategyKeys, SweepConfig, TargetKeys
from scalesweep.core.contests import Case, Proposer, SweepPlan, Task
from scalesweep.core.environments import Recipe
from scalesweep.core.placeholders import fill_text
from scalesweep.core.spaces import Rows
from scalesweep.core.sweeps import ENVIRONMENT, PREFIX, Description, Sweep
from scalesweep.core.values import Quoted
from scalesweep.core.wording import suggestion
from scalesweep.core.workspaces import Workspace
from scalesweep.engine.planning.answers import Additions, Combination, Resolution, Shape
from scalesweep.engine.planning.expansion import Allowance, count_points
from scalesweep.engine.planning.goals import check_goal, targets_of
from scalesweep.identity.snapshot import Snapshot
from scalesweep.registry import IN_ENVIRONMENTS

RESOURCES = ("mem_mb", "runtime", "gpu", "gpu_model", "gres", "constraint", "qos")
SLURM_RESOURCES = ("slurm_partition", "slurm_account", "slurm_extra")


@dataclass(frozen=True, kw_only=True)
class SweepPlanner:
    """It travels in a job's spec, so it holds nothing that it has read from a file."""

    name: str
    given: SweepConfig
    measure: Measure
    machine: str
    max_points: int
    cores: int
    """What a job has, and what `threads: all` stands for."""
    on_cluster: bool
    shell: Mapping[str, str] = field(default_factory=dict)
    nodes: dict[str, str] = field(default_factory=dict)
    """As a case and its identity have them."""
    all_sweeps: Sequence[SweepConfig] = ()
    recipes: Sequence[Recipe] = ()
    added: dict[str, str] = field(default_factory=dict)
    """The names of the parameters that `completed` has added, by their usual ones."""

    @property
    def is_complete(self) -> bool:
        return not (self.recipes or self.given.target.adds_parameters)

    def completed(self, found: Sequence[Additions]) -> "SweepPlanner":
        given, added = self.given, dict[str, str]()
        fixed, grid = dict(given.fixed), dict(given.grid)
        taken = {*fixed, *grid, *given.zip}.union(*(each.taken for each in found))
        for usual in dict.fromkeys(name for each in found for name in each.values):
            name = added[usual] = PREFIX + usual if usual in taken else usual
            values = dict.fromkeys(Quoted(v) for each in found for v in each.values.get(usual, ()))
            if usual == ENVIRONMENT and len(values) == 1:  # Or it would be in every title.
                (fixed[name],) = values
            else:
                grid[name] = list(values)
        given = given.model_copy(update={"fixed": fixed, "grid": grid})
        return replace(self, given=given, added=added)

    @property
    def shape(self) -> Shape:
        given = self.given
        return Shape(
            fixed=given.fixed,
            grid=given.grid,
            zip=given.zip,
            exclude=given.exclude,
            where=given.where,
            most_points=self.max_points,
        )

    @property
    def combinations(self) -> int:
        """Before `where` and `exclude`."""
        return count_points(self.given.fixed, self.given.grid, self.given.zip)

    @property
    def first_env(self) -> dict[str, str]:
        """The sweep's `env`, as its first point has it."""
        given = self.given
        first = given.fixed | {key: axis[0] for key, axis in (given.grid | given.zip).items()}
        return {name: fill_text(text, first) for name, text in given.env.items()}

    @property
    def python_path(self) -> str:
        return self.first_env.get("PYTHONPATH", "")

    @property
    def strategy(self) -> type["Strategy"]:
        return cast(type[Strategy], self.given.strategy)

    @property
    def kind_of_target(self) -> type["Target"]:
        return cast(type[Target], self.given.target)

    def target(self, snapshot: Snapshot) -> "Target":
        kind: type[Target] = IN_ENVIRONMENTS.kinds[0] if self.recipes else self.kind_of_target
        return kind(self, snapshot)

    def plan(self, strategy: "Strategy", study: Description, cases: Iterable[Case]) -> SweepPlan:
        """Two spellings of a point are one."""
        given, measure, by_id = self.given, self.measure, dict[str, Case]()
        for case in cases:
            by_id.setdefault(case.id, case)
        is_once_only = measure.once and measure.rounds == "auto"
        rounds = measure.least_rounds if is_once_only else measure.rounds
        is_quick = measure.quick and not strategy.goes_by_the_times
        goal, first = given.goal, next(iter(by_id.values()), None)
        check_goal(given, study, first.point.parameters if first else ())
        undeclared = [name for name in study.undeclared if name not in goal.across]
        sweep = Sweep(
            name=self.name,
            study=replace(study, added=self.added, undeclared=undeclared),
            goal=goal,
            predict=targets_of(given, study, first.point.parameters if first else {}),
            is_cold=measure.cold,
            strategy=strategy,
            axes=[axis for axis in [list(given.zip), *([key] for key in given.grid)] if axis],
            rounds=1 if is_quick else rounds,
            is_quick=is_quick,
            least_rounds=measure.least_rounds,
            is_brief=measure.brief,
            precision=measure.precision,
            tolerance=given.tolerance,
            profile=measure.profile,
            allow_inaccurate=given.allow_inaccurate,
            allow_warm=given.allow_warm,
            points=[case.point for case in by_id.values()],
            is_sparse=self.combinations > self.max_points,
        )
        return SweepPlan(
            sweep=sweep,
            strategy=strategy,
            cases=by_id,
            resources=given.resources,
            batch=measure.batch,
        )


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


class Target(TargetKeys, ABC):
    """What one sweep measures, for one pass of planning."""

    def __init__(self, planner: SweepPlanner, snapshot: Snapshot) -> None:
        self.planner, self.snapshot = planner, snapshot

    @classmethod
    def own_paths(cls, sweep: SweepConfig, results: Path) -> list[str]:
        """The files and folders that do the measuring, and so are the same for all revisions."""
        return []

    @property
    @abstractmethod
    def code(self) -> str:
        """The digest of what is measured, which is part of every id."""

    @property
    def may_need_opencl(self) -> bool:
        return False

    def libraries(self, answer: Resolution) -> dict[str, str]:
        """The versions that are part of every id."""
        return {}

    def additions(self) -> Additions:
        """Asked before the sweep is complete, if it has environments or `adds_parameters`."""
        return Additions()

    @abstractmethod
    def answer(self, chosen: list[Rows] | None) -> Resolution:
        """For the chosen combinations, or else for all. Raises ConfigError."""

    @abstractmethod
    def needs(self, found: Combination, answer: Resolution, depends: dict[str, str]) -> Needs: ...


@dataclass(frozen=True, kw_only=True)
class Strategy(StrategyKeys, Proposer):
    """What planning asks of a strategy. The manifest stores its fields under its key."""

    @classmethod
    @abstractmethod
    def reserve(cls, planner: SweepPlanner, allowance: Allowance) -> None:
        """Takes the points that can be counted from the config alone."""

    @classmethod
    def completed(cls, planner: SweepPlanner, snapshot: Snapshot) -> SweepPlanner:
        """With the parameters that are not in the config, such as the names of benchmarks."""
        return planner.completed([planner.target(snapshot).additions()])

    @classmethod
    @abstractmethod
    def plan(cls, planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan: ...


def check_resources(sweep: SweepConfig) -> None:
    for key, value in sweep.resources.items():
        if key not in (known := RESOURCES + SLURM_RESOURCES):
            raise ConfigError(f"resources: {key} = {value!r}: unknown. {suggestion(key, known)}")
        if key == "gpu" and not str(value).isdecimal():
            raise ConfigError(f"resources: gpu = {value!r}: expected a number. See gpu_model.")


def runtime_minutes(resources: Mapping[str, object]) -> float | None:
    """Snakemake takes a number of minutes, or a span such as `2h`, and refuses anything else."""
    if (given := resources.get("runtime")) is None:
        return None
    with suppress(ValueError):
        return float(str(given))
    require_installed(f"resources: runtime = {given!r}", ["humanfriendly"])
    from humanfriendly import InvalidTimespan, parse_timespan

    with suppress(InvalidTimespan):
        return float(parse_timespan(str(given))) / 60
    return None
