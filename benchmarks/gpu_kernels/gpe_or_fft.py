"""Split steps beside their floor: a forward and an inverse FFT, which JAX leaves to cuFFT."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from scalesweep import Study, Trial
from scalesweep.studies import gpe

STEPS = 20


def prepare(side: int, variant: Any, platform: Any = "gpu", dtype: Any = "complex128") -> Trial:
    if variant != "fft pair":
        return gpe.prepare(
            (side, side), dt=0.016, steps=STEPS, variant=variant, platform=platform, dtype=dtype
        )
    start = np.random.default_rng(0).random((side, 2 * side)).view(complex).astype(dtype)
    values = jax.device_put(start)
    pairs = jax.jit(
        lambda x: jax.lax.fori_loop(0, STEPS, lambda _, y: jnp.fft.ifft2(jnp.fft.fft2(y)), x)
    )
    return Trial(run=lambda: pairs(values), expected=lambda: start)


STUDY = Study(needs_opencl=lambda values: values["variant"] in ("tuned", "reikna"))
