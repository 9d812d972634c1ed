"""Ratios, intervals and fits. Nothing here knows of sweeps."""
