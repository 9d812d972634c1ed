"""Sweeps, and the manifest that lists those of a results folder."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from scalesweep.core.allocation import Roles
from scalesweep.core.answers import across_environments
from scalesweep.core.goals import Goal, Risk
from scalesweep.core.points import Parameters, Point
from scalesweep.core.rounds import FORMAT_VERSION
from scalesweep.core.states import SearchState

if TYPE_CHECKING:
    from scalesweep.core.rounds import Round, RoundsById
    from scalesweep.strategies.base import Strategy
    from scalesweep.targets.base import Reading
else:  # The manifest's reader finds their classes in the registry.
    Strategy = Reading = Any

MOST_ROUNDS = 20
"""The cap of `rounds: auto`."""
DEFAULT_PRECISION = 0.05
ENVIRONMENT, BENCHMARK = "environment", "benchmark"
RoundCount = int | Literal["auto"]


@dataclass(frozen=True, kw_only=True)
class Description:
    """What the engine knows of a study, without importing it."""

    name: str
    roles: Roles
    settings: list[str]
    undeclared: list[str] = field(default_factory=list)
    """Swept parameters that are settings if the stored answers agree across their values."""
    plain: Parameters
    size: str | None
    approximations: list[str]
    limits: dict[str, float]
    units: dict[str, str]
    given: Parameters | None = None
    """The parameters that the config sets, each with its default or None. Format 1 lacks it."""
    reading: Reading | None = None
    """Set for a target whose stores hold text, and not values."""
    added: dict[str, str] = field(default_factory=dict)
    """The names of the parameters that are scalesweep's, by their usual ones."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How the points of one problem are measured and judged."""

    rounds: RoundCount
    least_rounds: int = 1
    is_brief: bool = False
    """Both of `auto`. A brief race has further rounds only for close calls."""
    precision: float = DEFAULT_PRECISION
    tolerance: float | None = None
    goal: Goal = field(default_factory=Goal)
    limits: dict[str, float] = field(default_factory=dict)
    """The study's bounds on metrics. A point beyond one is not ranked beside one that is within."""
    trades_accuracy: bool = False
    """Nor is it then ranked if none is within."""
    units: dict[str, str] = field(default_factory=dict)
    settings: list[str] = field(default_factory=list)
    hardware: list[str] = field(default_factory=list)
    """The swept parameters that are settings, and those of them that add cores."""
    reading: Reading | None = None
    screened: bool = False
    """Every point has a brief first round, and only the later ones decide the winner."""
    answers_must_agree: bool = False
    """A search has taken an undeclared parameter for a setting."""
    spans_problems: bool = False
    """The rivals solve different problems, and meet only so that their ratio can be quoted."""
    plain: Parameters = field(default_factory=dict)
    """The study's plain values, against which a gain is given."""
    environment: str | None = None
    """The parameter that names it, where several are ranked."""
    benchmarks: int = 1
    """How many there are in its suite, each of which could raise a false alarm."""

    @property
    def risk(self) -> Risk:
        return Risk(is_a_race=self.rounds == "auto", claims=self.benchmarks)

    def read(self, problem: "RoundsById") -> "RoundsById":
        """Stored rounds as the sweep reads them. The plain setting's come first."""
        if not self.goal.across:
            return self._read_one_input(problem)
        inputs: dict[str, dict[str, Sequence[Round]]] = {}
        for key, rounds in problem.items():
            name = self.goal.input_of(rounds[0].parameters) if rounds else ""
            inputs.setdefault(name, {})[key] = rounds
        read = ChainMap(*(dict(self._read_one_input(each)) for each in inputs.values()))
        return {key: read[key] for key in problem}

    def _read_one_input(self, problem: "RoundsById") -> "RoundsById":
        if self.reading:
            return self.reading.apply(problem, self.tolerance)
        if axis := self.environment:
            return across_environments(problem, axis, self.plain[axis], self.tolerance)
        return problem

    def read_alone(self, found: "Round") -> "Round":
        return self.read({found.id: [found]})[found.id][0]


@dataclass(frozen=True, kw_only=True)
class Sweep:
    name: str
    study: Description
    strategy: Strategy
    axes: list[list[str]]
    """Each axis is one `grid` parameter, or all the `zip` parameters."""
    rounds: RoundCount
    least_rounds: int = 1
    is_brief: bool = False
    precision: float = DEFAULT_PRECISION
    tolerance: float | None = None
    allow_inaccurate: bool = False
    profile: bool = False
    points: list[Point]
    states: list[SearchState] = field(default_factory=list)
    goal: Goal = field(default_factory=Goal)
    predict: list[Parameters] = field(default_factory=list)
    is_cold: bool = False
    is_sparse: bool = False
    """Its grid has far more cells than it has points."""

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

    def problems(self) -> list[list[Point]]:
        """The points in groups that differ only in settings, and so are ranked together."""
        return self.strategy.problems(self)

    def before_any_step(self) -> "Sweep":
        if not self.explores:
            return self
        return replace(self, points=[], states=[replace(c, steps=[]) for c in self.states])

    def with_settings(self, names: Sequence[str]) -> "Sweep":
        if not names:
            return self
        return replace(self, study=replace(self.study, settings=[*self.study.settings, *names]))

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
