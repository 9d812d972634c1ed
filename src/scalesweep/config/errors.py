"""The one error that planning shows to users."""


class ConfigError(Exception):
    """A mistake in a config or study. The message says all; no traceback is shown."""


class SweepError(ConfigError):
    """A mistake in one sweep."""

    def __init__(self, sweep: str, fault: str) -> None:
        super().__init__(sweep, fault)
        self.sweep, self.fault = sweep, fault

    def __str__(self) -> str:
        return f"sweep '{self.sweep}': {self.fault}"
