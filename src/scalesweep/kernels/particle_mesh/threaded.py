"""The same simulation on one host's threads, with Numba."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy.fft

from scalesweep.devices.threads import in_parts, usable_threads
from scalesweep.kernels.particle_mesh import cpu_loops, noise
from scalesweep.kernels.particle_mesh.cpu_rows import row_constants
from scalesweep.kernels.particle_mesh.setup import (
    Result,
    Setup,
    bullfrog_factors,
    lpt_factors,
    momentum_factor,
)


class ThreadedSimulation:
    def __init__(self, setup: Setup, threads: int | None = None) -> None:
        self.setup, self.real = setup, np.dtype(setup.dtype).type
        self._threads = threads or usable_threads()
        nx, ny, nz = setup.mesh
        self._constants = row_constants(setup.mesh, (0, 0, 0), self.real)
        frequencies = (np.fft.fftfreq(nx), np.fft.fftfreq(ny), np.fft.rfftfreq(nz).repeat(2))
        self._k2 = [((2 * np.pi * f) ** 2).astype(self.real) for f in frequencies]
        self._density = np.zeros(cpu_loops.density_shape(setup.mesh), self.real)
        self._mesh_force = np.zeros(cpu_loops.force_shape(setup.mesh), self.real)

    def _each(self, loop: Callable[..., None], *arguments: Any) -> None:
        in_parts(self._threads, self.setup.mesh[0], loop, *arguments)

    def _filtered(self, field: np.ndarray, loop: Callable[..., None]) -> np.ndarray:
        spectrum = scipy.fft.rfftn(field, workers=self._threads)
        self._each(loop, spectrum.view(self.real), *self._k2)
        spectrum[0, 0, 0] = 0
        spectrum = scipy.fft.ifftn(spectrum, axes=(0, 1), overwrite_x=True, workers=self._threads)
        return np.asarray(scipy.fft.irfft(spectrum, field.shape[2], workers=self._threads))

    def _solve(self, contrast: np.ndarray) -> None:
        potential = self._filtered(contrast, cpu_loops.inverse_laplacian)
        self._each(cpu_loops.gradient, potential, potential, (0, 0), (0, 0), self._mesh_force)

    def paint(self, displacement: np.ndarray, weights: Any = None) -> np.ndarray:
        """`weights` is one number, or one per particle."""
        return self._painted(self._particles(displacement), weights).copy()

    def _painted(self, x: np.ndarray, weights: Any = None) -> np.ndarray:
        """A view of a buffer that the next painting overwrites."""
        reach = cpu_loops.reach_by_plane(partial(in_parts, self._threads), x, self._threads)
        each = np.ones(1) if weights is None else np.broadcast_to(weights, self.setup.mesh).ravel()
        each = np.require(each, self.real, ["C", "W"])
        self._each(cpu_loops.paint, x, self._constants, reach, each, self._density)
        _, ny, nz = self.setup.mesh
        return self._density[:, :ny, :nz]

    def _particles(self, displacement: Any) -> np.ndarray:
        if displacement.shape != (*self.setup.mesh, 3):
            raise ValueError(
                f"displacements have shape {displacement.shape}, on a mesh of {self.setup.mesh}"
            )
        return np.require(displacement, self.real, ["C", "W"])

    def _kick(self, x: np.ndarray, v: np.ndarray, *factors: float) -> None:
        self._solve(self._painted(x))
        self._each(
            cpu_loops.kick_and_drift,
            self._mesh_force,
            self._constants,
            *map(self.real, factors),
            x,
            v,
        )

    def force(self, displacement: np.ndarray) -> np.ndarray:
        force = np.zeros(displacement.shape, self.real)
        self._kick(self._particles(displacement), force, 0, 1, 0)
        return force

    def linear_field(self) -> np.ndarray:
        table, offset, scale = self.setup.amplitudes(self.setup.cosmology)
        table, white = table.astype(self.real), np.empty(self.setup.mesh, self.real)

        def fill(first: int, stop: int) -> None:
            words = np.empty((2, 1, white[0].size), np.uint32)
            for x in range(first, stop):
                cpu_loops.random_words(x, x + 1, *self.setup.key, *words)
                white[x] = noise.gaussian(words[0], words[1], self.real, np).reshape(white[x].shape)

        def colour(
            first: int, stop: int, spectrum: np.ndarray, kx2: Any, ky2: Any, kz2: Any
        ) -> None:
            for x in range(first, stop):
                squared = np.maximum(kx2[x] + ky2[:, None] + kz2[::2], 1e-30)
                place = (np.log(squared) - offset) * scale
                below = np.clip(place.astype(np.int32), 0, len(table) - 2)
                amplitude = table[below] + (table[below + 1] - table[below]) * (
                    place - below.astype(self.real)
                )
                spectrum[x] *= amplitude.repeat(2, axis=1)

        self._each(fill)
        return self._filtered(white, colour)

    def lpt(self, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The displacement at `a_start`, and dx/dD."""
        first_x, second_x, first_v, second_v = map(
            self.real, lpt_factors(self.setup, self.setup.cosmology)
        )
        x, v = (np.zeros((*self.setup.mesh, 3), self.real) for _ in range(2))
        self._solve(field)
        self._each(cpu_loops.add_mesh_force, self._mesh_force, first_x, first_v, x, v)
        if self.setup.lpt_order == 2:
            source = np.empty(self.setup.mesh, self.real)
            self._each(cpu_loops.second_order_source, self._mesh_force, source)
            self._solve(source)
            self._each(cpu_loops.add_mesh_force, self._mesh_force, second_x, second_v, x, v)
        return x, v

    def run(self, initial_field: Any = None, weights: Any = None) -> Result:
        setup = self.setup
        field = (
            self.linear_field() if initial_field is None else np.asarray(initial_field, self.real)
        )
        if field.shape != setup.mesh:
            raise ValueError(
                f"the initial field has shape {field.shape}, on a mesh of {setup.mesh}"
            )
        start, v = self.lpt(field)
        x, counts = start.copy(), setup.step_counts()
        density = np.empty((len(counts), *setup.mesh), self.real)
        accepted = rejected = 0
        if setup.integrator == "bullfrog":
            stretches = np.split(bullfrog_factors(setup, setup.cosmology), np.cumsum(counts)[:-1])
        else:
            v *= self.real(momentum_factor(setup.cosmology, setup.a_start))
        for index, count in enumerate(counts):
            if setup.integrator == "bullfrog":
                self._bullfrog(x, v, stretches[index])
                accepted += int(count)
            else:
                span = (*setup.edges[index : index + 2].astype(self.real), count)
                state, taken, refused = self._by_diffrax((x, v, None), span)
                x, v = np.array(state[0]), state[1]
                accepted, rejected = accepted + int(taken), rejected + int(refused)
            density[index] = self._painted(x, weights)
        return Result(field, start, x, density, accepted, rejected)

    def _bullfrog(self, x: np.ndarray, v: np.ndarray, factors: np.ndarray) -> None:
        def drift(first: int, stop: int) -> None:
            for plane in range(first, stop):
                x[plane] += self.real(factors[0, 0]) * v[plane]

        if len(factors):
            self._each(drift)
        for index, (half, alpha, beta) in enumerate(factors):
            # A step's second drift and the next one's first are one.
            self._kick(x, v, alpha, beta, half + factors[index + 1 : index + 2, 0].sum())

    @cached_property
    def _by_diffrax(self) -> Any:
        """The JAX variant's integrators, calling back for this force."""
        import jax

        from scalesweep.devices.mesh import require_dtype
        from scalesweep.kernels.particle_mesh import ode

        def force(x: Any) -> Any:
            kind = jax.ShapeDtypeStruct(x.shape, require_dtype(self.real))
            return jax.pure_callback(lambda values: self.force(np.array(values)), kind, x)

        setup = self.setup
        return jax.jit(
            lambda state, span: ode.advance(
                setup, setup.cosmology, force, lambda _: None, state, span
            )
        )
