"""From an entry of the config's `environments` to an interpreter that is ready to use."""
