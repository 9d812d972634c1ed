"""One run by three clocks: the host's without and with waiting, and the device's."""

import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scalesweep.kernels.gpe.engine import Engine


@dataclass(frozen=True)
class Clocks:
    """Seconds. The arrays have one value per step."""

    enqueue: np.ndarray
    finished: np.ndarray
    kernels: dict[str, np.ndarray]
    upload: float
    readback: float


def read_clocks(engine: Engine, initial: np.ndarray, steps: int) -> Clocks:
    enqueue, finished = np.zeros(steps), np.zeros(steps)
    kernels: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(steps))
    engine.upload(initial)
    for index in range(steps):
        started = time.perf_counter()
        engine.step(index, steps)
        enqueue[index] = time.perf_counter() - started
    engine.finish()

    started = time.perf_counter()
    engine.upload(initial)
    upload = time.perf_counter() - started
    for index in range(steps):
        engine.spans, started = [], time.perf_counter()
        engine.step(index, steps)
        engine.finish()
        finished[index] = time.perf_counter() - started
        for name, first, last in engine.spans:
            kernels[name][index] += (last.profile.end - first.profile.start) * 1e-9
    engine.spans, started = None, time.perf_counter()
    engine.download()
    return Clocks(enqueue, finished, dict(kernels), upload, time.perf_counter() - started)
