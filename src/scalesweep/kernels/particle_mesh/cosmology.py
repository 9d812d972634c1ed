"""Flat ΛCDM without radiation: expansion and growth. Works on NumPy and on traced JAX values."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

LEAST_OMEGA_M = 0.04
_TERMS = 640  # 0.96 ** 640 is 5e-12.


def namespace(*values: Any) -> Any:
    """jax.numpy if any value is JAX's, so that gradients pass through; else NumPy, in float64."""
    found = (
        value.__array_namespace__() for value in values if hasattr(value, "__array_namespace__")
    )
    return next((library for library in found if library is not np), np)


class Growth(NamedTuple):
    """Unnormalised: at early times D → a and D2 → -3a²/7."""

    first: Any
    second: Any
    rate: Any
    """dlnD/dlna."""
    second_slope: Any
    """dD2/dD."""


@cache
def _growth_series() -> np.ndarray:
    """Power series in w = ΩΛ(a) of D/a, D2/a², and of their like for d/dlna.

    In w the growth equations have no parameter, so these serve every Ωm.
    """
    one, w = np.eye(_TERMS), np.eye(_TERMS, k=-1)
    matter = one - w
    by_log_a = 3 * matter * np.arange(_TERMS)

    def equation(power: int) -> np.ndarray:
        slope = by_log_a + power * one
        return np.asarray((slope + 2 * one - 1.5 * matter) @ slope - 1.5 * matter)

    first = np.linalg.solve(np.vstack([one[0], equation(1)[1:]]), one[0])
    second = np.linalg.solve(equation(2), -1.5 * matter @ np.convolve(first, first)[:_TERMS])
    return np.stack(
        [first, second, (by_log_a + one) @ first, (by_log_a + 2 * one) @ second], axis=1
    )


@dataclass(frozen=True, kw_only=True)
class Cosmology:
    omega_c: Any = 0.25
    sigma8: Any = 0.8
    """None leaves a tabulated spectrum as it is."""
    omega_b: float = 0.0486
    h: float = 0.6774
    n_s: float = 0.9667

    @property
    def omega_m(self) -> Any:
        return self.omega_c + self.omega_b

    def expansion(self, a: Any) -> Any:
        """E = H/H0."""
        return (self.omega_m / a**3 + 1 - self.omega_m) ** 0.5

    def growth(self, a: Any) -> Growth:
        xp = namespace(self.omega_c, a)
        a = xp.asarray(a)
        dark = (1 - self.omega_m) * a**3
        powers = (dark / (self.omega_m + dark))[..., None] ** xp.arange(_TERMS)
        sums = xp.sum(powers[..., None] * xp.asarray(_growth_series()), axis=-2)
        first, second, first_slope, second_slope = (sums[..., column] for column in range(4))
        return Growth(a * first, a**2 * second, first_slope / first, a * second_slope / first_slope)

    def scale_factor(self, growth: Any) -> Any:
        """The inverse of D(a), by Newton's method from below, where it cannot overshoot."""
        a = growth
        for _ in range(8):
            found = self.growth(a)
            a = a * (growth / found.first) ** (1 / found.rate)
        return a
