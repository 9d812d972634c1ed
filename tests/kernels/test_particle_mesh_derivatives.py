"""Derivatives other than a plain gradient, which a hand-written adjoint could rule out."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from scalesweep.kernels.particle_mesh import Setup, ShardedSimulation
from support import miss

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("particle_mesh")]

SMALL = Setup(mesh=(8, 8, 8), cell=8.0, steps=2, lpt_order=1, dtype="float64")
FIELD, WEIGHTS, DIRECTION = np.random.default_rng(0).normal(0, 0.5, (3, *SMALL.mesh))


def central_difference(function, point, direction=DIRECTION):
    step = 1e-7 * direction
    return np.asarray(function(point + step) - function(point - step)) / 2e-7


def assert_slope_matches_difference(function, tolerance):
    both = jax.jit(lambda field: jax.jvp(function, [field], [DIRECTION]))
    known = central_difference(lambda field: both(field)[0], FIELD)
    assert miss(both(FIELD)[1], known) < tolerance


def loss_of(**changes):
    simulation = ShardedSimulation(replace(SMALL, **changes))
    return lambda field, weights=1.0: (simulation.run(field, weights).density ** 2).mean()


def test_painting_and_the_force_go_in_forward_mode():
    simulation = ShardedSimulation(SMALL, "2x1", halo=4)
    x, direction = map(simulation.put, np.random.default_rng(0).normal(0, 0.5, (2, 8, 8, 8, 3)))
    for function in map(jax.jit, (simulation.paint, simulation.force)):
        slope = jax.jvp(function, [x], [direction])[1]
        assert miss(slope, central_difference(function, x, direction)) < 1e-6


def test_a_runs_initial_displacement_goes_in_forward_mode():
    simulation = ShardedSimulation(replace(SMALL, steps=1, lpt_order=2), "2x1", halo=4)
    field, direction = map(simulation.put, np.random.default_rng(0).normal(size=(2, *SMALL.mesh)))

    @jax.jit
    def start_and_slope(field):
        return jax.jvp(lambda given: simulation.run(given).lpt_displacement, [field], [direction])

    # 2LPT is quadratic in the field, so a central difference of any length is exact.
    difference = (start_and_slope(field + direction)[0] - start_and_slope(field - direction)[0]) / 2
    assert miss(start_and_slope(field)[1], difference) < 1e-12


@pytest.mark.parametrize(
    ("layout", "changes"), [("2x1", {"lpt_order": 2}), ("1x1", {"snapshots": (SMALL.a_start,)})]
)
def test_a_run_goes_in_forward_mode(layout, changes):
    simulation = ShardedSimulation(replace(SMALL, **changes), layout, halo=4)
    assert_slope_matches_difference(lambda field: simulation.run(field).density, 1e-6)


@pytest.mark.parametrize(
    ("layout", "changes"),
    [
        ("2x1", {"a_start": 0.02, "snapshots": (0.02, 0.03, 0.12, 1.0), "steps": 5}),
        ("1x1", {"integrator": "leapfrog"}),
    ],
)
def test_a_derivative_by_the_weights_alone_goes_in_either_mode(layout, changes):
    simulation = ShardedSimulation(replace(SMALL, **changes), layout, halo=4)

    def density(weights):
        return simulation.run(FIELD, weights).density

    # The density is linear in the weights, so its slope is the density of the direction.
    known = np.asarray(jax.jit(density)(DIRECTION))
    assert miss(jax.jvp(jax.jit(density), [WEIGHTS], [DIRECTION])[1], known) < 1e-12
    slope = jax.jit(lambda weights: jax.jvp(density, [weights], [DIRECTION])[1])
    assert miss(slope(WEIGHTS), known) < 1e-12
    gradient = jax.jit(jax.grad(lambda weights: (density(weights) * known).sum()))(WEIGHTS)
    assert np.vdot(gradient, DIRECTION) == pytest.approx(np.sum(known**2), rel=1e-12)


@pytest.mark.parametrize("integrator", ["bullfrog", "leapfrog"])
def test_a_hessians_product_matches_the_difference_of_two_gradients(integrator):
    assert_slope_matches_difference(jax.grad(loss_of(integrator=integrator)), 1e-5)


def test_a_derivative_by_the_weight_has_a_gradient():
    loss = loss_of()
    both = jax.jit(jax.value_and_grad(lambda field: jax.grad(loss, 1)(field, 1.3)))
    known = central_difference(lambda field: both(field)[0], FIELD)
    assert np.vdot(both(FIELD)[1], DIRECTION) == pytest.approx(known, rel=1e-5)


def test_a_batch_of_runs_has_a_gradient():
    losses = jax.vmap(loss_of())
    both = jax.jit(jax.value_and_grad(lambda fields: losses(fields).sum()))
    fields, directions = np.stack([FIELD, WEIGHTS]), np.stack([DIRECTION, FIELD])
    known = central_difference(lambda fields: both(fields)[0], fields, directions)
    assert np.vdot(both(fields)[1], directions) == pytest.approx(known, rel=1e-5)


def test_a_run_and_its_gradient_can_be_exported():
    both = jax.jit(jax.value_and_grad(loss_of()))
    exported = jax.export.export(both)(FIELD)
    for found, known in zip(exported.call(FIELD), both(FIELD), strict=True):
        assert miss(found, known) < 1e-12
