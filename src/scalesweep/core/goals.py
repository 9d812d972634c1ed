"""What a sweep asks for: the best by which columns, under which limits, over which inputs."""

from dataclasses import dataclass, field, replace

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
    watched: list[str] = field(default_factory=list)
    """Further columns in which a change between revisions counts, as `--also` names them."""

    @property
    def objective(self) -> Objective:
        return self.objectives[0]

    @property
    def is_a_trade_off(self) -> bool:
        return len(self.objectives) > 1

    @property
    def is_of_time(self) -> bool:
        """True if the settings are ranked by their time, or by a rate."""
        return self.objective == TIME or self.objective.column.endswith("_per_second")

    @property
    def limited(self) -> set[str]:
        return set[str]().union(*map(conditions.names_used, self.limits))

    @property
    def columns(self) -> set[str]:
        return {*self.limited, *self.watched, *(each.column for each in self.objectives)}

    @property
    def least_calls(self) -> int:
        """The single calls that its percentiles take."""
        return max((PERCENTILES[name][1] for name in self.columns & {*PERCENTILES}), default=0)

    def input_of(self, parameters: Parameters) -> str:
        return repr([parameters[name] for name in self.across]) if self.across else ""


ENOUGH_ROUNDS = 3
"""For a ratio that is quoted. A race takes its first look at an interval after so many."""
FIRST_LOOK = 0.48
"""Its share of the chance. Look number k gets that over k, since a strict limit costs least where
there are many rounds. Looks are far from independent, so twenty rounds stay within the whole."""
FAR_GAP = 0.6
"""The share for a gap that needed no look. Stopping once an interval is narrow uses up the rest."""


@dataclass(frozen=True)
class Risk:
    chance: float = 0.05
    is_a_race: bool = False
    """The rounds go on until the interval looks good enough."""

    claims: int = 1
    """So many tests share the chance of a false difference. Each has its own of a false tie."""

    def shared_by(self, tests: int) -> "Risk":
        return replace(self, chance=self.chance / max(1, tests))

    def at(self, rounds: int, is_far: bool = False) -> float:
        """For one interval from that many rounds. Zero where a race does not look yet."""
        if not self.is_a_race:
            return self.chance
        if rounds < ENOUGH_ROUNDS:
            return 0.0
        return self.chance * (FAR_GAP if is_far else FIRST_LOOK / (rounds - ENOUGH_ROUNDS + 1))
