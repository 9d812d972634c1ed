"""What is read from a JAX study's programs, with no help from the study."""

import time

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from scalesweep import devices
from scalesweep.devices.mesh import split_over
from scalesweep.worker.function.runtimes.xla_trace import XlaTrace
from scalesweep.worker.function.xla_programs import KernelsPrograms, live_programs


def mapped(function):
    mesh = devices.make_mesh(8)
    spec = split_over(mesh).spec
    return jax.jit(jax.shard_map(function, mesh=mesh, in_specs=spec, out_specs=spec))


def gather(block):
    return jax.lax.all_gather(block, "x", tiled=True)


def exchange(block):
    return jax.lax.all_to_all(block, "x", 0, 0, tiled=True)


@pytest.mark.parametrize("compiled", ["in its first call", "by a warm-up", "ahead of time"])
def test_the_columns_have_the_kernels_collectives_and_not_those_of_its_set_up(compiled):
    set_up, kernel, values = mapped(exchange), mapped(gather), np.zeros(640)
    set_up(values)
    jax.clear_caches()
    set_up(values)
    if compiled == "by a warm-up":
        kernel(values)
    kernel = kernel.lower(values).compile() if compiled == "ahead of time" else kernel
    programs = KernelsPrograms(lambda: kernel(values))
    mapped(lambda block: jax.lax.psum(block, "x"))(values)  # As a `reset` would.
    with programs.noting_the_first_run():
        kernel(values)
    assert programs.traffic(8) == {"collectives": "1 all-gather", "collective_bytes": 640 * 8}


def test_a_function_that_was_compiled_in_two_ways_gives_no_columns():
    kernel = mapped(exchange)
    kernel(np.zeros(64)), kernel(np.zeros(128))
    assert KernelsPrograms(lambda: kernel(np.zeros(64))).traffic(8) == {}


def test_an_operation_is_traced_to_its_line():
    def order(values):
        return jnp.sort(values)

    step = jax.jit(lambda values: order(values + 1) * 2)
    values = step(np.random.default_rng(0).random(1_000_000)).block_until_ready()
    trace, started = XlaTrace(), time.perf_counter()
    step(values).block_until_ready()
    window = started, time.perf_counter()
    jnp.cumsum(values).block_until_ready()  # Outside the window, as a `reset` is.
    operations = trace.stop([window], live_programs())
    largest = max(operations, key=lambda each: each.share)
    function, file, line = largest.stack[-1]
    assert (largest.kind, largest.called, file) == ("sort", "jnp.sort", __file__)
    assert (function.rpartition(".")[2], line) == ("order", order.__code__.co_firstlineno + 1)
    assert largest.share > 3 * (sum(each.share for each in operations) - largest.share)
    assert "jnp.cumsum" not in {each.called for each in operations}
