"""The linear power spectrum at a = 1, with k in h/Mpc and P in (Mpc/h)³."""

import math
from typing import Any

import numpy as np

from scalesweep.kernels.particle_mesh.cosmology import Cosmology, namespace

Table = tuple[np.ndarray, np.ndarray]
_CMB_KELVIN = 2.726


def transfer(cosmology: Cosmology, k: Any) -> Any:
    """With baryon wiggles: the fit of Eisenstein and Hu 1998 (ApJ 496, 605)."""
    xp = namespace(cosmology.omega_c)
    k = k * cosmology.h
    matter, baryons = cosmology.omega_m * cosmology.h**2, cosmology.omega_b * cosmology.h**2
    share, theta = baryons / matter, _CMB_KELVIN / 2.7

    z_equality, k_equality = 2.5e4 * matter / theta**4, 7.46e-2 * matter / theta**2
    drag = 0.313 * matter**-0.419 * (1 + 0.607 * matter**0.674) * baryons ** (0.238 * matter**0.223)
    z_drag = 1291 * matter**0.251 / (1 + 0.659 * matter**0.828) * (1 + drag)
    r_drag, r_equality = (31.5e3 * baryons / theta**4 / z for z in (z_drag, z_equality))
    growth = (xp.sqrt(1 + r_drag) + xp.sqrt(r_drag + r_equality)) / (1 + xp.sqrt(r_equality))
    horizon = 2 / (3 * k_equality) * xp.sqrt(6 / r_equality) * xp.log(growth)
    k_silk = 1.6 * baryons**0.52 * matter**0.73 * (1 + (10.4 * matter) ** -0.95)
    q, ks = k / (13.41 * k_equality), k * horizon

    def pressureless(alpha: Any, beta: Any) -> Any:
        log = xp.log(math.e + 1.8 * beta * q)
        return log / (log + (14.2 / alpha + 386 / (1 + 69.9 * q**1.08)) * q**2)

    a1 = (46.9 * matter) ** 0.670 * (1 + (32.1 * matter) ** -0.532)
    a2 = (12.0 * matter) ** 0.424 * (1 + (45.0 * matter) ** -0.582)
    b1, b2 = 0.944 / (1 + (458 * matter) ** -0.708), (0.395 * matter) ** -0.0266
    alpha_cold, beta_cold = a1**-share * a2 ** -(share**3), 1 / (1 + b1 * ((1 - share) ** b2 - 1))
    blend = 1 / (1 + (ks / 5.4) ** 4)
    cold = blend * pressureless(1, beta_cold) + (1 - blend) * pressureless(alpha_cold, beta_cold)

    y = (1 + z_equality) / (1 + z_drag)
    root = xp.sqrt(1 + y)
    suppression = y * (-6 * root + (2 + 3 * y) * xp.log((root + 1) / (root - 1)))
    alpha = 2.07 * k_equality * horizon * (1 + r_drag) ** -0.75 * suppression
    beta = 0.5 + share + (3 - 2 * share) * xp.sqrt((17.2 * matter) ** 2 + 1)
    phase = ks / (1 + (8.41 * matter**0.435 / ks) ** 3) ** (1 / 3)
    damped = alpha / (1 + (beta / ks) ** 3) * xp.exp(-((k / k_silk) ** 1.4))
    baryonic = (pressureless(1, 1) / (1 + (ks / 5.2) ** 2) + damped) * xp.sin(phase) / phase
    return share * baryonic + (1 - share) * cold


def linear_power(cosmology: Cosmology, k: np.ndarray, table: Table | None = None) -> Any:
    """From Eisenstein and Hu, or from a table, scaled to σ8 where that is given."""

    def shape(k: np.ndarray) -> Any:
        if table is None:
            return k**cosmology.n_s * transfer(cosmology, k) ** 2
        return np.exp(
            np.interp(np.log(k), np.log(table[0]), np.log(table[1]), left=-np.inf, right=-np.inf)
        )

    if cosmology.sigma8 is None:
        return shape(k)
    nodes = np.geomspace(1e-4, 50, 2048)
    x = 8 * nodes
    window = 3 * (np.sin(x) - x * np.cos(x)) / x**3
    weights = nodes**3 * window**2 / (2 * math.pi**2) * math.log(nodes[1] / nodes[0])
    return shape(k) * cosmology.sigma8**2 / (shape(nodes) * weights).sum()
