"""The chance that an interval misses the truth, and how a race's looks share it."""

from dataclasses import dataclass, replace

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
