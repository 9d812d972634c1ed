"""Every target and strategy, a line each. docs/architecture.md says how to add one.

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
