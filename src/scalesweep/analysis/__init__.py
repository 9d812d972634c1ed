"""From stored rounds to results, decisions and changes. It holds data, and no prose."""
