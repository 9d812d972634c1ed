"""Forecasts of a time or a memory, beyond the sizes and the cores that were measured."""
