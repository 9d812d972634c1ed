"""The tuned variant on a CPU: a step is two fused kernels, one along rows and one along columns."""

from typing import Any

import numpy as np
import pyopencl as cl

from scalesweep.kernels.gpe.lines import plan_line
from scalesweep.kernels.gpe.opencl_engine import OpenClEngine
from scalesweep.kernels.gpe.problem import Problem
from scalesweep.kernels.gpe.trigonometry import trigonometry

_ITEMS_PER_CORE = 4
_STRIPS_AHEAD = 8


class FusedEngine(OpenClEngine):
    """A work-item carries a vector of lines."""

    def __init__(self, problem: Problem, device: Any, lanes: int | None = None) -> None:
        super().__init__(problem, device, coalesced=False)
        double = problem.real is np.float64
        native = device.native_vector_width_double if double else device.native_vector_width_float
        self._lanes = lanes = lanes or max(1, native)
        y, x = (plan_line(problem.kinetic_factor(axis)) for axis in (0, 1))
        self._strips, bands = (-(-length // lanes) for length in problem.shape)
        # An odd number of squares per strip keeps a column's squares out of each other's cache
        # sets.
        self._pitch = (bands | 1) * lanes
        scratch = max(y.padded, self._strips * lanes, x.padded * (x.padded > x.length))
        affordable = max(1, self._strips * self._pitch // scratch)
        self._items = min(affordable, _ITEMS_PER_CORE * device.max_compute_units)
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
            prefetch=device.platform.name == "Portable Computing Language",
            ahead=_STRIPS_AHEAD,
            **trigonometry(problem.real),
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
        self._launch("phase", self._items, self._psi, self._potential, dt, group=1)

    def _phase_and_kinetic(self, share: float) -> None:
        dt, (along_y, along_x) = self.problem.real(share * self.problem.dt), self._tables
        self._launch(
            "rows", self._items, self._psi, self._potential, dt, along_x, self._scratch, group=1
        )
        self._launch("columns", self._items, self._psi, along_y, self._scratch, group=1)
