"""What the OpenCL variants share: a queue, buffers, programs from templates, and normalisation."""

import math
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyopencl as cl

from scalesweep.kernels.gpe.engine import Engine
from scalesweep.kernels.gpe.problem import Problem

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SWEEPING_ITEMS = {False: 1024, True: 65_536}
"""The most work-items for a pass over ψ, by whether its accesses are coalesced."""
_TOTALS = 128


class OpenClEngine(Engine):
    _psi: Any

    def __init__(self, problem: Problem, device: Any, *, coalesced: bool) -> None:
        super().__init__(problem)
        self.device, self.device_bytes = device, 0
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(cl.Context([device]), properties=profiling)
        self._coalesced = coalesced
        needed = _TOTALS * -(-problem.potential.size // _TOTALS)
        self._sweeping_items = min(needed, _SWEEPING_ITEMS[coalesced])
        self._sums = self._buffer(np.zeros(self._sweeping_items, problem.real))
        self._totals = self._buffer(np.zeros(_TOTALS, problem.real))

    def finish(self) -> None:
        self._queue.finish()

    def _buffer(self, values: np.ndarray) -> Any:
        self.device_bytes += values.nbytes
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._queue.context, flags, hostbuf=np.ascontiguousarray(values))

    def _build(self, template: str, **values: Any) -> None:
        double = self.problem.real is np.float64

        def literal(value: float) -> str:
            """A device without float64 must never see one."""
            return f"{value:.17e}" + ("" if double else "f")

        source = _TEMPLATES.get_template(template).render(
            real="double" if double else "float",
            g=literal(self.problem.g),
            imaginary=self.problem.imaginary_time,
            literal=literal,
            coalesced=self._coalesced,
            totals=_TOTALS,
            **{name: getattr(math, name) for name in ("sin", "cos", "tau")},
            **values,
        )
        program = cl.Program(self._queue.context, source).build("-w")
        self._kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}

    def _launch(self, name: str, items: int, *arguments: Any, group: int | None = None) -> None:
        event = self._kernels[name](self._queue, (items,), group and (group,), *arguments)
        self._note(name, event, event)

    def _note(self, name: str, first: Any, last: Any) -> None:
        if self.spans is not None:
            self.spans.append((name, first, last))

    def _normalise(self) -> None:
        real = self.problem.real
        count = np.uint64(self._psi.size // np.dtype(real).itemsize)
        items = self._sweeping_items
        self._launch("sum_squares", items, self._psi, count, self._sums)
        self._launch("add_up", _TOTALS, self._sums, np.uint64(items), self._totals)
        self._launch("rescale", items, self._psi, count, self._totals, real(self.sum_of_squares))
