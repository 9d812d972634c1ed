"""A sweep's results, read from its stores. No output array is read."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

from scalesweep.analysis.results import Result, summarise
from scalesweep.model.rounds import Round
from scalesweep.model.sweeps import Roles, Sweep
from scalesweep.store.format import MANIFEST, StoreError, store_name, study_folder
from scalesweep.store.manifest import read_manifest
from scalesweep.store.rounds import read_round

Values = dict[str, Any]
"""Some of a point's parameters, each as one table cell."""


class _ByName(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...


Named = TypeVar("Named", bound=_ByName)


@dataclass(frozen=True, eq=False)
class Table:
    sweep: Sweep
    results: list[Result]

    @property
    def roles(self) -> Roles:
        return self.sweep.study.roles

    @cached_property
    def parameters(self) -> list[str]:
        return list(self.sweep.points[0].parameters)

    @cached_property
    def varying(self) -> list[str]:
        """The swept parameters that take more than one value."""
        return [name for name in self.sweep.swept if len({r[name] for r in self.results}) > 1]

    @cached_property
    def constant(self) -> Values:
        first = self.results[0]
        same = (n for n in self.parameters if all(r[n] == first[n] for r in self.results))
        return values_of(first, same)

    @cached_property
    def setting_names(self) -> list[str]:
        return [name for name in self.varying if name in self.sweep.study.settings]

    @cached_property
    def problem_names(self) -> list[str]:
        return self.others(*self.setting_names)

    def others(self, *varied: str | None) -> list[str]:
        return [name for name in self.varying if name not in varied]

    @cached_property
    def timed(self) -> list[Result]:
        return [result for result in self.results if result.is_timed]

    @cached_property
    def ok(self) -> list[Result]:
        return [result for result in self.results if result.status == "ok"]

    @cached_property
    def problems(self) -> list[list[Result]]:
        by_id = {result.id: result for result in self.results}
        return [[by_id[point.id] for point in problem] for problem in self.sweep.problems()]

    def is_faster(self, one: Result, other: Result) -> bool:
        """Beyond noise."""
        return _bounds(one)[1] < _bounds(other)[0]


def _bounds(result: Result) -> tuple[float, float]:
    doubt = 1.05 if len(result.rounds) == 1 else 1
    low, high = result.seconds / doubt, result.seconds * doubt
    return min(result.seconds_low, low), max(result.seconds_high, high)


def grouped(points: Iterable[Named], names: Sequence[str]) -> list[list[Named]]:
    groups: dict[tuple[Any, ...], list[Named]] = {}
    for point in points:
        groups.setdefault(tuple(point[name] for name in names), []).append(point)
    return list(groups.values())


def values_of(point: _ByName, names: Iterable[str]) -> Values:
    return {name: point[name] for name in names}


def seconds(result: Result) -> float:
    return result.seconds


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)


def read_tables(results: Path) -> list[Table]:
    return build_tables(read_manifest(results / MANIFEST).sweeps, results)


def build_tables(sweeps: list[Sweep], results: Path) -> list[Table]:
    @cache
    def read(store: str) -> Round:
        try:
            return read_round(results / store)
        except FileNotFoundError:
            raise StoreError(
                f"{results / store} is missing. `snakemake` measures it again."
            ) from None

    return [make_table(sweep, read, results) for sweep in sweeps]


def make_table(sweep: Sweep, read: Callable[[str], Round], results: Path) -> Table:
    folder, found = study_folder(sweep.study.name), []
    for point in sweep.points:
        stores = [store_name(folder, point.id, index) for index in point.rounds]
        first_store = str(results / stores[0]) if stores else ""
        allocation = sweep.study.roles.allocation(point.parameters)
        rounds = [read(store) for store in stores]
        found.append(summarise(point, allocation, first_store, rounds, sweep.tolerance))
    return Table(sweep, found)
