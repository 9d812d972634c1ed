from dataclasses import replace

import jax
import numpy as np
import pytest

from scalesweep.kernels.particle_mesh import (
    Cosmology,
    Setup,
    ShardedSimulation,
    ThreadedSimulation,
    bullfrog,
)
from support import DATA, miss

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("particle_mesh")]

SMALL = Setup(mesh=(8, 8, 8), cell=8.0, steps=5, snapshots=(0.1, 0.45, 1.0), dtype="float64")


@pytest.mark.parametrize(
    ("layout", "pure_xla", "changes"),
    [
        ("2x2", False, {}),
        ("2x1", True, {}),
        ("1x1", False, {"a_start": 0.02, "snapshots": (0.03, 0.12, 1.0)}),
        ("1x2", False, {"integrator": "leapfrog", "snapshots": (1.0,), "steps": 3}),
    ],
)
def test_gradients_match_finite_differences(layout, pure_xla, changes):
    setup = replace(SMALL, **changes)
    simulation = ShardedSimulation(setup, layout, halo=4, pure_xla=pure_xla)
    direction, weights = map(simulation.put, np.random.default_rng(0).normal(size=(2, *setup.mesh)))

    def loss(point):
        omega_c, sigma8, nudge, weight = point
        field = simulation.linear_field(Cosmology(omega_c=omega_c, sigma8=sigma8))
        result = simulation.run(field + nudge * direction, 1 + weight * weights, omega_c=omega_c)
        return (result.density**2).mean() + (result.displacement**3).mean()

    both, point = jax.jit(jax.value_and_grad(loss)), np.array([0.25, 0.8, 0.0, 0.3])
    differences = [
        (both(point + step)[0] - both(point - step)[0]) / 2e-7 for step in 1e-7 * np.eye(4)
    ]
    np.testing.assert_allclose(both(point)[1], differences, rtol=1e-5)


def test_a_step_that_cannot_be_undone_starts_a_leg():
    assert len(bullfrog._legs(replace(SMALL, snapshots=(0.45, 1.0)))) == 1
    assert len(bullfrog._legs(replace(SMALL, a_start=0.02, snapshots=(0.03, 0.12, 1.0)))) > 1


def test_single_precision_matches_the_gradient_that_kept_checkpoints():
    """The file holds what commit a727a46 gives, which lets JAX differentiate every step."""
    known = np.load(DATA / "pm_gradient_16.npz")
    setup = Setup(mesh=(16, 16, 16), cell=4.0, steps=8, snapshots=(0.5, 1.0))
    simulation = ShardedSimulation(setup, "2x4", halo=6)
    field, weights = simulation.put(known["field"]), simulation.put(known["weights"])

    def loss(field, omega_c):
        return (simulation.run(field, weights, omega_c=omega_c).density ** 2).mean()

    by_field, by_omega_c = jax.jit(jax.grad(loss, (0, 1)))(field, 0.25)
    assert miss(by_field, known["by_field"]) < 1e-4
    assert by_omega_c == pytest.approx(known["by_omega_c"], rel=1e-3)


def test_a_gradients_memory_does_not_grow_with_the_steps():
    def temporaries(steps):
        simulation = ShardedSimulation(Setup(mesh=(16, 16, 16), cell=4.0, steps=steps, lpt_order=1))
        gradient = jax.jit(
            jax.grad(lambda sigma8: (simulation.run(sigma8=sigma8).density ** 2).mean())
        )
        return gradient.lower(0.8).compile().memory_analysis().temp_size_in_bytes

    assert temporaries(64) < 1.01 * temporaries(8)


def test_runs_can_be_batched():
    simulation = ShardedSimulation(replace(SMALL, steps=1, snapshots=(1.0,), lpt_order=1))
    fields = np.random.default_rng(0).normal(size=(2, *SMALL.mesh))
    found = jax.jit(jax.vmap(lambda field: simulation.run(field).density))(fields)
    assert miss(found[1], ThreadedSimulation(simulation.setup).run(fields[1]).density) < 1e-12
