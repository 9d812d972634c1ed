"""How large a config may be. All but the points that `where` leaves are counted in advance."""

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, SweepConfig
from scalesweep.engine.planning.expansion import count_points

MOST_ROUNDS_IN_ALL = 500_000
MOST_SIFTED = 1_000_000
"""Of a plain grid's combinations, each of which `where` must look at."""


class Allowance:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._points = self._rounds = 0

    def take_in_advance(self, sweep: SweepConfig) -> None:
        points, most = count_points(sweep.fixed, sweep.grid, sweep.zip), self._config.max_points
        if not (sweep.where or sweep.explores):
            self.take(sweep, points)
        elif not sweep.explores:
            longest = max(map(len, (sweep.grid | sweep.zip).values()), default=0)
            if points > max(MOST_SIFTED, most) or longest > most:
                raise ConfigError(
                    f"its grid has {points:,} combinations before 'where'. The limit is "
                    f"{max(MOST_SIFTED, most):,}, and {most:,} values on one axis. Shorten it, or "
                    "add a 'search'."
                )

    def take(self, sweep: SweepConfig, points: int) -> None:
        config, each = self._config, self._config.measure_for(sweep).rounds
        self._points += points
        self._rounds += 0 if each == "auto" or sweep.search else points * each
        if self._points > config.max_points:
            remedy = "Lower the search's 'points'" if sweep.search else "Shorten the grid"
            raise ConfigError(
                f"this brings the config to {self._points:,} points, and the limit is "
                f"{config.max_points:,}. {remedy}, or raise 'max_points'."
            )
        if self._rounds > (most := max(MOST_ROUNDS_IN_ALL, config.max_points)):
            raise ConfigError(
                f"this brings the config to {self._rounds:,} rounds, and the limit is {most:,}. "
                "Shorten the grid, or lower 'rounds'."
            )
