"""Gravity with Plummer softening, by direct sums or a tree, and kick-drift-kick leapfrog."""

from scalesweep.kernels.nbody.bodies import Bodies, plummer, uniform
from scalesweep.kernels.nbody.simulation import Trajectory, simulate

__all__ = ["Bodies", "Trajectory", "plummer", "simulate", "uniform"]
