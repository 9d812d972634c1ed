"""Split-step Fourier integration of the 2-D Gross-Pitaevskii equation."""

from scalesweep.kernels.gpe.evolution import Evolution, evolve
from scalesweep.kernels.gpe.problem import Problem, box_potential, harmonic_potential, vortex_pair

__all__ = ["Evolution", "Problem", "box_potential", "evolve", "harmonic_potential", "vortex_pair"]
