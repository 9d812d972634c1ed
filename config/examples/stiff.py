"""SciPy's solvers on Robertson's stiff chemical kinetics (1966)."""

import numpy as np
from scipy.integrate import solve_ivp

from scalesweep import Study, Trial, shared_reference


def rates(t: float, y: np.ndarray) -> list[float]:
    slow, middle, fast = 0.04 * y[0], 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
    return [middle - slow, slow - middle - fast, fast]


def solve(method: str, rtol: float) -> np.ndarray:
    return solve_ivp(rates, (0, 1000), [1, 0, 0], method, rtol=rtol, atol=rtol * 1e-4).y[:, -1]


def prepare(variant: str = "Radau", rtol: float = 1e-6) -> Trial:
    known = shared_reference("end", lambda: {"y": solve("Radau", 1e-13)})["y"]
    return Trial(run=lambda: solve(variant, rtol), expected=lambda: known)


STUDY = Study(settings=["rtol"])
