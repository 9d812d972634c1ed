"""The one error that planning shows to users."""


class ConfigError(Exception):
    """A mistake in a config or study. The message says all; no traceback is shown."""
