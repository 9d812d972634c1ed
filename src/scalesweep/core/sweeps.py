"""Sweeps, and the manifest that lists those of a results folder."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from pydantic import GetPydanticSchema

from scalesweep.core.allocation import Roles
from scalesweep.core.answers import across_environments
from scalesweep.core.conditions import bounds
from scalesweep.core.goals import Goal, Risk
from scalesweep.core.points import Parameters, Point, magnitude_of, points_alike
from scalesweep.core.rounds import FORMAT_VERSION, CommandRun, Round, RoundsById, Transcript
from scalesweep.core.spaces import SearchState
from scalesweep.core.wording import assignments
from scalesweep.masking.secrets import Secrets

_OF_ANY_KIND = GetPydanticSchema(lambda _, handler: handler(Any))
"""The manifest's reader finds the class of such a field in the registry."""

Profiling = bool | Literal["auto"]
MOST_ROUNDS = 20
"""The cap of `rounds: auto`."""
DEFAULT_PRECISION = 0.05
ENVIRONMENT, BENCHMARK, REVISION, SIZE = "environment", "benchmark", "revision", "size"
PREFIX = "scalesweep_"
"""A parameter that scalesweep adds gets this before its name, if the study has taken that."""

RoundCount = int | Literal["auto"]


@dataclass(frozen=True, kw_only=True)
class Reading(ABC):
    """How stored text becomes values. It is applied on each read, so changing it reruns nothing."""

    time: str | None
    """The value that is the program's own clock."""
    agree: list[str]
    """The values that make its answer."""
    digest: str

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @abstractmethod
    def masked(self, run: CommandRun, parameters: Parameters, secrets: Secrets) -> CommandRun:
        """The run as it may be stored. It reads the same, unless a secret is itself read."""

    @abstractmethod
    def misses_masked_text(self, found: Round, secrets: Secrets) -> bool:
        """Whether it would read something that was masked under an earlier reading."""

    @abstractmethod
    def apply(self, problem: RoundsById, tolerance: float | None, is_a_line: bool) -> RoundsById:
        """On a line, the answers are held to the first that runs, and else only to the first."""

    @abstractmethod
    def in_each_run(
        self, column: str, transcript: Transcript, parameters: Parameters
    ) -> list[float]:
        """Empty unless every run gives a number for it."""

    @abstractmethod
    def are_other_units(self, printed: Collection[str]) -> bool:
        """True if numbers that these words follow cannot be compared as they stand."""

    @abstractmethod
    def as_seconds(self, value: object) -> float:
        """The seconds of a value that is a duration, or else NaN."""


@dataclass(frozen=True, kw_only=True)
class Description:
    """What the engine knows of a study, without importing it."""

    name: str
    roles: Roles
    settings: list[str]
    undeclared: list[str] = field(default_factory=list)
    """Swept parameters of which neither the study nor the sweep says whether they are settings."""
    plain: Parameters
    size: str | None
    approximations: list[str]
    limits: dict[str, float]
    units: dict[str, str]
    given: Parameters | None = None
    """The parameters that the config sets, each with its default or None. Format 1 lacks it."""
    reading: Annotated[Reading | None, _OF_ANY_KIND] = None
    """Set for a target whose stores hold text, and not values."""
    added: dict[str, str] = field(default_factory=dict)
    """The names of the parameters that are scalesweep's, by their usual ones."""


