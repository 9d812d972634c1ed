"""Numerical runtimes: their variables, their start, and waiting for their results."""

from scalesweep.runtimes.base import Runtime
from scalesweep.runtimes.cupy import CuPy
from scalesweep.runtimes.host import HostLibraries
from scalesweep.runtimes.jax import Jax
from scalesweep.runtimes.numba import Numba
from scalesweep.runtimes.opencl import OpenCL
from scalesweep.runtimes.torch import Torch

RUNTIMES: tuple[Runtime, ...] = (HostLibraries(), Jax(), Numba(), OpenCL(), CuPy(), Torch())
