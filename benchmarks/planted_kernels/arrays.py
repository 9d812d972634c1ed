"""NumPy. Under `slow`, the function `planted` does its work `times` times."""

import numpy as np

from scalesweep import Trial


def transform(field: np.ndarray) -> np.ndarray:
    return np.fft.irfft2(np.fft.rfft2(field) / 2) + np.fft.irfft2(np.fft.rfft2(field.T)).T


def smooth(field: np.ndarray, times: int) -> np.ndarray:
    for _ in range(times):
        mean = (field[2:] + field[:-2] + 2 * field[1:-1]) / 4
    return mean


def median(field: np.ndarray, times: int) -> float:
    for _ in range(times):
        ordered = np.sort(field, axis=None)
    return ordered[ordered.size // 2]


def project(field: np.ndarray, times: int) -> np.ndarray:
    for _ in range(times):
        product = field[:100] @ field
    return product


def bin_up(field: np.ndarray, times: int) -> np.ndarray:
    for _ in range(times):
        counts = np.histogram(field[:200], bins=50)[0]
    return counts


def prepare(planted: str, times: int, variant: str) -> Trial:
    field = np.random.default_rng(0).random((512, 512))

    def repeats(function: object) -> int:
        return times if variant == "slow" and function.__name__ == planted else 1

    def run() -> list[float]:
        wave = transform(field)
        return [
            smooth(wave, repeats(smooth)).sum(),
            median(wave, repeats(median)),
            project(wave, repeats(project)).sum(),
            bin_up(wave, repeats(bin_up)).max(),
        ]

    return Trial(run=run)
