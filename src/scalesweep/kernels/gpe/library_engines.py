"""Element-wise kernels around another library's FFT."""

import warnings
from abc import abstractmethod
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

from scalesweep.devices.opencl import is_cpu
from scalesweep.kernels.gpe.opencl_engine import OpenClEngine
from scalesweep.kernels.gpe.problem import Problem


class LibraryEngine(OpenClEngine):
    def __init__(self, problem: Problem, device: Any) -> None:
        super().__init__(problem, device, coalesced=not is_cpu(device))
        self._build("elementwise.cl")
        self._potential = self._buffer(problem.potential.astype(problem.real))
        self._factor = self._buffer(
            np.outer(*map(problem.kinetic_factor, (0, 1))).astype(problem.dtype)
        )
        self._psi = self._buffer(np.zeros(problem.shape, problem.dtype))
        self._array = pyopencl.array.Array(
            self._queue, problem.shape, problem.dtype, data=self._psi
        )

    @abstractmethod
    def _transform(self, inverse: bool) -> None: ...

    def _upload(self, psi: np.ndarray) -> None:
        cl.enqueue_copy(self._queue, self._psi, np.ascontiguousarray(psi))

    def download(self) -> np.ndarray:
        return np.asarray(self._array.get())

    def _phase(self, share: float) -> None:
        self._launch(
            "phase",
            self._array.size,
            self._psi,
            self._potential,
            self.problem.real(share * self.problem.dt),
        )

    def _phase_and_kinetic(self, share: float) -> None:
        self._phase(share)
        self._marked_transform("fft", inverse=False)
        self._launch("kinetic", self._array.size, self._psi, self._factor)
        self._marked_transform("inverse_fft", inverse=True)

    def _marked_transform(self, name: str, inverse: bool) -> None:
        """A transform is several kernels, so markers on either side time it."""
        before = None if self.spans is None else cl.enqueue_marker(self._queue)
        self._transform(inverse)
        if before is not None:
            self._note(name, before, cl.enqueue_marker(self._queue))


class ReiknaEngine(LibraryEngine):
    """Off powers of two Reikna uses Bluestein's algorithm, at many times the cost."""

    def __init__(self, problem: Problem, device: Any) -> None:
        from reikna.cluda import ocl_api
        from reikna.fft import FFT

        super().__init__(problem, device)
        self._thread = ocl_api().Thread(self._queue)
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            self._fft = FFT(self._array).compile(self._thread)

    def _transform(self, inverse: bool) -> None:
        self._fft(self._array, self._array, inverse=int(inverse))


class VkFftEngine(LibraryEngine):
    def __init__(self, problem: Problem, device: Any) -> None:
        from pyvkfft.opencl import VkFFTApp

        super().__init__(problem, device)
        self._fft = VkFFTApp(
            problem.shape, np.dtype(problem.dtype).type, self._queue, ndim=2, inplace=True
        )

    def _transform(self, inverse: bool) -> None:
        (self._fft.ifft if inverse else self._fft.fft)(self._array)
