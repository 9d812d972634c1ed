"""Error against time, method by method: each one's order, and the cheapest way to each decade."""

import math
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.quantities import Quantity
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.sizes import magnitude
from scalesweep.analysis.table import SweepTable, grouped, seconds, values_of
from scalesweep.core.goals import SECONDS
from scalesweep.core.wording import duration, listing, number
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.words import named, sentence
from scalesweep.stats.convergence import Order, order_of

CLEAR_GROWTH = 1.5
_ERROR_NAME = re.compile(r"err|drift|residual", re.IGNORECASE)
_TOLERANCE_NAME = re.compile(r"tol|^eps", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class WorkPrecision:
    """Of one problem."""

    error: Quantity
    step: str
    """The setting that refines a method."""
    method_names: list[str]
    methods: list[list[PointResult]]
    """Each in the order of its step. Wrong answers are among them, since they have errors too."""
    exact: list[PointResult]
    """They have no error, and so no place on a logarithmic axis."""


def work_precision(table: SweepTable) -> list[WorkPrecision]:
    others = [each for each in table.objectives if each.column != SECONDS]
    if len(table.objectives) != 2 or len(others) != 1 or not _ERROR_NAME.search(others[0].column):
        return []
    return list(filter(None, (_of_a_problem(each, others[0], table) for each in table.problems)))


def _of_a_problem(
    problem: list[PointResult], error: Quantity, table: SweepTable
) -> WorkPrecision | None:
    """The step is the numeric setting that moves the error most."""
    found, results = [], [result for result in problem if error.of(result) > 0]
    exact = [result for result in problem if error.of(result) == 0]
    for axis in table.setting_axes.values() if results else ():
        numeric = [name for name in axis if all(magnitude(r, name) > 0 for r in results)]
        if numeric and set(axis).isdisjoint(table.rules.hardware):
            rest = [name for name in table.setting_names if name not in axis]
            methods = [
                sorted(each, key=lambda result: magnitude(result, numeric[0]))
                for each in grouped(results, rest)
            ]
            found.append(
                WorkPrecision(
                    error=error, step=numeric[0], method_names=rest, methods=methods, exact=exact
                )
            )

    def reach(each: WorkPrecision) -> float:
        return max(max(map(error.of, m)) / min(map(error.of, m)) for m in each.methods)

    return max(found, key=reach, default=None)


class Convergence(Finding, kind="convergence"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        for found in work_precision(table):
            fits = ((method, _order(method, found)) for method in found.methods)
            if orders := [(method, order) for method, order in fits if order]:
                yield cls._of(orders, found, table)

    @classmethod
    def _of(
        cls, orders: list[tuple[list[PointResult], Order]], found: WorkPrecision, table: SweepTable
    ) -> Finding:
        parts, rows, first = [], [], orders[0][0][0]
        sign = _refinement(orders)
        for method, order in orders:
            value, name = sign * order.slope, named(method[0], found.method_names)
            low, high = value - order.doubt, value + order.doubt
            parts.append(f"{value:.2f} ({low:.2f} to {high:.2f})" + (name and f" for {name}"))
            parts[-1] += ", which diverges" * (high < 0)
            setting = values_of(method[0], found.method_names)
            rows.append({"method": setting, "order": value, "low": low, "high": high})
        text = f"the order of convergence in {found.step} is {listing(parts, 6, '; ')}."
        if _TOLERANCE_NAME.search(found.step):
            text = (
                f"{found.error.name} follows {found.step} to the power {listing(parts, 6, '; ')}."
                " A solver that meets its tolerance has 1, whatever its own order."
            )
        data = {"held": values_of(first, table.problem_names), "in": found.step, "orders": rows}
        return cls(sentence(first, table.problem_names, text), data, weight=6)


def _refinement(orders: list[tuple[list[PointResult], Order]]) -> int:
    """1 if a smaller step is the finer one, and otherwise -1. The finer one takes longer."""
    growth = statistics.median(method[-1].seconds / method[0].seconds for method, _ in orders)
    if not 1 / CLEAR_GROWTH < growth < CLEAR_GROWTH:
        return 1 if growth < 1 else -1
    return 1 if statistics.median_high(order.slope for _, order in orders) > 0 else -1


def _order(method: list[PointResult], found: WorkPrecision) -> Order | None:
    by_step = {magnitude(result, found.step): found.error.of(result) for result in method}
    return order_of(list(by_step), list(by_step.values()))


class Decades(Finding, kind="decades"):
    needs = Basis.RANKING

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        for found in work_precision(table):
            ranked = [r for method in (*found.methods, found.exact) for r in method if r.standing]
            if len(cheapest := _by_decade(ranked, found.error)) > 1:
                yield cls._of(cheapest, found, table)

    @classmethod
    def _of(
        cls, cheapest: dict[float, PointResult], found: WorkPrecision, table: SweepTable
    ) -> Finding:
        names, finest = table.setting_names, {result: bound for bound, result in cheapest.items()}
        steps = (
            f"{number(b)}: {named(r, names)} ({duration(r.seconds)})" for r, b in finest.items()
        )
        text = f"the cheapest way to each {found.error.name} is, for {listing(steps, 12, '; ')}."
        rows = [
            {"error": bound, "id": r.id, "setting": values_of(r, names), "seconds": r.seconds}
            for bound, r in cheapest.items()
        ]
        first = next(iter(finest))
        data = {"held": values_of(first, table.problem_names), "decades": rows}
        return cls(sentence(first, table.problem_names, text), data, weight=6.5)


def _by_decade(ranked: list[PointResult], error: Quantity) -> dict[float, PointResult]:
    def by_turns(result: PointResult) -> float:
        is_by_time = result.standing and result.costs is result.times
        return result.standing.relative.value if result.standing and is_by_time else seconds(result)

    powers = [math.ceil(math.log10(error.of(result))) for result in ranked if error.of(result)]
    bounds = (
        float(f"1e{p}") for p in range(max(powers, default=0), min(powers, default=1) - 1, -1)
    )
    within = {bound: [r for r in ranked if error.of(r) <= bound] for bound in bounds}
    return {bound: min(results, key=by_turns) for bound, results in within.items() if results}
