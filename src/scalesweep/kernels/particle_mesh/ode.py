"""The equations of motion in a, integrated by diffrax."""

from collections.abc import Callable
from typing import Any, ClassVar

import diffrax
import jax
import jax.numpy as jnp

from scalesweep.kernels.particle_mesh.cosmology import Cosmology
from scalesweep.kernels.particle_mesh.setup import CHECKPOINTS, Setup

_MOST_STEPS = 100_000


class DriftKickDrift(diffrax.AbstractSolver):  # type: ignore[misc]
    """Second-order leapfrog on a state (x, p, …). XLA drops the forces that the drifts ignore."""

    term_structure: ClassVar = diffrax.AbstractTerm
    interpolation_cls: ClassVar = diffrax.LocalLinearInterpolation

    def order(self, terms: Any) -> int:
        return 2

    def init(self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any) -> None:
        return None

    def func(self, terms: Any, t0: Any, y0: Any, args: Any) -> Any:
        return terms.vf(t0, y0, args)

    def step(
        self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any, solver_state: Any, made_jump: Any
    ) -> Any:
        span = t1 - t0
        x = y0[0] + span / 2 * terms.vf(t0 + span / 4, y0, args)[0]
        slopes = terms.vf(t0 + span / 2, (x, *y0[1:]), args)
        kicked = jax.tree.map(lambda value, slope: value + span * slope, y0[1:], slopes[1:])
        y1 = (x + span / 2 * terms.vf(t1 - span / 4, (x, *kicked), args)[0], *kicked)
        return y1, None, {"y0": y0, "y1": y1}, None, diffrax.RESULTS.successful


def _motion_norm(state: Any) -> jax.Array:
    return jnp.sqrt((jnp.mean(state[0] ** 2) + jnp.mean(state[1] ** 2)) / 2)


def advance(
    setup: Setup,
    cosmology: Cosmology,
    force: Callable[[Any], Any],
    watch: Callable[[Any], Any],
    state: tuple[Any, Any, Any],
    span: tuple[Any, Any, Any],
) -> tuple[Any, Any, Any]:
    """The state (x, p, watched) at the end of a span (start, end, steps); steps taken and rejected.

    `watch(x)` is integrated along, which lets it see every stage at which a force is taken.
    """

    def slopes(a: Any, state: Any, _: Any) -> Any:
        x, p, _ = state
        expansion = cosmology.expansion(a)
        drift, kick = 1 / (a**3 * expansion), 1.5 * cosmology.omega_m / (a**2 * expansion)
        return p * drift.astype(x.dtype), force(x) * kick.astype(x.dtype), watch(x)

    start, end, count = span
    first_step: Any
    if setup.integrator == "tsit5":
        solver, first_step = diffrax.Tsit5(), 0.01
        controller = diffrax.PIDController(rtol=setup.rtol, atol=setup.atol, norm=_motion_norm)
    else:
        solver, controller = DriftKickDrift(), diffrax.ConstantStepSize()
        # A hair longer, or rounding could add a step.
        first_step = jnp.where(count > 0, (end - start) / jnp.maximum(count, 1) * (1 + 1e-6), 1)
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(slopes),
        solver,
        start,
        end,
        first_step,
        state,
        stepsize_controller=controller,
        max_steps=_MOST_STEPS,
        adjoint=diffrax.RecursiveCheckpointAdjoint(CHECKPOINTS),
        throw=False,
    )
    # Raising from inside a sharded program is not safe, so a failure shows as NaN.
    failed = solution.result != diffrax.RESULTS.successful
    x, p, watched = jax.tree.map(lambda saved: saved[0], solution.ys)
    statistics = solution.stats["num_accepted_steps"], solution.stats["num_rejected_steps"]
    return (jnp.where(failed, jnp.nan, x), p, watched), *statistics
