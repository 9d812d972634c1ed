"""The tuned variant: a step is two fused kernels, one along rows and one along columns."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import pyopencl as cl

from scalesweep.devices.opencl import is_cpu
from scalesweep.kernels.gpe.lines import plan_line
from scalesweep.kernels.gpe.opencl_engine import OpenClEngine
from scalesweep.kernels.gpe.problem import Problem

_PI = Fraction("3.14159265358979323846264338327950288")
_ITEMS_PER_CORE = 4
_STRIPS_AHEAD = 8


def _trigonometry(real: type[np.floating]) -> dict[str, Any]:
    """Taylor series that are exact to rounding on [-π/2, π/2], and π in parts (Cody and Waite)."""
    mantissa = np.finfo(real).nmant
    terms = range(10 if mantissa > 23 else 6, -1, -1)
    # A whole number of turns times a part with half the bits is exact.
    grain = 2 ** (mantissa // 2 - 2)
    high = Fraction(round(_PI * grain), grain)
    return {
        "cosine_series": [(-1) ** n / math.factorial(2 * n) for n in terms],
        "sine_series": [(-1) ** n / math.factorial(2 * n + 1) for n in terms],
        "pi_parts": [float(high), float(_PI - high)],
        "rounder": 1.5 * 2.0**mantissa,
    }


class FusedEngine(OpenClEngine):
    """On a CPU a work-item carries a vector of lines; elsewhere, one line."""

    def __init__(self, problem: Problem, device: Any, lanes: int | None = None) -> None:
        super().__init__(problem, device)
        double, cpu = problem.real is np.float64, is_cpu(device)
        native = device.native_vector_width_double if double else device.native_vector_width_float
        self._lanes = lanes = lanes or (max(1, native) if cpu else 1)
        y, x = (plan_line(problem.kinetic_factor(axis)) for axis in (0, 1))
        self._strips, bands = (-(-length // lanes) for length in problem.shape)
        # An odd number of squares per strip keeps a column's squares out of each other's cache
        # sets.
        self._pitch = (bands | 1) * lanes
        scratch = max(y.padded, self._strips * lanes, x.padded * (x.padded > x.length))
        affordable = max(1, self._strips * self._pitch // scratch)
        self._items = (
            min(affordable, _ITEMS_PER_CORE * device.max_compute_units) if cpu else affordable
        )
        self._group = 1 if cpu else None
        self._build(
            "fused.cl",
            x=x,
            y=y,
            radices=sorted({stage.radix for stage in x.stages + y.stages}),
            lanes=lanes,
            strips=self._strips,
            bands=bands,
            pitch=self._pitch,
            scratch=scratch,
            prefetch=cpu and device.platform.name == "Portable Computing Language",
            ahead=_STRIPS_AHEAD,
            **_trigonometry(problem.real),
        )
        self._potential = self._buffer(self._to_strips(problem.potential))
        self._psi = self._buffer(self._to_strips(*np.zeros((2, 1, 1))))
        self._tables = [self._buffer(line.table.astype(problem.dtype)) for line in (y, x)]
        self._scratch = self._buffer(np.zeros((self._items, scratch, 2, lanes), problem.real))

    def _to_strips(self, *parts: np.ndarray) -> np.ndarray:
        """Shape (strip, column, part, lane), with zeros as padding."""
        strips = np.zeros((self._strips, self._pitch, len(parts), self._lanes), self.problem.real)
        for index, part in enumerate(parts):
            for lane in range(self._lanes):
                rows = part[lane :: self._lanes]
                strips[: len(rows), : part.shape[1], index, lane] = rows
        return strips

    def _upload(self, psi: np.ndarray) -> None:
        cl.enqueue_copy(self._queue, self._psi, self._to_strips(psi.real, psi.imag))

    def download(self) -> np.ndarray:
        (ny, nx), strips = (
            self.problem.shape,
            np.empty((self._strips, self._pitch, 2, self._lanes), self.problem.real),
        )
        cl.enqueue_copy(self._queue, strips, self._psi)
        rows = np.ascontiguousarray(strips[:, :nx].transpose(0, 3, 1, 2))
        return rows.view(self.problem.dtype).reshape(-1, nx)[:ny]

    def _phase(self, share: float) -> None:
        dt = self.problem.real(share * self.problem.dt)
        self._launch("phase", self._items, self._psi, self._potential, dt, group=self._group)

    def _phase_and_kinetic(self, share: float) -> None:
        dt, (along_y, along_x) = self.problem.real(share * self.problem.dt), self._tables
        self._launch(
            "rows",
            self._items,
            self._psi,
            self._potential,
            dt,
            along_x,
            self._scratch,
            group=self._group,
        )
        self._launch("columns", self._items, self._psi, along_y, self._scratch, group=self._group)
