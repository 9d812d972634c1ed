"""REBOUND's leapfrog with direct gravity, on the bodies that the `nbody` study uses."""

from typing import Literal

import numpy as np
import rebound

from scalesweep import Check, Trial
from scalesweep.kernels.nbody import plummer, simulate, uniform


def prepare(
    bodies: int = 4096,
    steps: int = 10,
    dt: float = 1e-3,
    G: float = 1.0,
    softening: float = 0.01,
    initial: Literal["plummer", "uniform"] = "plummer",
) -> Trial:
    system = plummer(bodies, 0, G) if initial == "plummer" else uniform(bodies, 0)
    simulation = rebound.Simulation()
    simulation.G, simulation.softening, simulation.dt = G, softening, dt
    simulation.integrator, simulation.gravity = "leapfrog", "basic"
    for mass in system.mass:
        simulation.add(m=mass)

    def reset() -> None:
        simulation.set_serialized_particle_data(xyz=system.position, vxvyvz=system.velocity)

    def check(_: None) -> Check:
        velocity = np.empty((bodies, 3))
        simulation.serialize_particle_data(vxvyvz=velocity)
        ours = simulate(system, steps=steps, dt=dt, G=G, softening=softening).velocity
        change = ours[-1] - ours[0]
        # REBOUND drifts first and we kick first, so the two agree only to second order in dt.
        miss = np.linalg.norm(velocity - ours[-1])
        return Check(
            miss / max(np.linalg.norm(change), 1e-9 * np.linalg.norm(velocity)), tolerance=1e-2
        )

    return Trial(run=lambda: simulation.steps(steps), reset=reset, check=check)
