"""The tuned variant on a GPU: the same two passes, with each line shared by a work-group."""

from typing import Any

import numpy as np
import pyopencl as cl

from scalesweep.kernels.gpe.bands import Band, plan_band
from scalesweep.kernels.gpe.lines import plan_line
from scalesweep.kernels.gpe.opencl_engine import OpenClEngine
from scalesweep.kernels.gpe.problem import Problem
from scalesweep.kernels.gpe.trigonometry import trigonometry

_SCRATCH_GROUPS_PER_UNIT = 4


class GroupedEngine(OpenClEngine):
    def __init__(self, problem: Problem, device: Any, local_bytes: int | None = None) -> None:
        super().__init__(problem, device, coalesced=True)
        (ny, nx), itemsize = problem.shape, np.dtype(problem.dtype).itemsize
        y, x = (plan_line(problem.kinetic_factor(axis)) for axis in (0, 1))
        room = local_bytes or device.local_mem_size
        most = min(device.max_work_group_size, device.max_work_item_sizes[0])
        self.rows = plan_band(x, ny, itemsize, room, most, is_strided=False)
        self.columns = plan_band(y, nx, itemsize, room, most, is_strided=True)
        self._build(
            "grouped.cl",
            rows=self.rows,
            columns=self.columns,
            radices=sorted({stage.radix for stage in x.stages + y.stages}),
            lanes=1,
            **trigonometry(problem.real),
        )
        self._bands = bands = {"rows": self.rows, "columns": self.columns}
        self._groups = {
            "rows": self._group_count(self.rows, ny),
            "columns": self._group_count(self.columns, nx),
        }
        spilled = [b.size * self._groups[name] for name, b in bands.items() if not b.is_local]
        self._scratch = self._buffer(np.zeros(max(spilled, default=1), problem.dtype))
        self._potential = self._buffer(problem.potential.astype(problem.real))
        self._psi = self._buffer(np.zeros(problem.shape, problem.dtype))
        self._tables = [self._buffer(band.table().astype(problem.dtype)) for band in bands.values()]

    def _group_count(self, band: Band, lines: int) -> int:
        """Where each group needs scratch space, fewer take several bands, within one copy of ψ."""
        bands = -(-lines // band.width)
        if band.is_local:
            return bands
        affordable = max(1, self.problem.potential.size // band.size)
        return min(bands, affordable, _SCRATCH_GROUPS_PER_UNIT * self.device.max_compute_units)

    def _upload(self, psi: np.ndarray) -> None:
        cl.enqueue_copy(self._queue, self._psi, np.ascontiguousarray(psi))

    def download(self) -> np.ndarray:
        psi = np.empty(self.problem.shape, self.problem.dtype)
        cl.enqueue_copy(self._queue, psi, self._psi)
        return psi

    def _phase(self, share: float) -> None:
        dt = self.problem.real(share * self.problem.dt)
        self._launch("phase", self._sweeping_items, self._psi, self._potential, dt)

    def _phase_and_kinetic(self, share: float) -> None:
        dt, (along_x, along_y) = self.problem.real(share * self.problem.dt), self._tables
        self._in_groups("rows", self._psi, self._potential, along_x, self._scratch, dt)
        self._in_groups("columns", self._psi, along_y, self._scratch)

    def _in_groups(self, name: str, *arguments: Any) -> None:
        size = self._bands[name].group
        self._launch(name, self._groups[name] * size, *arguments, group=size)
