"""The twins in JAX, on every core of the point."""

import jax
import jax.numpy as jnp
import numpy as np

from scalesweep import Trial


def prepare(case: int = 0, variant: str = "a") -> Trial:
    angles = np.arange(550_000 if variant == "slow" else 500_000, dtype=np.float32) * 1e-6
    on_device = jax.device_put(angles)
    sum_of_sines = jax.jit(lambda values: jnp.sin(values).sum())
    return Trial(run=lambda: sum_of_sines(on_device), expected=lambda: np.sin(angles).sum())
