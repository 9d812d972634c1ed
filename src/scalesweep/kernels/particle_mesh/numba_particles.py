"""What `XlaParticles` does, by the Numba loops on each device's own buffers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

import jax
import numpy as np

from scalesweep.devices.host_loops import Each, call_on_host
from scalesweep.kernels.particle_mesh import cpu_adjoints, cpu_loops
from scalesweep.kernels.particle_mesh.cpu_rows import row_constants
from scalesweep.kernels.particle_mesh.derivatives import with_slope_of
from scalesweep.kernels.particle_mesh.frames import GUARD, Frame
from scalesweep.kernels.particle_mesh.xla_particles import XlaParticles


def _differentiable(method: Callable[..., Any]) -> Callable[..., Any]:
    """Where no adjoint is written, as in forward mode, JAX differentiates the plain version."""

    @wraps(method)
    def call(self: "NumbaParticles", *arrays: jax.Array) -> Any:
        plain = getattr(XlaParticles(self.frame, "cpu"), method.__name__)
        return with_slope_of(plain, partial(method, self), *arrays)

    return call


@dataclass(frozen=True)
class NumbaParticles:
    frame: Frame
    threads: int

    @_differentiable
    def paint(self, displacement: jax.Array, weights: jax.Array) -> jax.Array:
        constants = self._constants(displacement)

        def work(each: Each, x: np.ndarray, weights: np.ndarray, mesh: np.ndarray) -> None:
            reach = cpu_loops.reach_by_plane(each, x, self.threads)
            each(len(mesh), cpu_loops.paint, x, constants, reach, weights.reshape(-1), mesh)

        shape = jax.ShapeDtypeStruct(cpu_loops.density_shape(self.frame.shape), displacement.dtype)
        (mesh,) = call_on_host(work, self.threads, [displacement, weights], [shape])
        return mesh[tuple(map(slice, self.frame.shape))]

    @_differentiable
    def kick(
        self, potential: jax.Array, x: jax.Array, v: jax.Array, factors: jax.Array, halo: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        constants = self._constants(x)

        def work(each: Each, potential: np.ndarray, factors: np.ndarray, *arrays: Any) -> None:
            _, _, halo, x, v, mesh = arrays
            unread = self._beyond(float(halo))
            each(len(mesh), cpu_loops.gradient, potential, potential, self._guards, unread, mesh)
            each(len(x), cpu_loops.kick_and_drift, mesh, constants, *factors, x, v)

        inputs, outputs = [potential, factors, x, v, halo], [x, v, self._vector_mesh(x)]
        x, v, _ = call_on_host(work, self.threads, inputs, outputs, in_place={2: 0, 3: 1})
        return x, v

    @_differentiable
    def spread(self, displacement: jax.Array, vectors: jax.Array) -> tuple[jax.Array, jax.Array]:
        constants = self._constants(displacement)

        def work(each: Each, x: np.ndarray, vectors: np.ndarray, *arrays: np.ndarray) -> None:
            field, density, mesh = arrays
            reach = cpu_loops.reach_by_plane(each, x, self.threads)
            each(len(mesh), cpu_adjoints.paint_vectors, x, constants, reach, vectors, mesh)
            if any(self._guards):
                each(len(mesh), cpu_adjoints.clear_guards, self._guards, field.shape[1], mesh)
            each(len(mesh), cpu_adjoints.convergence, mesh, field, density)

        scalar = jax.ShapeDtypeStruct(self.frame.shape, vectors.dtype)
        outputs = [scalar, scalar, self._vector_mesh(vectors)]
        field, density, _ = call_on_host(work, self.threads, [displacement, vectors], outputs)
        return field, density

    @_differentiable
    def read_with_slopes(
        self, potential: jax.Array, field: jax.Array, displacement: jax.Array, vectors: jax.Array
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        constants = self._constants(displacement)

        def work(each: Each, potential: np.ndarray, field: np.ndarray, *arrays: Any) -> None:
            *by_particle, mesh = arrays
            each(len(mesh), cpu_loops.gradient, potential, field, self._guards, (0, 0), mesh)
            each(len(arrays[0]), cpu_adjoints.read_with_slopes, mesh, constants, *by_particle)

        inputs = [potential, field, displacement, vectors]
        scalar = jax.ShapeDtypeStruct(self.frame.block, vectors.dtype)
        outputs = [vectors, scalar, vectors, self._vector_mesh(vectors)]
        force, value, slopes, _ = call_on_host(work, self.threads, inputs, outputs)
        return force, value, slopes

    @property
    def _guards(self) -> tuple[int, ...]:
        return tuple(GUARD if margin else 0 for margin in self.frame.margins[:2])

    def _beyond(self, halo: float) -> tuple[int, ...]:
        """The rows at each end of x and y that no particle reads, even with a share of zero."""
        return tuple(
            int(margin - halo - 1) if 0 <= halo < margin - 1 else 0
            for margin in self.frame.margins[:2]
        )

    def _constants(self, like: jax.Array) -> np.ndarray:
        return row_constants(self.frame.block, self.frame.margins, like.dtype)

    def _vector_mesh(self, like: jax.Array) -> jax.ShapeDtypeStruct:
        """Scratch space, which XLA provides as a result that nobody reads."""
        return jax.ShapeDtypeStruct(cpu_loops.force_shape(self.frame.shape), like.dtype)
