"""Compiling a sharded run, and finding a halo that no particle leaves."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import jax

from scalesweep.devices.forks import refuse_inherited
from scalesweep.kernels.particle_mesh.setup import Result, Setup
from scalesweep.kernels.particle_mesh.sharded import ShardedSimulation

_MARGIN = 2


@dataclass(frozen=True)
class CompiledRun:
    simulation: ShardedSimulation
    program: Any
    arguments: tuple[Any, Any]
    compile_seconds: float

    def __call__(self) -> Result:
        refuse_inherited("JAX")
        result: Result = self.program(*self.arguments)
        return result


def compile_run(
    setup: Setup,
    layout: Any = "1x1",
    halo: int | Literal["auto"] = "auto",
    *,
    initial_field: Any = None,
    weights: Any = None,
    platform: str = "cpu",
    pure_xla: bool = False,
) -> CompiledRun:
    """With `auto`, runs the simulation, with a wider halo each time that a particle escapes."""
    probe = ShardedSimulation(setup, layout, 0, platform)
    field = None if initial_field is None else probe.put(initial_field)
    arguments = (field, probe.real(1) if weights is None else probe.put(weights))

    def compiled(width: int) -> CompiledRun:
        simulation, started = (
            ShardedSimulation(setup, probe.mesh, width, pure_xla=pure_xla),
            time.perf_counter(),
        )
        program = jax.jit(simulation.run).lower(*arguments).compile()
        return CompiledRun(simulation, program, arguments, time.perf_counter() - started)

    if halo != "auto" or probe.mesh.size == 1:
        return compiled(0 if halo == "auto" else halo)
    width = int(jax.jit(probe.estimated_halo)(field)) + _MARGIN
    while True:
        if width > 4 * max(setup.mesh):
            raise ValueError(
                "particles cross the box several times: the initial field is too strong"
            )
        run = compiled(width)
        result = run()
        if not int(result.escaped):
            return run
        width = max(int(result.halo_needed), width) + _MARGIN
