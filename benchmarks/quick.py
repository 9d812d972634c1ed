"""The time to a first look at four settings after an edit to a kernel, beside Kernel Tuner's.

envs/run --peers python benchmarks/quick.py

Kernel Tuner cannot run Numba, so our Numba case stands beside its time for the same loop in OpenCL.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from one_line import TURNS, seconds_of

KERNEL = """
__kernel void smooth(__global float *out, __global const float *x) {
    const int first = get_global_id(0) * TILE + 1;
    for (int i = first; i < first + TILE; i++)
        out[i] = (x[i - 1] + x[i] + x[i + 1]) / 3 + EDIT * 1e-12f;
}
"""
PROBLEM = """
import numpy as np

CELLS, TILES = 2**22, [1, 2, 8, 32]
x = np.random.default_rng(0).random(CELLS + 2, np.float32)
def expected(): return np.pad((x[:-2] + x[1:-1] + x[2:]) / 3, 1)
"""
STUDY = """
import pyopencl as cl, pyopencl.array
from scalesweep import Trial
from scalesweep.devices.opencl import choose_device

source = open("smooth.cl").read()

def prepare(tile: int = 1):
    queue = cl.CommandQueue(cl.Context([choose_device()]))
    smooth = cl.Program(queue.context, source).build(f"-DTILE={tile}").smooth
    given, out = (cl.array.to_device(queue, each) for each in (x, 0 * x))
    def run():
        smooth(queue, (CELLS // tile,), (64,), out.data, given.data)
        return out
    return Trial(run=run, expected=expected)
"""
NUMBA_STUDY = """
import numba
from scalesweep import Trial

@numba.njit
def smooth(out, x, tile):
    for first in range(1, CELLS + 1, tile):
        for i in range(first, first + tile):
            out[i] = (x[i - 1] + x[i] + x[i + 1]) / 3 + EDIT * 1e-12
    return out

def prepare(tile: int = 1):
    out = 0 * x
    return Trial(run=lambda: smooth(out, x, tile), expected=expected)
"""
BY_SCALESWEEP = """
import sys, scalesweep
sweep = {"study": sys.argv[1], "grid": {"tile": [1, 2, 8, 32]}, "settings": ["tile"]}
scalesweep.run({"sweeps": {"smooth": sweep}, "measure": {"quick": True}, "strict": True})
"""
BY_KERNEL_TUNER = """
from scalesweep.devices.opencl import all_devices
all_devices()  # It then finds the same PoCL.
from kernel_tuner import tune_kernel
tune_kernel(
    "smooth", open("smooth.cl").read(), CELLS, [0 * x, x], {"TILE": TILES, "block_size_x": [64]},
    grid_div_x=["TILE", "block_size_x"], answer=[expected(), None], lang="OpenCL",
)
"""


def main() -> None:
    lines = {
        "OpenCL": [BY_SCALESWEEP, "by_opencl.py"],
        "Numba": [BY_SCALESWEEP, "by_numba.py"],
        "Kernel Tuner": [PROBLEM + BY_KERNEL_TUNER],
    }
    seconds = {name: [] for name in lines}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "by_opencl.py").write_text(PROBLEM + STUDY)
        for turn in range(1 + TURNS):
            edit = str(hash((folder, turn)) % 10**5)  # No cache has met this kernel.
            Path(folder, "smooth.cl").write_text(KERNEL.replace("EDIT", edit))
            Path(folder, "by_numba.py").write_text(PROBLEM + NUMBA_STUDY.replace("EDIT", edit))
            for name, line in lines.items():
                seconds[name].append(seconds_of([sys.executable, "-c", *line], folder))
    for name, own in seconds.items():
        ratios = [a / b for a, b in zip(own[1:], seconds["Kernel Tuner"][1:], strict=True)]
        print(f"{name}: {statistics.median(own[1:]):.1f} s, {statistics.median(ratios):.2f} times")


if __name__ == "__main__":
    main()
