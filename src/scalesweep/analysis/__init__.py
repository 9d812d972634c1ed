"""From tables to findings: pure functions, no plotting."""
