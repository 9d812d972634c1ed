"""Two identical variants, and one with a tenth more work."""

from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np

from scalesweep import Trial


def prepare(size: int, variant: str = "a", platform: str = "gpu") -> Trial:
    angles = np.linspace(0, 1, size + size // 10 * (variant == "slow"), dtype=np.float32)
    on_device = jax.device_put(angles)
    sines = jax.jit(lambda x: jax.lax.fori_loop(0, 40, lambda _, y: jnp.sin(y), x))
    return Trial(
        run=lambda: sines(on_device),
        expected=lambda: reduce(lambda y, _: np.sin(y), range(40), angles),
    )
