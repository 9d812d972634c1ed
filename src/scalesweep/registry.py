"""Every target, strategy and finding, a line each. docs/architecture.md says how to add one.

They are named and not imported, so that the code below them can reach them, and loads only what it
uses.
"""

from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any


class Registry:
    def __init__(self, package: str, *addresses: str) -> None:
        self._package, self._addresses = package, addresses

    @cached_property
    def kinds(self) -> list[Any]:
        parts = (address.split(":") for address in self._addresses)
        return [getattr(import_module(f"{self._package}.{at}"), name) for at, name in parts]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.kinds)

    def register(self, kind: Any) -> None:
        """For this process alone."""
        self.kinds = [*self.kinds, kind]


TARGETS = Registry(
    "scalesweep.targets",
    "function.target:Function",
    "command.target:Command",
    "suite.target:Benchmarks",
)
IN_ENVIRONMENTS = Registry("scalesweep.targets", "environments:InEnvironments")
"""The target that stands for any other in a sweep with `environments`."""

STRATEGIES = Registry(
    "scalesweep.strategies",
    "grid.strategy:Grid",  # A sweep that has no other's key gets the first.
    "search.strategy:Search",
    "find.strategy:Find",
    "revisions.strategy:Revisions",
)


FINDINGS = Registry(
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
