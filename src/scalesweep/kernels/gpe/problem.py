"""i∂ψ/∂t = -½∇²ψ + (V + g|ψ|²)ψ on a periodic grid of shape (ny, nx), and its standard fields."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.fft

RIM = 4
WALL = 100.0


@dataclass(frozen=True, kw_only=True)
class Problem:
    potential: np.ndarray
    dx: float = 0.4
    dt: float = 0.016
    g: float = 1.0
    splitting: Literal["lie", "strang"] = "lie"
    """`lie` is first order in dt: the phase, then the kinetic step. `strang` is second order."""
    imaginary_time: bool = False
    """Relaxes towards the ground state, at the initial norm."""
    dtype: str = "complex128"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.potential.shape

    @property
    def real(self) -> type[np.floating]:
        return np.finfo(self.dtype).dtype.type

    @property
    def rate(self) -> complex:
        """An energy E multiplies ψ by exp(rate·E) in one step."""
        return -self.dt if self.imaginary_time else -1j * self.dt

    def wavenumbers(self, axis: int) -> np.ndarray:
        return 2 * np.pi * np.fft.fftfreq(self.shape[axis], self.dx)

    def kinetic_factor(self, axis: int) -> np.ndarray:
        """In FFT order. The factor of the plane is the product of its two axes'."""
        return np.asarray(np.exp(self.rate * self.wavenumbers(axis) ** 2 / 2), complex)

    def norm(self, psi: np.ndarray) -> float:
        return float(np.sum(np.abs(psi.astype(complex)) ** 2) * self.dx**2)

    def energy(self, psi: np.ndarray) -> float:
        psi = psi.astype(complex)
        density, k2 = np.abs(psi) ** 2, self.wavenumbers(0)[:, None] ** 2 + self.wavenumbers(1) ** 2
        kinetic = np.sum(k2 / 2 * np.abs(scipy.fft.fft2(psi, norm="ortho")) ** 2)
        return float(
            (kinetic + np.sum((self.potential + self.g / 2 * density) * density)) * self.dx**2
        )

    def chemical_potential(self, psi: np.ndarray) -> float:
        """The energy of one more particle, in which the interaction counts twice."""
        interaction = self.g / 2 * np.sum(np.abs(psi.astype(complex)) ** 4) * self.dx**2
        return float((self.energy(psi) + interaction) / self.norm(psi))


def coordinates(shape: tuple[int, ...], dx: float) -> tuple[np.ndarray, ...]:
    """y and x, with the origin in cell (ny // 2, nx // 2)."""
    return np.ix_(*((np.arange(length) - length // 2) * dx for length in shape))


def inside_rim(shape: tuple[int, ...]) -> np.ndarray:
    inside = np.zeros(shape)
    inside[RIM:-RIM, RIM:-RIM] = 1
    return inside


def box_potential(shape: tuple[int, ...]) -> np.ndarray:
    return WALL * (1 - inside_rim(shape))


def harmonic_potential(shape: tuple[int, ...], dx: float, frequency: float = 1.0) -> np.ndarray:
    y, x = coordinates(shape, dx)
    return np.asarray(frequency**2 / 2 * (x**2 + y**2))


def vortex_pair(shape: tuple[int, ...], dx: float) -> np.ndarray:
    """Opposite vortices a quarter of the width apart, with cores of one healing length."""
    y, x = coordinates(shape, dx)
    psi = inside_rim(shape).astype(complex)
    for sign in (1, -1):
        offset = x - sign * shape[1] * dx / 8 + 1j * sign * y
        psi *= offset / np.sqrt(np.abs(offset) ** 2 + 1)
    return psi


def reference_steps(problem: Problem, psi: np.ndarray, steps: int) -> np.ndarray:
    """The scheme written out in complex128, sharing no stepping code with the engines."""
    psi, norm = psi.astype(complex), problem.norm(psi)
    k2 = problem.wavenumbers(0)[:, None] ** 2 + problem.wavenumbers(1) ** 2
    kinetic, share = np.exp(problem.rate * k2 / 2), 0.5 if problem.splitting == "strang" else 1.0

    def with_phase(psi: np.ndarray) -> np.ndarray:
        return np.asarray(
            psi * np.exp(share * problem.rate * (problem.potential + problem.g * np.abs(psi) ** 2))
        )

    for _ in range(steps):
        psi = np.fft.ifft2(kinetic * np.fft.fft2(with_phase(psi)))
        if problem.splitting == "strang":
            psi = with_phase(psi)
        if problem.imaginary_time:
            psi *= np.sqrt(norm / problem.norm(psi))
    return psi
