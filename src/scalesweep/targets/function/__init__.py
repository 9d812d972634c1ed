"""A study: a Python module with a `prepare`."""
