"""One run by three clocks: the host's without and with waiting, and the device's."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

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
    if not engine.has_a_queue:  # The two clocks are then one.
        enqueue = finished
    else:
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
            kernels[name][index] += _device_seconds(first, last)
    engine.spans, started = None, time.perf_counter()
    engine.download()
    readback = time.perf_counter() - started
    has_times = all(np.isfinite(seconds).all() for seconds in kernels.values())
    return Clocks(enqueue, finished, dict(kernels) if has_times else {}, upload, readback)


def _device_seconds(first: Any, last: Any) -> float:
    """NaN where a driver gives its markers no times, or reversed ones."""
    try:
        start, end = first.profile.start, last.profile.end
    except Exception:  # Each driver raises an error of its own.
        return math.nan
    return (end - start) * 1e-9 if 0 < start <= end else math.nan
