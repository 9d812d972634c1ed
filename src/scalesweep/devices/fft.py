"""A real-to-complex 3-D FFT inside `shard_map`, of a field whose first two axes are split."""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import lax


class PencilFFT:
    """Each axis is transformed while it is whole and last; all-to-alls turn the pencils between.

    On several devices a spectrum's block has the axes (kz, ky, kx), with kz and ky padded to a
    multiple of the devices. Use `modes` and there is no need to know.
    """

    def __init__(self, shape: Sequence[int], names: Sequence[str]) -> None:
        self._shape, self._names = tuple(shape), tuple(names)
        self._counts = tuple(lax.axis_size(name) for name in names)
        self._whole = math.prod(self._counts) == 1

    def forward(self, block: jax.Array) -> jax.Array:
        if self._whole:
            return jnp.fft.rfftn(block)
        spectrum = self._turn(jnp.fft.rfft(block), 1, split=2, join=1)
        spectrum = self._turn(jnp.fft.fft(spectrum.transpose(0, 2, 1)), 0, split=2, join=0)
        return jnp.fft.fft(spectrum.transpose(1, 2, 0))

    def inverse(self, spectrum: jax.Array) -> jax.Array:
        _, ny, nz = self._shape
        if self._whole:
            return jnp.fft.irfftn(spectrum, self._shape)
        # XLA is slow to join pieces along the last axis, so each turn comes before its transpose.
        spectrum = self._turn(jnp.fft.ifft(spectrum), 0, split=2, join=1)[:, :ny]
        spectrum = self._turn(jnp.fft.ifft(spectrum.transpose(2, 0, 1)), 1, split=2, join=1)
        return jnp.fft.irfft(spectrum[:, : nz // 2 + 1].transpose(0, 2, 1), nz)

    def modes(self) -> tuple[jax.Array, jax.Array, jax.Array]:
        """The signed mode numbers along x, y and z, shaped to broadcast against a spectrum."""
        nx, ny, nz = self._shape
        x, y, z = jnp.arange(nx), self._held(ny, 0), self._held(nz // 2 + 1, 1)
        x, y = jnp.where(2 * x >= nx, x - nx, x), jnp.where(2 * y >= ny, y - ny, y)
        if self._whole:
            return x[:, None, None], y[:, None], z
        return x, y[:, None], z[:, None, None]

    def is_mode(self) -> jax.Array:
        """False where a spectrum's block is padding."""
        _, ny, nz = self._shape
        return (self._held(ny, 0)[:, None] < ny) & (self.modes()[2] <= nz // 2)

    def _held(self, length: int, mesh_axis: int) -> jax.Array:
        each = -(-length // self._counts[mesh_axis])
        return jnp.arange(each) + each * lax.axis_index(self._names[mesh_axis])

    def _turn(self, block: jax.Array, mesh_axis: int, split: int, join: int) -> jax.Array:
        if (count := self._counts[mesh_axis]) == 1:
            return block
        padding = [(0, -n % count if axis == split else 0) for axis, n in enumerate(block.shape)]
        return lax.all_to_all(
            jnp.pad(block, padding), self._names[mesh_axis], split, join, tiled=True
        )
