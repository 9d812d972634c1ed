"""A run's gradient in its initial field, and its check against finite differences."""

import time
from dataclasses import replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from scalesweep import Check, Output, shared_reference
from scalesweep.kernels.particle_mesh.setup import Result
from scalesweep.studies._particle_mesh_check import Assessment
from scalesweep.studies._temporaries import temporaries

# A particle within rounding of a cell's face may get the slope of the other side.
TOLERANCE = {"float32": 5e-2, "float64": 1e-3}
_DIRECTIONS = 3
_NUDGE = 1e-9
"""Of the field's spread. So small that hardly a particle crosses a face, where the slope jumps."""

Found = tuple[Result, jax.Array]


def loss(density: Any) -> Any:
    """Half the sum of the squares of all snapshots."""
    return (density**2).sum() / 2


class Gradient:
    """Stands for an `Assessment`, and adds the gradient to what that checks and stores."""

    def __init__(self, assessment: Assessment) -> None:
        assert assessment.compiled is not None, "planning refuses the numba variant"
        self._assessment, self._setup = assessment, assessment.setup
        simulation, (field, weights) = assessment.compiled.simulation, assessment.compiled.arguments
        if field is None:
            field = jax.jit(lambda: simulation.linear_field(self._setup.cosmology))()

        def with_result(field: jax.Array, weights: Any) -> tuple[jax.Array, Result]:
            result = simulation.run(field, weights)
            return loss(result.density), result

        started, self._arguments = time.perf_counter(), (field, weights)
        self._program = jax.jit(jax.grad(with_result, has_aux=True)).lower(field, weights).compile()
        self.compile_seconds = time.perf_counter() - started
        self._simulation = simulation

    def run(self) -> Found:
        gradient, result = self._program(*self._arguments)
        return result, gradient

    def check(self, found: Found) -> Check:
        result, self._gradient = found
        check = self._assessment.check(result)
        if not self._assessment.reference_fits:
            return replace(check, note=f"{check.note} The gradient is not checked.")
        tolerance = TOLERANCE[self._setup.dtype]
        if self._is_at_a_kink:
            note = (
                "Particles lie exactly on cells' faces, where the run has no one gradient to check."
            )
            return replace(check, note=f"{check.note} {note}".strip())
        if self._error <= tolerance or not check.tolerance:
            return check
        return Check(self._error, tolerance=tolerance, note="That is the gradient's error.")

    def metrics(self, found: Found) -> dict[str, Any]:
        metrics = self._assessment.metrics(found[0]) | temporaries(self._program)
        if self._assessment.reference_fits and not self._is_at_a_kink:
            metrics["gradient_error"] = self._error
        return metrics

    def outputs(self, found: Found) -> dict[str, Output]:
        return self._assessment.outputs(found[0]) | {"gradient": Output(found[1], ["x", "y", "z"])}

    def _direction(self, index: int) -> np.ndarray:
        return np.random.default_rng(index).standard_normal(self._setup.mesh)

    @cached_property
    def _known(self) -> dict[str, np.ndarray]:
        return shared_reference(self._assessment.key("gradient", self._setup), self._differences)

    @property
    def _is_at_a_kink(self) -> bool:
        """As at the crest of a plane wave, where particles stay exactly on a face."""
        slopes = self._known["slopes"]
        gap = abs(slopes[0] - self._known["first_from_behind"])
        return bool(gap > TOLERANCE["float64"] * np.linalg.norm(slopes))

    @cached_property
    def _error(self) -> float:
        """Along a direction of white noise, a vector's part has the spread of its own length."""
        found = [
            float((self._gradient * self._simulation.put(self._direction(index))).sum())
            for index in range(_DIRECTIONS)
        ]
        length = float((self._gradient**2).sum()) ** 0.5
        return float(np.sqrt(np.mean((found - self._known["slopes"]) ** 2)) / (length or 1.0))

    def _differences(self) -> dict[str, Any]:
        """In float64, by the variant that has no derivatives of its own."""
        from scalesweep.kernels.particle_mesh.threaded import ThreadedSimulation

        field = self._assessment.field
        if field is None:
            field = ThreadedSimulation(self._setup).linear_field()
        field = np.asarray(field, self._setup.dtype).astype(np.float64)
        simulation = ThreadedSimulation(replace(self._setup, dtype="float64"))
        weights, nudge = self._assessment.weights, _NUDGE * (field.std() or 1.0)
        here = simulation.run(field, weights).density

        def slope(index: int, step: float) -> float:
            there = simulation.run(field + step * self._direction(index), weights).density
            # The difference of the two losses, without subtracting one large sum from another.
            return float(((there - here) * (there + here)).sum() / 2 / step)

        slopes = [slope(index, nudge) for index in range(_DIRECTIONS)]
        return {"slopes": slopes, "first_from_behind": slope(0, -nudge)}
