"""Error against time: fronts, orders of convergence, and the cheapest way to each decade."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from scalesweep.analysis.columns import ERROR, METRIC, Column
from scalesweep.analysis.decision import pareto_front
from scalesweep.analysis.results import PointResult, grouped, magnitude, seconds
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import SECONDS, TIME
from scalesweep.core.points import is_number
from scalesweep.core.report import Status
from scalesweep.stats.laws import Order, order_of

CLEAR_GROWTH = 1.5


@dataclass(frozen=True)
class TradeOff:
    errors: dict[PointResult, float]
    measure: str
    """The metric that holds the error, or `error` for the check's own."""
    varied: list[str]
    held: list[str]

    @property
    def front(self) -> list[PointResult]:
        """The correct points that no other beats on both time and error, fastest first."""
        return pareto_front({r: [r.seconds, e] for r, e in self.errors.items() if r.is_sound})


def _strain(results: list[PointResult], limits: dict[str, float], name: str) -> float:
    """The limit that binds is the one that a point comes nearest to, or passes furthest."""
    values: list[Any] = [result.metrics.get(name) for result in results]
    worst: float = max((v for v in values if is_number(v) and math.isfinite(v)), default=0)
    return worst / (limits[name] or math.ulp(0))


def trade_offs(table: SweepTable) -> Iterator[TradeOff]:
    """Fronts of error against time, for sweeps with no objective of their own."""
    if table.sweep.goal.objectives != [TIME]:
        return
    number_types = [name for name in table.varying if name == table.roles.number_type]
    held = [name for name in table.problem_names if name not in number_types]
    for results in grouped(table.timed, held):
        limits = table.limits_for(results)
        if limits or number_types or any(result.status == Status.INACCURATE for result in results):
            measure = max(limits, key=partial(_strain, results, limits), default="error")
            given: dict[PointResult, Any] = {
                r: r.error if measure == "error" else r.metrics.get(measure) for r in results
            }
            errors = {r: e for r, e in given.items() if is_number(e) and math.isfinite(e)}
            if len(errors) > 1 and any(result.status == Status.OK for result in errors):
                yield TradeOff(errors, measure, table.setting_names + number_types, held)


@dataclass(frozen=True, kw_only=True)
class WorkPrecision:
    """One problem's errors and times, method by method."""

    error: Column
    step: str
    """The setting that refines a method."""
    method_names: list[str]
    methods: list[list[PointResult]]
    """Each in the order of its step. Wrong answers are among them, since they have errors too."""
    exact: list[PointResult]
    """The points without any error, which have no place on a logarithmic axis."""


def work_precision(table: SweepTable) -> list[WorkPrecision]:
    """One for each problem, if the objectives are the time and an error or a limited metric."""
    errors = {ERROR, METRIC + ERROR, *table.sweep.study.limits}
    others = [each for each in table.objectives if each.name != SECONDS]
    if len(table.objectives) != 2 or len(others) != 1 or others[0].name not in errors:
        return []
    return list(filter(None, (_of_a_problem(each, others[0], table) for each in table.problems)))


def _of_a_problem(
    problem: list[PointResult], error: Column, table: SweepTable
) -> WorkPrecision | None:
    """The step is the numeric setting that moves the error most."""
    diagrams, results = [], [result for result in problem if error.of(result) > 0]
    exact = [result for result in problem if error.of(result) == 0]
    for axis in table.setting_axes.values() if results else ():
        numeric = [name for name in axis if all(magnitude(r, name) > 0 for r in results)]
        if numeric and set(axis).isdisjoint([table.roles.threads, table.roles.ranks]):
            rest = [name for name in table.setting_names if name not in axis]
            methods = [
                sorted(each, key=lambda result: magnitude(result, numeric[0]))
                for each in grouped(results, rest)
            ]
            diagrams.append(
                WorkPrecision(
                    error=error, step=numeric[0], method_names=rest, methods=methods, exact=exact
                )
            )

    def reach(each: WorkPrecision) -> float:
        return max(max(map(error.of, m)) / min(map(error.of, m)) for m in each.methods)

    return max(diagrams, key=reach, default=None)


def orders_of(diagram: WorkPrecision) -> list[tuple[PointResult, Order]]:
    """A point of each method that shows an order, with that. It is negative if it diverges."""
    fits = []
    for method in diagram.methods:
        by_step = {magnitude(result, diagram.step): diagram.error.of(result) for result in method}
        if order := order_of(list(by_step), list(by_step.values())):
            fits.append((method, order))
    sign = _refinement(fits) if fits else 1
    return [(method[0], replace(order, slope=sign * order.slope)) for method, order in fits]


def _refinement(orders: list[tuple[list[PointResult], Order]]) -> int:
    """1 if a smaller step is the finer one, and otherwise -1. The finer one takes longer."""
    growth = statistics.median(method[-1].seconds / method[0].seconds for method, _ in orders)
    if not 1 / CLEAR_GROWTH < growth < CLEAR_GROWTH:
        return 1 if growth < 1 else -1
    return 1 if statistics.median_high(order.slope for _, order in orders) > 0 else -1


def cheapest_by_decade(diagram: WorkPrecision, table: SweepTable) -> dict[float, PointResult]:
    """For each power of ten, the quickest setting that may be used and has no larger error."""
    usable = [r for each in (*diagram.methods, diagram.exact) for r in each if table.standing(r)]
    errors = {result: diagram.error.of(result) for result in usable}
    powers = [math.ceil(math.log10(error)) for error in errors.values() if error]
    decades = range(max(powers, default=0), min(powers, default=1) - 1, -1)
    within = {}
    for bound in (float(f"1e{power}") for power in decades):
        within[bound] = [result for result in usable if errors[result] <= bound]
    return {bound: min(results, key=seconds) for bound, results in within.items() if results}
