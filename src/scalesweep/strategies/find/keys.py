"""The key `find`."""

from typing import Any

from pydantic import model_validator

from scalesweep.config.fields import Keys, Text


class FindConfig(Keys):
    smallest: Text | None = None
    """The parameter whose smallest qualifying value is wanted."""
    largest: Text | None = None
    faster: dict[str, Any] = {}
    """A value qualifies if this setting is clearly faster. The default is that it is correct."""
    than: dict[str, Any] = {}

    @property
    def along(self) -> str:
        return self.smallest or self.largest or ""

    @model_validator(mode="after")
    def _asks_one_question(self) -> "FindConfig":
        if bool(self.smallest) == bool(self.largest):
            raise ValueError("it needs one of 'smallest' and 'largest', as in {smallest: halo}")
        if self.faster.keys() != self.than.keys():
            raise ValueError(
                "'faster' and 'than' must name the same parameters, as in "
                "faster: {threads: 2}, than: {threads: 1}"
            )
        return self


class FindKeys(Keys):
    find: FindConfig | None = None
    """Bisects along one parameter."""
