"""Inspecting and measuring a study: a Python module with a `prepare`."""
