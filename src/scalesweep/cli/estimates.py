"""How long a round will take, and how much memory, going by the stored rounds of its study."""

import math
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from scalesweep.analysis.columns import CORES
from scalesweep.core.contests import Case
from scalesweep.core.points import Parameters, magnitude_of
from scalesweep.core.report import Status
from scalesweep.core.rounds import Round
from scalesweep.core.wording import amount, duration, number
from scalesweep.stats.forecasts.forecaster import ALONG_SEVERAL, Estimate, Forecaster, TooFewPoints
from scalesweep.stats.forecasts.outlook import MEMORY_LAWFULNESS

PATIENCE_SECONDS = 5
_SEED = "seed"
"""It is a number, but no size."""
FEWEST_CALLS = 2
"""Even the slowest kernel is called once for its answer, and once for its time."""


@dataclass(frozen=True, kw_only=True)
class RoundForecast:
    case: Case
    wall: Estimate
    memory: Estimate | None

    def warnings(self) -> Iterator[str]:
        limits, title = self.case.limits, self.case.title
        if self.wall.value > limits.timeout:
            yield (
                f"{title} will probably pass its timeout of {number(limits.timeout)} s: a round "
                f"may take {duration(self.wall.value)}. Raise measure.timeout."
            )
        if self.memory and limits.memory_gb and self.memory.value > 1e3 * limits.memory_gb:
            yield (
                f"{title} will probably pass its memory_gb of {number(limits.memory_gb)}: it may "
                f"need {amount(self.memory.value, 'MB')}. Raise measure.memory_gb."
            )


def forecast_rounds(
    cases: Sequence[Case], by_study: Mapping[str, Sequence[Round]]
) -> dict[str, RoundForecast]:
    """By id. The largest come first, and the rest are left out once the time is up."""

    def extent(case: Case) -> float:
        return math.prod(m for v in case.point.parameters.values() if (m := magnitude_of(v)) > 0)

    forecasts, deadline = {}, time.monotonic() + PATIENCE_SECONDS
    for case in sorted(cases, key=extent, reverse=True):
        if time.monotonic() < deadline and (found := _forecast_round(case, by_study[case.study])):
            forecasts[case.id] = found
    return forecasts


def _forecast_round(case: Case, rounds: Sequence[Round]) -> RoundForecast | None:
    """By the rounds that differ from it only in numbers, and by those of its code if they do."""
    asked = case.point.parameters
    alike = [
        r for r in rounds if r.status == Status.OK and r.cost and _is_alike(r.parameters, asked)
    ]
    for known in ([r for r in alike if r.identity.code == case.identity.code], alike):
        with suppress(TooFewPoints):
            return _forecast(case, known)
    return None


def _is_alike(one: Parameters, other: Parameters) -> bool:
    return one.keys() == other.keys() and all(
        value == other[name] or (magnitude_of(value) > 0 and magnitude_of(other[name]) > 0)
        for name, value in one.items()
        if name != _SEED
    )


def _forecast(case: Case, rounds: Sequence[Round]) -> RoundForecast:
    asked, roles = case.point.parameters, case.roles
    counts = (roles.threads, roles.ranks)
    sizes = [
        n for n, value in asked.items() if n not in (*counts, _SEED) and magnitude_of(value) > 0
    ]

    def place(parameters: Parameters) -> dict[str, float]:
        cores = math.prod(parameters[name] for name in counts if name)
        return {name: magnitude_of(parameters[name]) for name in sizes} | {CORES: cores}

    def estimate(value: Callable[[Round], float | None], lawfulness: float = 1) -> Estimate:
        measured = [(place(r.parameters), found) for r in rounds if (found := value(r))]
        return Forecaster(
            measured, place(asked), CORES, lawfulness=lawfulness, least_values=ALONG_SEVERAL
        ).estimate

    # While calls are short a round's length hides their growth, since it is filled with more.
    calls = estimate(lambda found: found.cost).times(FEWEST_CALLS)
    usual = statistics.median(r.wall_seconds for r in rounds)
    wall = max(estimate(lambda found: found.wall_seconds), Estimate(*(usual + s for s in calls)))
    memory = None
    with suppress(TooFewPoints):
        memory = estimate(lambda found: found.peak_memory_mb, MEMORY_LAWFULNESS)
    return RoundForecast(case=case, wall=wall, memory=memory)
