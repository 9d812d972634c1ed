"""OpenMP, the BLAS libraries and NumExpr."""

from pathlib import Path

from scalesweep.worker.function.runtimes.base import Runtime
from scalesweep.worker.protocol import Order

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)


class HostLibraries(Runtime):
    def environment(self, order: Order, threads: int, scratch: Path) -> dict[str, str]:
        return dict.fromkeys(_THREAD_VARIABLES, str(threads))
