"""How large a config may be."""

from scalesweep.config.errors import ConfigError
from scalesweep.core.sweeps import RoundCount

MOST_ROUNDS_IN_ALL = 500_000


class Allowance:
    def __init__(self, most_points: int) -> None:
        self._most_points = most_points
        self._points = self._rounds = 0

    def take(self, points: int, each: RoundCount, remedy: str = "Shorten the grid") -> None:
        self._points += points
        self._rounds += 0 if each == "auto" else points * each
        if self._points > self._most_points:
            raise ConfigError(
                f"this brings the config to {self._points:,} points, and the limit is "
                f"{self._most_points:,}. {remedy}, or raise 'max_points'."
            )
        if self._rounds > (most := max(MOST_ROUNDS_IN_ALL, self._most_points)):
            raise ConfigError(
                f"this brings the config to {self._rounds:,} rounds, and the limit is {most:,}. "
                "Shorten the grid, or lower 'rounds'."
            )
