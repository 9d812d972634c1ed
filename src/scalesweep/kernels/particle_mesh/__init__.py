"""Particle-mesh cosmology, sharded and differentiable in JAX, or on threads in Numba."""

from typing import TYPE_CHECKING

from scalesweep.lazy import lazy_names

if TYPE_CHECKING:
    from scalesweep.kernels.particle_mesh.cosmology import Cosmology
    from scalesweep.kernels.particle_mesh.halo_search import compile_run
    from scalesweep.kernels.particle_mesh.setup import Result, Setup
    from scalesweep.kernels.particle_mesh.sharded import ShardedSimulation
    from scalesweep.kernels.particle_mesh.threaded import ThreadedSimulation

__all__ = ["Cosmology", "Result", "Setup", "ShardedSimulation", "ThreadedSimulation", "compile_run"]
__getattr__ = lazy_names(
    __name__,
    {
        "Cosmology": "cosmology",
        "Result": "setup",
        "Setup": "setup",
        "ShardedSimulation": "sharded",
        "ThreadedSimulation": "threaded",
        "compile_run": "halo_search",
    },
)
