"""What a sweep asks for: the best by which columns, under which limits, over which inputs."""

from dataclasses import dataclass, field

from scalesweep.core import conditions
from scalesweep.core.points import Parameters

SECONDS = "seconds"
PERCENTILES = {"p95_seconds": (0.95, 60), "p99_seconds": (0.99, 300)}
"""Each with the calls that it takes. With fewer, even the slowest would lie below the true value
more often than once in twenty."""


@dataclass(frozen=True)
class Objective:
    column: str = SECONDS
    is_maximized: bool = False


TIME = Objective()


@dataclass(frozen=True, kw_only=True)
class Goal:
    objectives: list[Objective] = field(default_factory=lambda: [TIME])
    """The first ranks the settings. Several make a trade-off."""
    limits: list[str] = field(default_factory=list)
    across: list[str] = field(default_factory=list)

    @property
    def objective(self) -> Objective:
        return self.objectives[0]

    @property
    def is_a_trade_off(self) -> bool:
        return len(self.objectives) > 1

    @property
    def limited(self) -> set[str]:
        return set[str]().union(*map(conditions.names_used, self.limits))

    @property
    def columns(self) -> set[str]:
        return self.limited | {each.column for each in self.objectives}

    @property
    def least_calls(self) -> int:
        """For the percentiles that it names."""
        return max((PERCENTILES[name][1] for name in self.columns & {*PERCENTILES}), default=0)

    def input_of(self, parameters: Parameters) -> str:
        return repr([parameters[name] for name in self.across]) if self.across else ""
