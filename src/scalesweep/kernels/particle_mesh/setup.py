"""What defines a simulation, and the coefficients that follow from it. Lengths are in cells."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from scalesweep.devices.layouts import Layout, fitted_layout, layout_shape
from scalesweep.kernels.particle_mesh.cosmology import LEAST_OMEGA_M, Cosmology, namespace
from scalesweep.kernels.particle_mesh.spectrum import Table, linear_power

Integrator = Literal["bullfrog", "tsit5", "leapfrog"]
AMPLITUDE_NODES = 4096
CHECKPOINTS = 4
"""States kept for the gradient of `leapfrog` and `tsit5`. The others are recomputed."""


class Result(NamedTuple):
    initial_field: Any
    """The linear contrast at a = 1."""
    lpt_displacement: Any
    displacement: Any
    """Shape (nx, ny, nz, 3), at the last snapshot."""
    density: Any
    """Painted weight per cell, shape (snapshot, nx, ny, nz)."""
    accepted_steps: Any
    rejected_steps: Any
    escaped: Any = 0
    """Particles that were beyond the halo at any step. If any were, the result is wrong."""
    halo_needed: Any = 0


@dataclass(frozen=True, kw_only=True)
class Setup:
    mesh: tuple[int, int, int]
    cell: float
    """Mpc/h."""
    cosmology: Cosmology = field(default_factory=Cosmology)
    spectrum: Table | None = None
    seed: int = 0
    lpt_order: int = 2
    a_start: float = 0.1
    snapshots: tuple[float, ...] = (1.0,)
    integrator: Integrator = "bullfrog"
    steps: int = 16
    rtol: float = 1e-3
    atol: float = 1e-3
    dtype: str = "float32"

    def __post_init__(self) -> None:
        if not LEAST_OMEGA_M <= self.cosmology.omega_m <= 1:
            raise ValueError(
                f"omega_c = {self.cosmology.omega_c}: with omega_b it must come to between "
                f"{LEAST_OMEGA_M} and 1"
            )
        times = (self.a_start, *self.snapshots)
        if not self.snapshots or list(times) != sorted(times) or times[-1] > 1:
            raise ValueError(
                f"snapshots = {list(self.snapshots)}: expected rising scale factors from "
                f"a_start = {self.a_start} to 1"
            )
        if self.integrator != "tsit5" and self.steps < (least := np.count_nonzero(np.diff(times))):
            raise ValueError(f"steps = {self.steps}: these snapshots need at least {least}")
        low, high = (k / self.cell for k in self.wavenumber_range)
        if (
            self.spectrum is not None
            and not self.spectrum[0][0] <= low < high <= self.spectrum[0][-1]
        ):
            raise ValueError(
                f"power_spectrum covers k from {self.spectrum[0][0]:.3g} to "
                f"{self.spectrum[0][-1]:.3g} "
                f"h/Mpc, but this mesh and box need {low:.3g} to {high:.3g}"
            )

    @property
    def wavenumber_range(self) -> tuple[float, float]:
        return 2 * math.pi / max(self.mesh), math.sqrt(3) * math.pi

    @property
    def trusted_k(self) -> float:
        """In h/Mpc, a tenth of Nyquist. There the mesh's smoothing costs about 6% of the power."""
        return 0.1 * math.pi / self.cell

    @property
    def key(self) -> tuple[np.uint32, np.uint32]:
        return np.uint32(self.seed % 2**32), np.uint32(self.seed >> 32)

    @property
    def edges(self) -> np.ndarray:
        return np.array([self.a_start, *self.snapshots])

    def step_counts(self) -> np.ndarray:
        """Up to each snapshot: `steps` in all, as even as landing on the snapshots allows."""
        in_growth = self.integrator == "bullfrog"
        spans = np.diff(self.cosmology.growth(self.edges).first if in_growth else self.edges)
        counts = (spans > 0).astype(np.int32)
        while 0 < counts.sum() < self.steps:
            counts[np.argmax(spans / np.maximum(counts, 1))] += 1
        return counts

    def amplitudes(self, cosmology: Cosmology) -> tuple[Any, float, float]:
        """The filter from white noise to the linear field, tabulated evenly in ln k².

        With it come the offset and the scale that turn ln k² into a place in the table.
        """
        low, high = self.wavenumber_range
        k = np.geomspace(low, high, AMPLITUDE_NODES) / self.cell
        table = (linear_power(cosmology, k, self.spectrum) / self.cell**3) ** 0.5
        return table, 2 * math.log(low), (AMPLITUDE_NODES - 1) / (2 * math.log(high / low))


def split_layout(mesh: tuple[int, ...], layout: Layout) -> str:
    """The layout over x and y, if it divides the mesh."""
    fitted = fitted_layout(layout, 2)
    px, py = layout_shape(fitted)
    if mesh[0] % px or mesh[1] % py:
        step = math.lcm(px, py)
        cubes = [n for n in (mesh[0] // step * step, (mesh[0] // step + 1) * step) if n >= 4]
        raise ValueError(
            f"layout = {fitted} cannot split mesh = {'x'.join(map(str, mesh))}: x must be a "
            "multiple of "
            f"{px} and y of {py}. A mesh of {' or '.join(map(str, cubes or [4 * step]))} would work"
        )
    return fitted


def lpt_factors(setup: Setup, cosmology: Cosmology) -> tuple[Any, Any, Any, Any]:
    """Displacement, then dx/dD, per unit force of the first- and of the second-order source."""
    today, start = cosmology.growth(1.0).first, cosmology.growth(setup.a_start)
    return start.first / today, -start.second / today**2, 1 / today, -start.second_slope / today**2


def momentum_factor(cosmology: Cosmology, a: float) -> Any:
    """From dx/dD to p = a³E dx/da."""
    growth = cosmology.growth(a)
    return a**2 * cosmology.expansion(a) * growth.rate * growth.first


def bullfrog_factors(setup: Setup, cosmology: Cosmology) -> Any:
    """A row per step: half its ΔD, and α and β of v ← αv + βF (Rampf, List and Hahn 2024)."""
    xp, counts = namespace(cosmology.omega_c), setup.step_counts()
    places = np.concatenate(
        [[0], *(i + np.arange(1, n + 1) / n for i, n in enumerate(counts) if n)]
    )
    blend = np.maximum(0, 1 - np.abs(places[:, None] - np.arange(len(setup.edges))))
    first = xp.sum(xp.asarray(blend) * cosmology.growth(setup.edges).first, axis=1)
    growth = cosmology.growth(cosmology.scale_factor(first))
    half, slope = (first[1:] - first[:-1]) / 2, growth.second_slope
    middle = first[:-1] + half
    bend = (growth.second[:-1] + slope[:-1] * half) / middle - middle
    alpha = (slope[1:] - bend) / (slope[:-1] - bend)
    return xp.stack([half, alpha, (1 - alpha) / middle], axis=1)
