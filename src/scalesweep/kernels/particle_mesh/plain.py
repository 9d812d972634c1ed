"""The force and LPT as the formulas state them, in NumPy and float64.

The tuned paths must agree.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import scipy.fft

from scalesweep.kernels.particle_mesh.setup import Setup


def _corners(displacement: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each particle's eight cells, as flat indices, with their cloud-in-cell weights."""
    shape = displacement.shape[:3]
    position = [
        grid + displacement[..., axis].astype(float)
        for axis, grid in enumerate(np.ix_(*map(np.arange, shape)))
    ]
    for corner in itertools.product((0, 1), repeat=3):
        cell = [np.floor(x) + step for x, step in zip(position, corner, strict=True)]
        wx, wy, wz = (1 - np.abs(x - c) for x, c in zip(position, cell, strict=True))
        yield np.ravel_multi_index([c.astype(int) for c in cell], shape, mode="wrap"), wx * wy * wz


def paint(displacement: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    shape = displacement.shape[:3]
    density = np.zeros(shape)
    for index, share in _corners(displacement):
        density += np.bincount(index.ravel(), (share * weights).ravel(), density.size).reshape(
            shape
        )
    return density


def _derivatives(contrast: np.ndarray, axes: list[tuple[int, ...]]) -> Iterator[np.ndarray]:
    """Of the potential δ/k², along each of these sets of axes."""
    nx, ny, nz = contrast.shape
    k = np.ix_(
        *(2 * np.pi * f for f in (np.fft.fftfreq(nx), np.fft.fftfreq(ny), np.fft.rfftfreq(nz)))
    )
    squared = k[0] ** 2 + k[1] ** 2 + k[2] ** 2
    squared[0, 0, 0] = np.inf
    potential = scipy.fft.rfftn(contrast.astype(float)) / squared
    for along in axes:
        spectrum = potential
        for axis in along:
            spectrum = spectrum * (1j * (8 * np.sin(k[axis]) - np.sin(2 * k[axis])) / 6)
        yield scipy.fft.irfftn(spectrum, contrast.shape)


def _mesh_force(contrast: np.ndarray) -> np.ndarray:
    return np.stack(list(_derivatives(contrast, [(0,), (1,), (2,)])), axis=-1)


def force(displacement: np.ndarray) -> np.ndarray:
    on_mesh, total = _mesh_force(paint(displacement)).reshape(-1, 3), np.zeros(displacement.shape)
    for index, share in _corners(displacement):
        total += on_mesh[index] * share[..., None]
    return total


def lpt_displacement(setup: Setup, initial_field: np.ndarray) -> np.ndarray:
    start = setup.cosmology.growth(setup.a_start)
    contrast = initial_field.astype(float) * (start.first / setup.cosmology.growth(1.0).first)
    if setup.lpt_order == 1:
        return _mesh_force(contrast)
    xx, yy, zz, xy, xz, yz = _derivatives(
        contrast, [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
    )
    source = xx * yy + xx * zz + yy * zz - xy**2 - xz**2 - yz**2
    return _mesh_force(contrast - start.second / start.first**2 * source)
