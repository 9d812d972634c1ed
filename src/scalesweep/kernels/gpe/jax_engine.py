"""The split step in JAX, for GPUs."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from scalesweep.devices.mesh import require_dtype
from scalesweep.kernels.gpe.engine import Engine
from scalesweep.kernels.gpe.problem import Problem


class JaxEngine(Engine):
    def __init__(self, problem: Problem, platform: str = "cpu") -> None:
        super().__init__(problem)
        dtype, self._device = require_dtype(problem.dtype), jax.devices(platform)[0]
        factors = [problem.kinetic_factor(axis).astype(dtype) for axis in (0, 1)]
        self._fields = jax.device_put(
            (problem.potential.astype(problem.real), *factors), self._device
        )

        def phase(psi: Any, share: Any, fields: Any) -> Any:
            return psi * jnp.exp(
                share * problem.rate * (fields[0] + problem.g * (psi.real**2 + psi.imag**2))
            )

        def whole_step(psi: Any, share: Any, fields: Any) -> Any:
            return jnp.fft.ifft2(
                jnp.fft.fft2(phase(psi, share, fields)) * fields[1][:, None] * fields[2]
            )

        def normalise(psi: Any, wanted: Any) -> Any:
            return psi * jnp.sqrt(wanted / jnp.sum(psi.real**2 + psi.imag**2))

        self._programs = [
            jax.jit(function, donate_argnums=0) for function in (phase, whole_step, normalise)
        ]

    def finish(self) -> None:
        self._psi.block_until_ready()

    def download(self) -> np.ndarray:
        return np.array(self._psi)

    def _upload(self, psi: np.ndarray) -> None:
        self._psi = jax.device_put(psi.copy(), self._device).block_until_ready()

    def _phase(self, share: float) -> None:
        self._psi = self._programs[0](self._psi, share, self._fields)

    def _phase_and_kinetic(self, share: float) -> None:
        self._psi = self._programs[1](self._psi, share, self._fields)

    def _normalise(self) -> None:
        self._psi = self._programs[2](self._psi, self.sum_of_squares)
