"""BullFrog's steps on one device's block.

Its gradient runs them backwards in time, as pmwd does (Li et al. 2024), so no step's state is kept.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from scalesweep.kernels.particle_mesh import blocks
from scalesweep.kernels.particle_mesh.derivatives import apart_by_weights, with_adjoint
from scalesweep.kernels.particle_mesh.gravity import Gravity, paint
from scalesweep.kernels.particle_mesh.setup import Setup, bullfrog_factors

LEAST_ALPHA = 0.3
"""Undoing a step divides by its α, which is near 0 for a step that triples the growth factor."""


@dataclass(frozen=True)
class _Leg:
    """Steps that can be undone. Each count is of those up to a snapshot, and at least 1."""

    gravity: Gravity
    counts: tuple[int, ...]

    @property
    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        stops = np.cumsum(self.counts, dtype=np.int32)
        return stops - np.array(self.counts, np.int32), stops


def evolve(
    setup: Setup,
    gravity: Gravity,
    x: jax.Array,
    v: jax.Array,
    factors: jax.Array,
    weights: jax.Array,
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The last displacement, each snapshot's density, and the halo that each particle needed."""
    by_snapshot = [(count,) for count in setup.step_counts().tolist()]
    together = partial(_through_legs, gravity, _legs(setup), _steps)
    apart = partial(_through_legs, gravity, by_snapshot, _steps_then_paint)
    return apart_by_weights(together, apart, x, v, factors, weights)


def _through_legs(
    gravity: Gravity, legs: Sequence[tuple[int, ...]], stepper: Any, *arrays: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    x, v, factors, weights = arrays
    densities, needed, first = [], blocks.reach(x), 0
    for counts in legs:
        if counts == (0,):
            densities.append(paint(gravity, x, weights)[None])
            continue
        half, alpha, beta = factors[first : first + sum(counts)].T
        leg, first = _Leg(gravity, counts), first + sum(counts)
        starts, stops = leg.spans
        # A step's second drift and the next one's first are one, except at a snapshot.
        drift = half + jnp.roll(half, -1).at[stops - 1].set(0)
        # The leg's first α is applied here, so that it is never undone.
        x, v = x + half[0] * v, alpha[0] * v
        kicks = jnp.stack([alpha.at[0].set(1), beta, drift], axis=1)
        x, v, density, reach = stepper(leg, x, v, half[starts].at[0].set(0), kicks, weights)
        densities.append(density)
        needed = jnp.maximum(needed, lax.stop_gradient(reach))
    return x, jnp.concatenate(densities), needed


def _steps(leg: _Leg, *arrays: jax.Array) -> tuple[jax.Array, ...]:
    return with_adjoint(partial(_forward, leg), partial(_backward, leg), *arrays)


def _steps_then_paint(leg: _Leg, *arrays: jax.Array) -> tuple[jax.Array, ...]:
    """For a leg of one snapshot. With the weights left out of the steps, a derivative by them
    can itself be differentiated in reverse mode, which the steps' adjoint cannot.
    """
    *motion, weights = arrays
    x, v, _, needed = _steps(leg, *motion, jnp.ones((), weights.dtype))
    return x, v, paint(leg.gravity, x, weights)[None], needed


def _legs(setup: Setup) -> list[tuple[int, ...]]:
    """Only the first step after a snapshot can be so long that its α is small."""
    counts = setup.step_counts().tolist()
    alphas = np.abs(bullfrog_factors(setup, setup.cosmology)[:, 1])
    legs: list[tuple[int, ...]] = []
    for count, first in zip(counts, itertools.accumulate([0, *counts]), strict=False):
        if count and legs and legs[-1] != (0,) and alphas[first] >= LEAST_ALPHA:
            legs[-1] += (count,)
        else:
            legs.append((count,))
    return legs


def _forward(
    leg: _Leg, x: jax.Array, v: jax.Array, leads: jax.Array, kicks: jax.Array, weights: jax.Array
) -> tuple[jax.Array, ...]:
    """`leads` are the drifts that come first after each snapshot."""

    def step(index: jax.Array, state: Any) -> Any:
        x, v, needed = state
        x, v = leg.gravity.kick(x, v, kicks[index], jnp.max(needed))
        return x, v, jnp.maximum(needed, blocks.reach(x))

    def to_snapshot(state: Any, span: Any) -> tuple[Any, jax.Array]:
        (x, v, needed), (lead, first, stop) = state, span
        x = x + lead * v
        x, v, needed = lax.fori_loop(
            first, stop, step, (x, v, jnp.maximum(needed, blocks.reach(x)))
        )
        return (x, v, needed), leg.gravity.paint(x, weights)

    start = x, v, jnp.zeros_like(blocks.reach(x))
    (x, v, needed), density = lax.scan(to_snapshot, start, (leads, *leg.spans))
    return x, v, density, needed


def _backward(leg: _Leg, given: Any, results: Any, by_results: Any) -> tuple[jax.Array, ...]:
    _, _, leads, kicks, weights = given
    x, v, _, _ = results
    by_x, by_v, by_densities, _ = by_results

    def undo_drift(state: Any, drift: jax.Array) -> tuple[Any, jax.Array]:
        x, v, by_x, by_v = state
        return (x - drift * v, v, by_x, by_v + drift * by_x), jnp.sum(by_x * v)

    def undo_step(index: jax.Array, state: Any, by_kicks: jax.Array) -> tuple[Any, jax.Array]:
        alpha, beta, drift = kicks[index]
        (x, v, by_x, by_v), by_drift = undo_drift(state, drift)
        force, pull = leg.gravity.force_adjoint(x, by_v)
        v = (v - beta * force) / alpha
        by_factors = jnp.stack([jnp.sum(by_v * v), jnp.sum(by_v * force), by_drift])
        return (x, v, by_x + beta * pull, alpha * by_v), by_kicks.at[index].set(by_factors)

    def from_snapshot(carried: Any, span: Any) -> tuple[Any, jax.Array]:
        ((x, v, by_x, by_v), by_kicks, by_weights), (lead, first, stop, by_density) = carried, span
        pull, by_weight = leg.gravity.paint_adjoint(x, weights, by_density)
        state, by_kicks = lax.fori_loop(
            first,
            stop,
            lambda index, both: undo_step(first + stop - 1 - index, *both),
            ((x, v, by_x + pull, by_v), by_kicks),
        )
        state, by_lead = undo_drift(state, lead)
        return (state, by_kicks, by_weights + by_weight), by_lead

    end = (x, v, by_x, by_v), jnp.zeros_like(kicks), jnp.zeros_like(weights)
    spans = leads, *leg.spans, by_densities
    (state, by_kicks, by_weights), by_leads = lax.scan(from_snapshot, end, spans, reverse=True)
    return state[2], state[3], by_leads, by_kicks, by_weights
