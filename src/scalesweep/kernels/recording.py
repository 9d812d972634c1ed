"""When a time loop keeps its state."""

import numpy as np


def record_steps(steps: int, record_every: int | None) -> np.ndarray:
    """The first step and the last are always among them."""
    if steps < 0 or (record_every is not None and record_every < 1):
        raise ValueError(f"steps = {steps} and record_every = {record_every} must be positive")
    return np.append(np.arange(0, steps, record_every or max(steps, 1)), steps)
