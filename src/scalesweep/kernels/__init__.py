"""Numerical libraries that work without the sweep machinery."""
