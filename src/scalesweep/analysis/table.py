"""A sweep's results, read from its stores. No output array is read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

from scalesweep.analysis.costs import cost_ratio
from scalesweep.analysis.decision import strict_outcome
from scalesweep.analysis.limits import misses_of
from scalesweep.analysis.quantities import Quantity
from scalesweep.analysis.results import PointResult, with_times
from scalesweep.analysis.warnings import with_warnings
from scalesweep.core.allocation import Roles
from scalesweep.core.goals import TIME, Objective
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY, Round, status_of
from scalesweep.core.sweeps import Manifest, Rules, Sweep
from scalesweep.core.wording import label
from scalesweep.stats.ratios import Ratio
from scalesweep.stats.times import Times
from scalesweep.store.format import MANIFEST, StoreError, store_name, study_folder
from scalesweep.store.manifest import read_manifest
from scalesweep.store.masked import for_showing
from scalesweep.store.rounds import read_round

_UNITS_BY_ENDING = {
    **dict.fromkeys(["seconds", "seconds_low", "seconds_high"], "s"),
    **{"_mb": "MB", "output_bytes": "B", "_per_second": "1/s"},
}
Values = dict[str, Any]
"""Some of a point's parameters, each as one table cell."""


class _ByName(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...


Named = TypeVar("Named", bound=_ByName)


@dataclass(frozen=True, eq=False)
class SweepTable:
    sweep: Sweep
    results: list[PointResult]
    problems: list[list[PointResult]]
    """The results in groups that are ranked together."""
    machine: str = "local"
    is_unfinished: bool = False
    """Its run is going on, or was stopped."""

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

    @cached_property
    def setting_axes(self) -> dict[str, list[str]]:
        """Zipped parameters move together, so they count as one."""
        axes = ([name for name in axis if name in self.setting_names] for axis in self.sweep.axes)
        return {" with ".join(axis): axis for axis in axes if axis}

    def limits_for(self, results: list[PointResult]) -> dict[str, float]:
        """The study's, where these results trade accuracy for time."""
        rules = self.sweep.rules([result.point for result in results])
        return self.sweep.study.limits if rules.trades_accuracy else {}

    def others(self, *varied: str | None) -> list[str]:
        return [name for name in self.varying if name not in varied]

    @cached_property
    def timed(self) -> list[PointResult]:
        return [result for result in self.results if result.is_timed]

    @cached_property
    def ok(self) -> list[PointResult]:
        return [result for result in self.results if result.status == Status.OK]

    @cached_property
    def pending(self) -> list[PointResult]:
        return [result for result in self.results if result.status == Status.PENDING]

    @cached_property
    def calm(self) -> list[PointResult]:
        """Correct, and measured while the machine was not busy. Only these show how time scales."""
        return [result for result in self.ok if BUSY not in result.flags]

    @cached_property
    def groups(self) -> list[list[list[PointResult]]]:
        """The problems for which one setting is chosen: those that differ only in `across`."""
        across = self.sweep.goal.across
        if not across:
            return [[problem] for problem in self.problems]
        by_first = {problem[0]: problem for problem in self.problems}
        return [list(map(by_first.__getitem__, g)) for g in grouped(by_first, self.group_names)]

    @property
    def group_names(self) -> list[str]:
        return [name for name in self.problem_names if name not in self.sweep.goal.across]

    def unit_of(self, column: str) -> str:
        return unit_of(self.sweep, column)

    def quantity(self, column: str) -> Quantity:
        is_maximized = Objective(column, True) in self.sweep.goal.objectives
        return Quantity(column, is_maximized, self.unit_of(column))

    @cached_property
    def objectives(self) -> list[Quantity]:
        return [self.quantity(each.column) for each in self.sweep.goal.objectives]

    @property
    def objective(self) -> Quantity:
        return self.objectives[0]

    @cached_property
    def by_time(self) -> "SweepTable":
        """For what is said of time, whatever the sweep ranks by. The standings stay as they are."""
        goal = replace(self.sweep.goal, objectives=[TIME])
        return (
            self if self.objective.is_time else replace(self, sweep=replace(self.sweep, goal=goal))
        )

    @cached_property
    def for_scaling(self) -> "SweepTable":
        """By its objective if that is a speed, and else by time."""
        can_scale = self.objective.scales and all(self.objective.of(r) > 0 for r in self.ok)
        return self if can_scale else self.by_time

    @cached_property
    def rules(self) -> Rules:
        return self.sweep.rules()

    def costs(self, result: PointResult) -> Times:
        return result.times if self.objective.is_time else result.costs

    def cost(self, result: PointResult) -> float:
        return self.costs(result).cost

    def ratio(self, one: PointResult, other: PointResult) -> Ratio:
        """The cost of one over that of the other."""
        return cost_ratio(self.costs(one), self.costs(other), self.rules.risk)

    def is_faster(self, one: PointResult, other: PointResult) -> bool:
        """Or else better by the objective: beyond noise, and by more than the sweep's precision."""
        return strict_outcome(self.ratio(one, other), self.sweep.precision) == "faster"


def unit_of(sweep: Sweep, column: str) -> str:
    usual = (unit for ending, unit in _UNITS_BY_ENDING.items() if column.endswith(ending))
    return sweep.study.units.get(column) or next(usual, "")


def grouped(points: Iterable[Named], names: Sequence[str]) -> list[list[Named]]:
    groups: dict[tuple[Any, ...], list[Named]] = {}
    for point in points:
        groups.setdefault(tuple(point[name] for name in names), []).append(point)
    return list(groups.values())


def values_of(point: _ByName, names: Iterable[str]) -> Values:
    return {name: point[name] for name in names}


def seconds(result: PointResult) -> float:
    return result.seconds


def read_tables(results: Path) -> list[SweepTable]:
    """As the last run that finished left them."""
    return build_tables(read_manifest(results / MANIFEST), results)


def build_tables(manifest: Manifest, results: Path) -> list[SweepTable]:
    @cache
    def read(store: str) -> Round:
        try:
            return read_round(results / store)
        except FileNotFoundError:
            raise StoreError(
                f"{results / store} is missing. `snakemake` measures it again."
            ) from None

    tables = (make_table(sweep, read, results) for sweep in manifest.sweeps)
    is_unfinished = bool(manifest.unfinished_run)
    return [replace(t, machine=manifest.machine, is_unfinished=is_unfinished) for t in tables]


def make_table(sweep: Sweep, read: Callable[[str], Round], results: Path) -> SweepTable:
    folder = study_folder(sweep.study.name)

    spelled_out = _look_alike(sweep)
    problems = []
    for problem in sweep.problems():
        untimed, rules = [], sweep.rules(problem)
        stores = {p.id: [store_name(folder, p.id, index) for index in p.rounds] for p in problem}
        read_rounds = rules.read({key: list(map(read, s)) for key, s in stores.items()})
        for point in problem:
            rounds = read_rounds[point.id]
            status, message = point.unmeasured or status_of(rounds, sweep.tolerance)
            result = PointResult(
                point=point,
                spelled_out=spelled_out,
                allocation=sweep.study.roles.allocation(point.parameters),
                store=str(results / stores[point.id][0]) if rounds else "",
                rounds=rounds,
                rules=rules,
                was_screened=rules.screened,
                status=status,
                message=for_showing(message, rounds),
            )
            untimed.append(result)
        problems.append(with_warnings(_judged(untimed, rules, sweep)))
    return sweep.strategy.table(sweep, problems)


def _look_alike(sweep: Sweep) -> frozenset[str]:
    """The parameters of which two values would share a cell, as true and 1 would, or 7 and "7"."""
    names = set()
    for name in sweep.swept:
        values = {repr(point.parameters[name]): point.parameters[name] for point in sweep.points}
        cells = [label(value) for value in values.values()]
        if len(set(cells)) < len(cells) or len(set(map(str, cells))) < len(cells):
            names.add(name)
    return frozenset(names)


def _judged(problem: list[PointResult], rules: Rules, sweep: Sweep) -> list[PointResult]:
    """Gives the results of one problem their verdicts and their times."""
    verdicts = sweep.strategy.standings(problem, rules) if problem[1:] else {}
    correct = [result.times for result in problem if result.status == Status.OK]

    def judged(result: PointResult) -> PointResult:
        misses = misses_of(result.times, rules, correct)
        ranked = replace(result, standing=verdicts.get(result.id), misses=misses)
        return with_times(ranked, rules.tolerance)

    return [judged(result) if result.is_timed else result for result in problem]
