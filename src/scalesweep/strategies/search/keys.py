"""The key `search`."""

from typing import Annotated

from pydantic import BeforeValidator, Field, model_validator

from scalesweep.config.fields import Keys, Positive, Whole
from scalesweep.core.values import to_integer


class SearchConfig(Keys):
    points: Whole | None = None
    """How many settings to measure, per problem."""
    minutes: Positive | None = None
    """How long to go on, per problem."""
    seed: Annotated[int, Field(ge=0, lt=2**32), BeforeValidator(to_integer)] = 0

    @model_validator(mode="after")
    def _has_a_budget(self) -> "SearchConfig":
        if not (self.points or self.minutes):
            raise ValueError("it needs 'points' or 'minutes', as in {points: 100}")
        return self


class SearchKeys(Keys):
    search: SearchConfig | None = None
    """Measures only the settings that are most likely to win."""
