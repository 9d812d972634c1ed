import pytest

import scalesweep

KERNELS = """
import time
import numpy as np
from scalesweep import Trial

def prepare(way: str) -> Trial:
    x, calls = np.random.default_rng(0).random(100), []

    def counted():
        calls.append(time.sleep(0.5 if way == "slow at first" and not calls else 0))
        return x.sum()

    if way == "numba":
        import numba

        total = numba.njit(lambda values: values.sum())
        return Trial(run=lambda: total(x), expected=x.sum)
    if way == "jax":
        import jax

        total = jax.jit(lambda values: values.sum())
        return Trial(run=lambda: total(x), expected=x.sum)
    if way == "opencl":
        import pyopencl as cl
        from scalesweep.devices.opencl import choose_device

        cl.Program(cl.Context([choose_device()]), "__kernel void nothing() {}").build()
    return Trial(
        run=counted,
        expected=x.sum,
        metrics=lambda _: {"calls": len(calls)},
        compile_seconds=2.5 if way == "declared" else None,
        seconds=(lambda _: None) if way == "no clock" else None,
    )
"""


@pytest.mark.system
def test_compile_time_is_what_was_declared_or_reported_and_once_is_one_call(project, opencl_device):
    project.write("kernels.py", KERNELS)
    ways = ["numba", "jax", "opencl", "declared", "slow at first", "no clock"]
    once = {"grid": {"way": ["plain", "jax"]}, "measure": {"once": True}}
    project.configure(
        {
            "usual": {"study": "kernels.py", "grid": {"way": ways}},
            "once": {"study": "kernels.py"} | once,
        }
    )
    project.run()
    summary = project.summary().fillna({"timing_flags": ""}).set_index(["sweep", "way"])
    usual, single = summary.loc["usual"], summary.loc["once"]
    assert (usual["compile_seconds"][["numba", "jax", "opencl"]] > 0).all()
    assert usual["compile_seconds"][["declared", "slow at first"]].tolist() == [2.5, 0]
    hinted = usual["message"].str.contains("Its first call took")
    assert hinted[ways[:5]].tolist() == [False] * 4 + [True]
    assert (
        "Trial.seconds must give a positive number of seconds, not None"
        in (usual["message"]["no clock"])
    )
    assert single.loc["plain", ["status", "calls", "measured_rounds"]].tolist() == ["ok", 1, 1]
    assert single["compile_seconds"]["jax"] > single["seconds"]["jax"]
    point = scalesweep.open_point(project.folder / single["store"]["plain"])
    assert point["sample_seconds"].values.tolist() == pytest.approx([single["seconds"]["plain"]])
