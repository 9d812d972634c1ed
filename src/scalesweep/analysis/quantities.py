"""A column as sentences and figures give it."""

import math
from dataclasses import dataclass

from scalesweep.analysis.costs import Costs, costs_of, has_a_value
from scalesweep.analysis.results import WIDEST_TIME_INTERVAL, PointResult
from scalesweep.analysis.values import value_of
from scalesweep.core.goals import SECONDS, TIME, Objective
from scalesweep.core.points import is_number
from scalesweep.core.report import TIMING_NAME
from scalesweep.core.wording import amount
from scalesweep.stats.samples import across_rounds


@dataclass(frozen=True)
class Quantity(Objective):
    unit: str = ""

    @property
    def is_time(self) -> bool:
        return Objective(self.column, self.is_maximized) == TIME

    @property
    def name(self) -> str:
        return "time" if self.column == SECONDS else self.column

    @property
    def scales(self) -> bool:
        """More cores are meant to improve it in proportion, as they do a time or a rate."""
        is_a_time = bool(TIMING_NAME.search(self.column)) and "cpu" not in self.column
        return self.is_maximized or is_a_time

    def of(self, result: PointResult) -> float:
        """NaN unless it has a finite number there."""
        if self.column == SECONDS or not result.is_timed:
            return result.seconds
        value = value_of(self.column, result.times)
        return value if is_number(value) and math.isfinite(value) else math.nan

    def interval(self, result: PointResult) -> tuple[float, float] | None:
        if self.column == SECONDS:
            return result.interval
        objective = Objective(self.column, self.is_maximized)
        costs = has_a_value(result.times, objective) and costs_of(
            result.times, objective, result.rules
        )
        if not (isinstance(costs, Costs) and costs.is_positive and costs.values[1:]):
            return None
        low, high = (costs.value,) * 2 if costs.is_exact else across_rounds(costs.values)
        is_telling = high < WIDEST_TIME_INTERVAL * low
        return (min(low, costs.value), max(high, costs.value)) if is_telling else None

    def shown(self, value: float) -> str:
        return amount(value, self.unit)

    def shown_for(self, result: PointResult) -> str:
        return "" if math.isnan(value := self.of(result)) else self.shown(value)