def point_title(sweep: str, values: Parameters, added: Mapping[str, str]) -> str:
    """A benchmark's name speaks for itself, and may begin with the sweep's."""
    rest = {name: value for name, value in values.items() if name != added.get(BENCHMARK)}
    benchmark = values.get(added.get(BENCHMARK, ""), "")
    opening = "" if benchmark.startswith(f"{sweep}.") else sweep
    return " ".join(filter(None, [opening, benchmark, assignments(rest)]))


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How the points of one problem are measured and judged."""

    rounds: RoundCount
    least_rounds: int = 1
    """Used only with `rounds: auto`."""
    is_brief: bool = False
    """True if `rounds: auto` adds rounds only for close calls."""
    is_quick: bool = False
    """True for a first look, whose one round is short and is not repeated."""
    precision: float = DEFAULT_PRECISION
    tolerance: float | None = None
    allow_warm: bool = False
    goal: Goal = field(default_factory=Goal)
    limits: dict[str, float] = field(default_factory=dict)
    """The study's upper bounds on its metrics."""
    widened: dict[str, float] = field(default_factory=dict)
    """The study's bounds that the sweep has replaced by its own."""
    trades_accuracy: bool = False
    """True if settings differ in an approximation, so that a point must give those metrics."""
    units: dict[str, str] = field(default_factory=dict)
    settings: list[str] = field(default_factory=list)
    """The swept parameters that are settings."""
    axes: list[list[str]] = field(default_factory=list)
    roles: Roles = Roles(threads="threads")  # noqa: RUF009
    size: str | None = None
    """The parameter that is declared as the problem's size."""
    reading: Reading | None = None
    screened: bool = False
    """Every point has a brief first round, and only the later ones decide the winner."""
    has_revisions: bool = False
    is_a_line: bool = False
    """True for a find along one parameter, whose points come in order from its safe end."""
    spans_problems: bool = False
    """The rivals solve different problems, and meet only so that their ratio can be quoted."""
    plain: Parameters = field(default_factory=dict)
    """The study's plain values, against which a gain is given."""
    environment: str | None = None
    """The parameter that names it, where several are ranked."""
    benchmarks: int = 1
    """How many there are in its suite, each of which could raise a false alarm."""
    is_a_suite: bool = False

    @property
    def risk(self) -> Risk:
        return Risk(is_a_race=self.rounds == "auto", claims=self.benchmarks)

    @property
    def swept(self) -> list[str]:
        return [name for axis in self.axes for name in axis]

    def read(self, problem: RoundsById) -> RoundsById:
        """Stored rounds as the sweep reads them. The plain setting's come first."""
        if not self.goal.across:
            return self._read_one_input(problem)
        inputs: dict[str, dict[str, Sequence[Round]]] = {}
        for key, rounds in problem.items():
            name = self.goal.input_of(rounds[0].parameters) if rounds else ""
            inputs.setdefault(name, {})[key] = rounds
        read = ChainMap(*(dict(self._read_one_input(each)) for each in inputs.values()))
        return {key: read[key] for key in problem}

    def _read_one_input(self, problem: RoundsById) -> RoundsById:
        if self.reading:
            return self.reading.apply(problem, self.tolerance, self.is_a_line)
        if axis := self.environment:
            return across_environments(problem, axis, self.plain[axis], self.tolerance)
        return problem

    def read_alone(self, found: Round) -> Round:
        return self.read({found.id: [found]})[found.id][0]


@dataclass(frozen=True, kw_only=True)
class Terms:
    """How a sweep chooses its points, as the manifest stores it. These are a plain grid's."""

    key: ClassVar[str] = ""
    """The key of a sweep that chooses this strategy."""
    adapts: ClassVar[bool] = False
    """True if it chooses its points as it goes."""

    @property
    def goes_by_the_times(self) -> bool:
        """True if its times choose its points, so that a first look would mislead it."""
        return self.adapts

    def problems(self, sweep: "Sweep") -> list[list[Point]]:
        """The points in groups that differ only in settings, and so are ranked together."""
        return points_alike(sweep.points, [n for n in sweep.swept if n not in sweep.study.settings])

    def trades_accuracy(self, sweep: "Sweep", problem: Sequence[Point]) -> bool:
        """True if the settings of the problem differ in an approximation."""
        return len(points_alike(problem, sweep.study.approximations)) > 1

    def rules(self, sweep: "Sweep", problem: Sequence[Point]) -> Rules:
        environment = sweep.study.added.get(ENVIRONMENT)
        settings = [name for name in sweep.swept if name in sweep.study.settings]
        limits = sweep.study.limits
        widened = {n: most for n, most in limits.items() if bounds(sweep.goal.limits, n)[1]}
        return Rules(
            goal=sweep.goal,
            settings=settings,
            axes=sweep.axes,
            roles=sweep.study.roles,
            size=sweep.study.size,
            rounds=sweep.rounds,
            least_rounds=1 if self.adapts else sweep.least_rounds,
            is_brief=sweep.is_brief,
            is_quick=sweep.is_quick,
            precision=sweep.precision,
            tolerance=sweep.tolerance,
            allow_warm=sweep.allow_warm or bool(sweep.benchmarks),  # As under its own tool.
            limits={name: most for name, most in limits.items() if name not in widened},
            widened=widened,
            units=sweep.study.units,
            trades_accuracy=self.trades_accuracy(sweep, problem),
            reading=sweep.study.reading,
            plain=sweep.study.plain,
            benchmarks=max(1, sweep.benchmarks),
            is_a_suite=bool(sweep.benchmarks),
            environment=environment if environment in sweep.study.plain else None,
        )


