"""What every variant can do, and the order in which a splitting asks for it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from scalesweep.kernels.gpe.problem import Problem

_LONGEST_QUEUE = 512
"""Steps. Each waiting command holds memory, which must not grow with the run."""


class Engine(ABC):
    """Holds ψ on its device. Work may be unfinished until `finish` returns."""

    has_a_queue = True

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.sum_of_squares = 0.0
        self.spans: list[tuple[str, Any, Any]] | None = None
        """Set to a list to collect each kernel's name with its first and last OpenCL event."""

    def upload(self, psi: np.ndarray) -> None:
        if psi.shape != self.problem.shape:
            raise ValueError(f"ψ has shape {psi.shape}, and the potential {self.problem.shape}")
        if self.problem.imaginary_time:
            self.sum_of_squares = self.problem.norm(psi) / self.problem.dx**2
        self._upload(np.asarray(psi, self.problem.dtype))

    def advance(self, steps: int) -> None:
        for index in range(steps):
            self.step(index, steps)
            if index % _LONGEST_QUEUE == _LONGEST_QUEUE - 1:
                self.finish()

    def step(self, index: int, steps: int) -> None:
        """In real time the phase keeps |ψ|, so Strang's half phases between steps merge."""
        strang, imaginary = self.problem.splitting == "strang", self.problem.imaginary_time
        self._phase_and_kinetic(0.5 if strang and (imaginary or index == 0) else 1.0)
        if strang and (imaginary or index == steps - 1):
            self._phase(0.5)
        if imaginary:
            self._normalise()

    def finish(self) -> None:  # noqa: B027  (a host engine has nothing to wait for)
        pass

    @abstractmethod
    def download(self) -> np.ndarray: ...

    @abstractmethod
    def _upload(self, psi: np.ndarray) -> None: ...

    @abstractmethod
    def _phase(self, share: float) -> None: ...

    @abstractmethod
    def _phase_and_kinetic(self, share: float) -> None: ...

    @abstractmethod
    def _normalise(self) -> None: ...
