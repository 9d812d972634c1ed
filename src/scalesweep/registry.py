"""Every target, strategy and finding, a line each. docs/architecture.md says how to add one.

They are named and not imported, so that the code below them can reach them, and loads only what it
uses.
"""

from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from scalesweep.present.findings.base import Finding
    from scalesweep.strategies.base import Strategy
    from scalesweep.targets.base import Target

T = TypeVar("T")


class Registry(Generic[T]):
    def __init__(self, package: str, *addresses: str) -> None:
        self._package, self._addresses = package, addresses

    @cached_property
    def kinds(self) -> list[type[T]]:
        parts = (address.split(":") for address in self._addresses)
        return [getattr(import_module(f"{self._package}.{at}"), name) for at, name in parts]

    def __iter__(self) -> Iterator[type[T]]:
        return iter(self.kinds)

    def register(self, kind: type[T]) -> None:
        """For this process alone."""
        self.kinds = [*self.kinds, kind]


TARGETS: "Registry[Target]" = Registry(
    "scalesweep.targets",
    "function.target:Function",
    "command.target:Command",
    "suite.target:Benchmarks",
)
STRATEGIES: "Registry[Strategy]" = Registry(
    "scalesweep.strategies",
    "grid.strategy:Grid",  # A sweep that has no other's key gets the first.
    "search.strategy:Search",
    "find.strategy:Find",
    "revisions.strategy:Revisions",
)


FINDINGS: "Registry[Finding]" = Registry(
    "scalesweep.present.findings",
    "forecasts:Forecast",
    "suites:SuiteOverview",
    "suites:SuiteChanges",
    "suites:Quantities",
    "settings:Undeclared",
    "work_precision:Decades",
    "work_precision:Convergence",
    "influence:Influence",
    "causes.finding:Cause",
    "hotspots:Hotspots",
    "study:StudyRemark",
    "slow_layouts:SlowLayout",
    "thread_threshold:ThreadThreshold",
    "weak_scaling:WeakScaling",
    "strong_scaling:StrongScaling",
    "splits:BestSplit",
    "pareto:Pareto",
    "ceilings:Ceiling",
    "growth:SizeLaw",
    "early_return:EarlyReturn",
    "compilation:Compilation",
)
"""In the order of the page."""
