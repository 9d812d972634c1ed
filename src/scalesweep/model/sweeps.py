"""Sweeps, and the manifest that lists those of a results folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from scalesweep.model.commands import Reading
from scalesweep.model.points import Parameters, Point
from scalesweep.model.revisions import Revisions
from scalesweep.model.states import Find, Search, SearchState
from scalesweep.worker.allocation import Roles

FORMAT_VERSION = 2
MOST_ROUNDS = 20
"""The cap of `rounds: auto`."""
ROUNDS_FOR_A_TIE = 10
"""The cap for a rival whose ratio lies within the precision, where little is at stake."""
RISK_OF_A_LOOK = 0.005
"""Looks at growing data are far from independent, so twenty of these stay under `RISK`."""
RISK = 0.05
"""The chance that a ratio's interval misses the truth."""
DEFAULT_PRECISION = 0.05
Rounds = int | Literal["auto"]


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
    """Set for a command."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How the points of one problem are measured and judged."""

    rounds: Rounds
    least_rounds: int = 1
    """Of `auto`."""
    precision: float = DEFAULT_PRECISION
    tolerance: float | None = None
    limits: dict[str, float] = field(default_factory=dict)
    """Bounds on metrics, which a point must meet to be ranked."""
    reading: Reading | None = None
    screened: bool = False
    """In a search, every point has a first round, and only the later ones decide the winner."""
    answers_must_agree: bool = False
    """A search has taken an undeclared parameter for a setting."""

    @property
    def risk(self) -> float:
        """For one look at an interval. A race looks after every round, so the looks share it."""
        return RISK_OF_A_LOOK if self.rounds == "auto" else RISK


@dataclass(frozen=True, kw_only=True)
class Sweep:
    name: str
    study: Description
    axes: list[list[str]]
    """Each axis is one `grid` parameter, or all the `zip` parameters."""
    rounds: Rounds
    precision: float = DEFAULT_PRECISION
    tolerance: float | None = None
    allow_inaccurate: bool = False
    profile: bool = False
    points: list[Point]
    search: Search | None = None
    find: Find | None = None
    revisions: Revisions | None = None
    states: list[SearchState] = field(default_factory=list)
    is_sparse: bool = False
    """Its grid has far more cells than it has points."""

    @property
    def explores(self) -> bool:
        return bool(self.search or self.find or self.revisions)

    @cached_property
    def swept(self) -> list[str]:
        return [name for axis in self.axes for name in axis]

    def problems(self) -> list[list[Point]]:
        """The points in groups that differ only in settings, and so are ranked together."""
        if self.explores:
            return self._explored_problems()
        names = [name for name in self.swept if name not in self.study.settings]
        groups: dict[str, list[Point]] = {}
        for point in self.points:
            groups.setdefault(_key(point, names), []).append(point)
        return list(groups.values())

    def _explored_problems(self) -> list[list[Point]]:
        groups = [state.ids if self.search else state.ids_in_line for state in self.states]
        if self.find and self.find.rivals:
            groups = [ids for state in self.states for ids in state.ids_by_place().values()]
        points = {point.id: point for point in self.points}
        return [[points[key] for key in dict.fromkeys(ids)] for ids in groups]

    def before_any_step(self) -> "Sweep":
        if not self.explores:
            return self
        return replace(self, points=[], states=[replace(c, steps=[]) for c in self.states])

    def with_settings(self, names: Sequence[str]) -> "Sweep":
        if not names:
            return self
        return replace(self, study=replace(self.study, settings=[*self.study.settings, *names]))

    def rules(self, problem: Sequence[Point] = ()) -> Rules:
        # Where settings trade accuracy for time, passing the check is not enough.
        traded = len({_key(point, self.study.approximations) for point in problem}) > 1
        if self.revisions:
            traded = False
        elif self.explores:  # Its rules must not change as points are added.
            traded = not set(self.swept).isdisjoint(self.study.approximations)
        return Rules(
            rounds=self.rounds,
            precision=self.precision,
            tolerance=self.tolerance,
            limits=self.study.limits if traded else {},
            reading=self.study.reading,
            screened=self.search is not None,
            answers_must_agree=bool(self.search and self.study.undeclared),
        )


def _key(point: Point, names: Sequence[str]) -> str:
    return repr([point.parameters[name] for name in names])


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """The config's `report`."""

    title: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    formats: list[str] = field(default_factory=lambda: ["svg"])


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
