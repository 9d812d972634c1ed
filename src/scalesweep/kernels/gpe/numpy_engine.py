"""The plain loop as first written: both shifts, and the kinetic factor rebuilt at each step."""

import numpy as np

from scalesweep.kernels.gpe.engine import Engine


class NumpyEngine(Engine):
    has_a_queue = False

    def download(self) -> np.ndarray:
        return self._psi.copy()

    def _upload(self, psi: np.ndarray) -> None:
        self._psi, self._potential = psi.copy(), self.problem.potential.astype(self.problem.real)

    def _phase(self, share: float) -> None:
        energy = self._potential + self.problem.g * np.abs(self._psi) ** 2
        self._psi = self._psi * np.exp(share * self.problem.rate * energy)

    def _phase_and_kinetic(self, share: float) -> None:
        self._phase(share)
        ky, kx = (
            np.fft.fftshift(self.problem.wavenumbers(axis)).astype(self.problem.real)
            for axis in (0, 1)
        )
        spectrum = np.fft.fftshift(np.fft.fft2(self._psi))
        spectrum *= np.exp(self.problem.rate * (ky[:, None] ** 2 + kx**2) / 2)
        self._psi = np.fft.ifft2(
            np.fft.ifftshift(spectrum)
        )  # At odd lengths fftshift is not its own inverse.

    def _normalise(self) -> None:
        self._psi *= (self.sum_of_squares / float(np.sum(np.abs(self._psi) ** 2))) ** 0.5
