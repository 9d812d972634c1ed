"""Numba's loops inside a JAX program on a CPU, working on XLA's own buffers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import jax
import numba
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from scalesweep.devices.threads import in_parts

Each = Callable[..., None]
"""`each(count, loop, *arguments)` runs `loop(first, stop, *arguments)` over `range(count)`."""


def call_on_host(
    work: Callable[..., None],
    threads: int,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    in_place: Mapping[int, int] | None = None,
) -> tuple[jax.Array, ...]:
    """`work(each, *inputs, *outputs)` fills the outputs, which are given as shapes and types.

    `in_place` names the inputs that start out as those outputs.
    """
    shapes = tuple(jax.ShapeDtypeStruct(each.shape, each.dtype) for each in outputs)

    def run(each: Each, given: Sequence[Any], results: Sequence[Any]) -> None:
        work(each, *map(_read_only, given), *map(np.asarray, results))

    # Numba compiles now, beside XLA, and not in the first call.
    run(_compile, *([np.empty(a.shape, a.dtype) for a in side] for side in (inputs, shapes)))
    call = buffer_callback(
        lambda _, results, *given: run(partial(in_parts, threads), given, results),
        shapes,
        input_output_aliases=dict(in_place or {}),
        vmap_method="sequential",
    )
    return tuple(call(*inputs))


def _read_only(buffer: Any) -> np.ndarray:
    array = np.asarray(buffer)
    array.flags.writeable = False
    return array


def _compile(count: int, loop: Any, *arguments: Any) -> None:
    loop.compile(tuple(map(numba.typeof, (0, count, *arguments))))
