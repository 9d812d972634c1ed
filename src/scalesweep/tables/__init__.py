"""From stored rounds to results, verdicts and rows."""
