"""Numerical runtimes: their variables, their start, and waiting for their results."""

from scalesweep.worker.function.runtimes.base import Runtime
from scalesweep.worker.function.runtimes.cuda import Cuda
from scalesweep.worker.function.runtimes.cupy import CuPy
from scalesweep.worker.function.runtimes.host import HostLibraries
from scalesweep.worker.function.runtimes.jax import Jax
from scalesweep.worker.function.runtimes.numba import Numba
from scalesweep.worker.function.runtimes.opencl import OpenCL
from scalesweep.worker.function.runtimes.torch import Torch

RUNTIMES: tuple[Runtime, ...] = (HostLibraries(), Jax(), Numba(), OpenCL(), CuPy(), Torch(), Cuda())
