"""A point, the hardware that it needs, and all else that its id covers."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from scalesweep.core.report import Status
from scalesweep.core.values import spelled_number

Parameters = dict[str, Any]
"""A study's arguments by name, as JSON values."""
Cell = tuple[int, ...]
"""A place on each axis of a space."""
ABSENT = (Status.SKIPPED, "The suite has no such benchmark here.")
"""Of a point that only another revision or environment has."""
METHOD_VERSION = 4
"""Part of every id. Raise it when stored times or errors are no longer what a round would give."""


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)


def magnitude_of(value: Any) -> float:
    """A parameter's number, or the product of its lengths. NaN for anything else."""
    if isinstance(value, list) and value and all(type(length) is int for length in value):
        value = math.prod(value)
    value = spelled_number(value)
    return float(value) if is_number(value) and value > 0 else math.nan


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
    cold: bool = False
    nodes: dict[str, str] = field(default_factory=dict)
    """What its job asks a cluster for. It is empty for a point that is measured locally."""


@dataclass(frozen=True, kw_only=True)
class Listing:
    """The names in a folder that count. Its patterns are globs, or kinds such as `/modules`."""

    only: list[str] | None = None
    without: list[str] = field(default_factory=list)
    digest: str = ""


@dataclass(frozen=True, kw_only=True)
class TracedDependencies:
    """What a round used, beyond what its identity covers. Paths are named by `Places`."""

    files: dict[str, str | None] = field(default_factory=dict)
    """Digests of those that it read or ran, and None for each path that it found absent."""
    tested: dict[str, str] = field(default_factory=dict)
    """Links, and paths that it only asked about, each with its kind or size."""
    listings: dict[str, Listing] = field(default_factory=dict)
    rewritten: dict[str, str] = field(default_factory=dict)
    """The origins of the files that it read and then wrote."""
    folder: str = ""
    """The working directory, if any of the files lay outside it. A store has blanks for the parts
    that it shares with none of them."""
    libraries: dict[str, str | None] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)
    """For each that it imported, the first folder of the import path that had one of that name."""
    modules: list[str] = field(default_factory=list)
    """The names that it imported, or may have tried to."""
    programs: dict[str, str | None] = field(default_factory=dict)
    """For each that it sought on the PATH, a digest of the folder that had it."""
    variables: dict[str, str | None] = field(default_factory=dict)
    """Digests of the shell's."""
    steered: list[str] = field(default_factory=list)
    """The kinds of variables that count as soon as one is set."""
    covered: dict[str, str] = field(default_factory=dict)
    """Digests of the files that its id covers, if they are few, to name one that has changed."""
    hardware: dict[str, str] = field(default_factory=dict)
    build: "TracedDependencies | None" = None
    """What its build used."""
    products: dict[str, str] = field(default_factory=dict)
    """Digests of what it used of that build's output."""
    overwrites: list[str] = field(default_factory=list)
    """The files that it writes anew as it prepares, which no rival may do beside it."""
    unseen: str = ""
    """Why the trace is not whole."""
    revision: str = ""
    """Where it is not, the revision that was measured."""

    @property
    def names(self) -> list[str]:
        return [*self.files, *self.tested, *self.listings, *self.rewritten]

    def renamed(self, new_name: Callable[[str], str | None]) -> "TracedDependencies":
        """With other names for its own paths. A path that gets None is left out."""
        parts: dict[str, Any] = {
            part: {new: value for n, value in getattr(self, part).items() if (new := new_name(n))}
            for part in _BY_PATH
        }
        return replace(self, **parts, overwrites=list(filter(None, map(new_name, self.overwrites))))

    def in_order(self) -> "TracedDependencies":
        parts: dict[str, Any] = {p: dict(sorted(getattr(self, p).items())) for p in _BY_NAME}
        return replace(self, **parts)

    def with_those_of(self, other: "TracedDependencies") -> "TracedDependencies":
        parts: dict[str, Any] = {p: getattr(other, p) | getattr(self, p) for p in _BY_NAME}
        # A search for modules has a digest that holds only for its own round's modules.
        plain = {name: rule for name, rule in other.listings.items() if rule.only is None}
        own = {name: rule for name, rule in self.listings.items() if rule.only is None}
        parts["listings"] = self.listings | plain | own
        return replace(
            self,
            **parts,
            folder=self.folder or other.folder,
            steered=sorted({*self.steered, *other.steered}),
            unseen=self.unseen or other.unseen,
        )


_BY_PATH = ("covered", "files", "tested", "listings", "rewritten")
_BY_NAME = (*_BY_PATH, "libraries", "packages", "programs", "variables")


@dataclass(frozen=True, kw_only=True)
class Point:
    id: str
    parameters: Parameters
    rounds: tuple[int, ...] = ()
    """The stored rounds that a results folder shows. A plan leaves this empty."""
    unmeasured: tuple[Status, str] | None = None
    """The status and message of a point that the run did not measure."""


def points_alike(points: Iterable[Point], names: Sequence[str]) -> list[list[Point]]:
    """The points in groups that have the same values for these parameters."""
    groups: dict[str, list[Point]] = {}
    for point in points:
        groups.setdefault(repr([point.parameters[name] for name in names]), []).append(point)
    return list(groups.values())
