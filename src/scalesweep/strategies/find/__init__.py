"""The smallest or largest value that qualifies."""
