"""JaxPM 0.1.6 beside our variants: one force evaluation, and JaxPM's whole run with Tsit5."""

from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np

from scalesweep import Check, Trial, shared_reference
from scalesweep.kernels.particle_mesh import Setup, ShardedSimulation, ThreadedSimulation, plain


def prepare(
    work: Literal["force", "run"] = "force",
    variant: Literal["jaxpm", "jax", "numba"] = "jaxpm",
    layout: str = "1x1",
    mesh: int = 128,
    box: float = 256.0,
    halo: int = 16,
) -> Trial:
    setup = Setup(mesh=(mesh,) * 3, cell=box / mesh)
    if work == "run":
        return _jaxpm_run(setup, box)
    evolved = shared_reference(
        [mesh, box], lambda: {"x": ThreadedSimulation(setup).run().displacement}
    )["x"]
    if variant == "numba":
        force, displacement = ThreadedSimulation(setup).force, evolved
    elif variant == "jax":
        simulation = ShardedSimulation(setup, layout, halo)
        force, displacement = jax.jit(simulation.force), simulation.put(evolved)
    else:
        from jaxpm.pm import pm_forces

        force = jax.jit(lambda x: pm_forces(x, mesh_shape=setup.mesh, paint_absolute_pos=False))
        displacement = jnp.asarray(evolved)
    return Trial(run=lambda: force(displacement), expected=lambda: plain.force(evolved))


def _jaxpm_run(setup: Setup, box: float) -> Trial:
    import diffrax
    import jax_cosmo
    from jaxpm.painting import cic_paint_dx
    from jaxpm.pm import linear_field, lpt, make_diffrax_ode

    @jax.jit
    def simulate(omega_c: float, sigma8: float) -> tuple[jax.Array, ...]:
        cosmology = jax_cosmo.Planck15(Omega_c=omega_c, sigma8=sigma8)
        k = jnp.logspace(-4, 1, 128)
        power = jax_cosmo.power.linear_matter_power(
            jax_cosmo.Planck15(Omega_c=omega_c, sigma8=sigma8), k
        )
        field = linear_field(
            setup.mesh, (box,) * 3, lambda at: jnp.interp(at, k, power), jax.random.PRNGKey(0)
        )
        x, p, _ = lpt(cosmology, field, a=0.1, order=2)
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(make_diffrax_ode(setup.mesh, paint_absolute_pos=False)),
            diffrax.Tsit5(),
            0.1,
            1.0,
            0.01,
            jnp.stack([x, p]),
            args=cosmology,
            stepsize_controller=diffrax.PIDController(rtol=1e-3, atol=1e-3),
        )
        return field, solution.ys[-1, 0], cic_paint_dx(solution.ys[-1, 0])

    def check(result: tuple[jax.Array, ...]) -> Check:
        converged = Setup(mesh=setup.mesh, cell=setup.cell, steps=128)
        known = ThreadedSimulation(converged).run(np.asarray(result[0])).displacement
        return Check(np.linalg.norm(result[1] - known) / np.linalg.norm(known), tolerance=0.01)

    return Trial(run=lambda: simulate(0.25, 0.8), check=check)
