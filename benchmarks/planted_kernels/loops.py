"""Numba, partly on threads. Under `slow`, the function `planted` does its work `times` times."""

import numpy as np
from numba import njit, prange

from scalesweep import Trial


@njit(parallel=True)
def forces(x: np.ndarray, out: np.ndarray) -> None:
    for i in prange(len(x)):
        pull = 0.0
        for j in range(len(x)):
            pull += (x[j] - x[i]) / (abs(x[j] - x[i]) + 0.1) ** 3
        out[i] = pull


@njit(parallel=True)
def phases(x: np.ndarray, out: np.ndarray, times: int) -> None:
    for i in prange(len(x)):
        for _ in range(times):
            start, out[i] = 0 * out[i], 0
            for k in range(40):
                out[i] += np.sin(start + k * x[i])


@njit
def deposit(x: np.ndarray, cells: np.ndarray, times: int) -> None:
    for _ in range(times):
        cells[:] = 0
        for k in range(150):
            for place in x:
                cells[int(place * k) % len(cells)] += 1


@njit
def relax(cells: np.ndarray, out: np.ndarray, times: int) -> None:
    for _ in range(times):
        out[:] = cells
        for _ in range(1500):
            for i in range(1, len(out) - 1):
                out[i] = (out[i - 1] + out[i + 1]) / 2


def prepare(planted: str, times: int, variant: str) -> Trial:
    x = np.random.default_rng(0).random(3000)
    pulls, waves, cells, relaxed = np.zeros(3000), np.zeros(3000), np.zeros(200), np.zeros(200)

    def repeats(function: object) -> int:
        return times if variant == "slow" and function.__name__ == planted else 1

    def run() -> list[float]:
        forces(x, pulls)
        phases(x, waves, repeats(phases))
        deposit(x, cells, repeats(deposit))
        relax(cells, relaxed, repeats(relax))
        return [pulls[0], waves.sum(), relaxed.sum()]

    return Trial(run=run)
