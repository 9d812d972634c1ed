"""Power spectra and projections of sharded fields."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from scalesweep.kernels.particle_mesh import blocks
from scalesweep.kernels.particle_mesh.sharded import SPLIT, WHOLE, ShardedSimulation


class Diagnostics:
    def __init__(self, simulation: ShardedSimulation) -> None:
        self._setup = simulation.setup
        self._bins = max(1, min(self._setup.mesh) // 2)
        self._shells = jax.jit(simulation.on_blocks(self._shell_sums, SPLIT, out=WHOLE))
        whole = jax.NamedSharding(simulation.mesh, WHOLE)
        self._project = jax.jit(lambda field: field.mean(axis=-1), out_shardings=whole)

    def _shell_sums(self, block: jax.Array) -> jax.Array:
        nx, ny, nz = self._setup.mesh
        fft, squared = blocks.spectral(block)
        spectrum, z = fft.forward(block) / float(nx * ny * nz), fft.modes()[2]
        # The half spectrum stands for both signs of kz, and padding modes stand for nothing.
        copies = jnp.where((z == 0) | (2 * z == nz), 1, 2) * fft.is_mode()
        shell = jnp.round(jnp.sqrt(squared) * (min(nx, ny, nz) / (2 * math.pi))).astype(jnp.int32)
        shell = jnp.where(squared > 0, shell + 1, 0)
        columns = (jnp.ones_like(squared), jnp.sqrt(squared), jnp.abs(spectrum) ** 2)
        values = jnp.stack([column * copies for column in columns], axis=-1)
        # Plane by plane, so that single-precision sums stay short.
        sums = jax.vmap(
            lambda at, v: jax.ops.segment_sum(v.reshape(-1, 3), at.ravel(), self._bins + 2)
        )
        return lax.psum(sums(shell, values).sum(axis=0), blocks.NAMES)

    def power(self, density: jax.Array) -> tuple[np.ndarray, np.ndarray]:
        """Mean k in h/Mpc, and P of the contrast in (Mpc/h)³, in shells up to Nyquist.

        Not deconvolved.
        """
        sums = np.asarray(self._shells(density), np.float64)
        count, k, power = sums[2:].T
        volume = math.prod(self._setup.mesh) * self._setup.cell**3
        return k / count / self._setup.cell, power / count / sums[0, 2] * volume

    def projection(self, field: Any) -> np.ndarray:
        """The mean along z, which shows the borders between shards on both split axes."""
        return np.asarray(self._project(field))