@dataclass(frozen=True, kw_only=True)
class Sweep:
    name: str
    study: Description
    strategy: Annotated[Terms, _OF_ANY_KIND]
    axes: list[list[str]]
    """Each axis is one `grid` parameter, or all the `zip` parameters."""
    rounds: RoundCount
    least_rounds: int = 1
    is_brief: bool = False
    is_quick: bool = False
    precision: float = DEFAULT_PRECISION
    tolerance: float | None = None
    allow_inaccurate: bool = False
    allow_warm: bool = False
    profile: Profiling = False
    points: list[Point]
    states: list[SearchState] = field(default_factory=list)
    goal: Goal = field(default_factory=Goal)
    predict: list[Parameters] = field(default_factory=list)
    is_cold: bool = False
    is_sparse: bool = False
    """True if its grid has far more cells than it has points."""

    @property
    def explores(self) -> bool:
        return self.strategy.adapts

    @cached_property
    def swept(self) -> list[str]:
        return [name for axis in self.axes for name in axis]

    @cached_property
    def benchmarks(self) -> int:
        """Zero if it has no suite."""
        name = self.study.added.get(BENCHMARK)
        return len({point.parameters[name] for point in self.points}) if name else 0

    @cached_property
    def size(self) -> str | None:
        """The swept parameter along which the problems grow.

        It is the declared one, or else the only number among those that are no settings.
        """
        study, points = self.study, self.points
        values = {n: {magnitude_of(p.parameters.get(n)) for p in points} for n in self.swept}
        numbers = [
            name
            for name in self.swept
            if name not in study.settings
            and len(values[name]) > 1
            and all(v > 0 for v in values[name])
        ]
        if declared := study.size or (SIZE if SIZE in numbers else None):
            return declared if declared in numbers else None
        return numbers[0] if len(numbers) == 1 and numbers[0] not in self.goal.across else None

    @property
    def undeclared(self) -> list[str]:
        """The parameters that might be settings, and are not ranked since nobody has said so."""
        return [name for name in self.study.undeclared if name != (self.study.size or SIZE)]

    def problems(self) -> list[list[Point]]:
        """The points in groups that differ only in settings, and so are ranked together."""
        return self.strategy.problems(self)

    def before_any_step(self) -> "Sweep":
        if not self.explores:
            return self
        return replace(self, points=[], states=[replace(c, steps=[]) for c in self.states])

    def rules(self, problem: Sequence[Point] = ()) -> Rules:
        return self.strategy.rules(self, problem)


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """The config's `report`."""

    title: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    formats: list[str] = field(default_factory=lambda: ["svg"])
    plot: list[str] = field(default_factory=list)
    phases: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format_version: int = FORMAT_VERSION
    machine: str
    command: str
    sweeps: list[Sweep]
    calibration: list[Point] = field(default_factory=list)
    presentation: Presentation = field(default_factory=Presentation)
    unfinished_run: str = ""
    """The name of the run, while it has not made its tables."""

    def only(self, name: str) -> "Manifest":
        """One of its sweeps, without what belongs to the whole run."""
        sweeps = [sweep for sweep in self.sweeps if sweep.name == name]
        return replace(self, sweeps=sweeps, calibration=[], presentation=Presentation())
