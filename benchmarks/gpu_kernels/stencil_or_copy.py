"""The stencil's variants beside their floor, which reads and writes each cell once."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from scalesweep import Trial
from scalesweep.studies import stencil


def prepare(size: int, variant: Any, platform: Any = "gpu", dtype: Any = "float64") -> Trial:
    if variant != "copy":
        return stencil.prepare(size, variant=variant, platform=platform, dtype=dtype)
    values, negated = jnp.ones((size, size), dtype), jax.jit(jnp.negative)
    return Trial(
        run=lambda: negated(values),
        expected=lambda: -np.ones((size, size), dtype),
        bytes_moved=2 * values.nbytes,
    )
